"""Looks names up in vocabulary.toml. The collector imports this, so it needs only the standard library."""

from __future__ import annotations

import re
import tomllib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


class Dtype(NamedTuple):
    name: str
    bytes: int


class Batch(NamedTuple):
    """What one step of inference worked on."""

    phase: str | None = None
    batch_size: int | None = None
    tokens: int | None = None


CALLS: dict[str, tuple[str, ...]] = {kind: tuple(prefixes) for kind, prefixes in _DATA["calls"].items()}
COLLECTIVE_KERNELS: tuple[str, ...] = tuple(_DATA["collectives"]["kernels"])
RUNTIME_KERNEL_PREFIXES: tuple[str, ...] = tuple(_DATA["runtime_kernels"]["prefixes"])
STEP_MARKERS = tuple(re.compile(pattern) for pattern in _DATA["steps"]["markers"])
OPTIMIZER_STEP, EMBEDDING = (re.compile(_DATA["steps"][key]) for key in ("optimizer", "embedding"))
COMPILING, COLLECTIVE_RANGE, RECURRENT_OP, JAX_PRIMITIVE = (
    re.compile(_DATA["ranges"][key]) for key in ("compiling", "collective", "recurrent", "jax_primitive")
)
AUTOGRAD_THREAD: str = _DATA["autograd"]["thread"]
BACKWARD_KERNEL = re.compile(_DATA["autograd"]["kernels"])
GRAPH_CALLS = {key: re.compile(pattern) for key, pattern in _DATA["graph_calls"].items()}
_SERVER_MARKERS = tuple(re.compile(pattern) for pattern in _DATA["steps"]["servers"])
NANOSECONDS: dict[str, int] = {
    spelling: unit["ns"] for unit in _DATA["time_units"].values() for spelling in unit["spellings"]
}
"""Nanoseconds in each lower-case spelling of a time unit."""
PRINTED_TIME_UNITS: tuple[tuple[int, str], ...] = tuple(
    (_DATA["time_units"][name]["ns"], _DATA["time_units"][name]["spellings"][0])
    for name in ("s", "ms", "us", "ns")
)
"""The size and symbol of each unit that we print, largest first."""
_DTYPES = {
    spelling: Dtype(name, entry["bytes"])
    for name, entry in _DATA["dtypes"].items()
    for spelling in entry["spellings"]
}
_VENDOR_CALL = re.compile(r"(?:cuda|cu|hip)([A-Z].*)")


@lru_cache(maxsize=4096)
def call_kind(name: str) -> str | None:
    """The key of `CALLS` that an API call belongs to: "kernel" for `cudaLaunchKernel`, and so on."""
    if not (call := _VENDOR_CALL.match(name)):
        return None
    if call[1] == "Launch":  # before CUDA 10; as a prefix it would also match LaunchHostFunc
        return "kernel"
    return next((kind for kind, prefixes in CALLS.items() if call[1].startswith(prefixes)), None)


def waits_for_device(call: str) -> bool:
    """Whether an API call returns only when all streams have finished. Freeing memory does so too."""
    return bool(re.match(_DATA["waiting_calls"]["for_device"], call))


def waits_for_event(call: str) -> bool:
    """Whether an API call makes a stream wait for an event."""
    return bool(re.match(_DATA["waiting_calls"]["stream_for_event"], call))


def is_synchronous_copy(call: str) -> bool:
    return bool(re.match(_DATA["waiting_calls"]["for_copy"], call))


@lru_cache(maxsize=16384)
def is_collective(kernel: str) -> bool:
    """Whether a kernel of this name exchanges data with other GPUs."""
    lowered = kernel.lower()
    return any(fragment in lowered for fragment in COLLECTIVE_KERNELS)


def collective_operation(name: str) -> str | None:
    """The operation that a collective's name states, such as "allreduce"."""
    operations: dict[str, str] = _DATA["collective_operations"]
    return next((key for key, pattern in operations.items() if re.search(pattern, name, re.I)), None)


def is_runtime_kernel(kernel: str) -> bool:
    """Whether the GPU runtime, and not the program, launches this kernel."""
    return kernel.startswith(RUNTIME_KERNEL_PREFIXES)


def runtime_role(name: str) -> str:
    """What a runtime kernel or a copy of this name does: "fill", "copy" or "housekeeping"."""
    roles: dict[str, list[str]] = _DATA["runtime_kernels"]["roles"]
    lowered = name.lower()
    return next((role for role, words in roles.items() if any(w in lowered for w in words)), "housekeeping")


def is_transfer_kernel(kernel: str) -> bool:
    """Whether the runtime launches this kernel to carry out a copy or a memset."""
    if is_runtime_kernel(kernel):
        return runtime_role(kernel) != "housekeeping"
    return bool(re.search(_DATA["runtime_kernels"]["graph_transfers"], kernel))


def builds_graph(call: str) -> bool:
    """Whether an API call of this name captures or instantiates a graph."""
    return any(pattern.search(call) for pattern in GRAPH_CALLS.values())


def captured_size(name: str) -> int:
    """The batch size for which a server captures a graph inside a range of this name, or 0."""
    found = re.search(_DATA["ranges"]["captured_size"], name)
    return int(found[1]) if found else 0


def step_marker(name: str) -> bool:
    """Whether a range of this name lies around a step."""
    return any(pattern.fullmatch(name) for pattern in STEP_MARKERS) or served_batch(name) is not None


def served_batch(name: str) -> Batch | None:
    """The batch that an inference server's range describes. None for other ranges, and for an empty batch."""
    if not (found := next(filter(None, (pattern.match(name) for pattern in _SERVER_MARKERS)), None)):
        return None
    counts = {key: int(text) for key, text in found.groupdict().items() if text and text.isdigit()}
    if not (size := sum(count for key, count in counts.items() if not key.endswith("tokens"))):
        return None
    tokens = counts.get("tokens") or counts.get("prefill_tokens", 0) + counts.get("decode_tokens", 0)
    if mode := found.groupdict().get("mode"):
        return Batch(_DATA["steps"]["modes"].get(mode), size, tokens or (size if mode == "DECODE" else None))
    phases = [phase for phase in ("prefill", "decode") if counts.get(phase)]
    return Batch("mixed" if len(phases) > 1 else next(iter(phases), None), size, tokens or None)


def nanoseconds_in(unit: str) -> int | None:
    """Nanoseconds in a time unit, in any letter case. None if it is not one."""
    return NANOSECONDS.get(unit.strip().lower())


def dtype(spelling: str) -> Dtype | None:
    """The element type that PyTorch calls `c10::BFloat16`, `BFloat16` or `torch.bfloat16`."""
    return _DTYPES.get(spelling.lower().removeprefix("c10::").removeprefix("torch."))
