"""The options of a capture: as keywords of `gp.profile`, and as flags of the magic and of `gpuprof-nb run`."""

from __future__ import annotations

import argparse
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from gpuprof_nb.model.errors import CollectorError

Names = str | Iterable[str]
_SECONDS = {
    "ns": 1e-9,
    "us": 1e-6,
    "µs": 1e-6,
    "ms": 1e-3,
    "s": 1.0,
    "": 1.0,
    "m": 60.0,
    "min": 60.0,
    "h": 3600.0,
}
_BYTES = {"": 1, "b": 1, **{f"{p}{b}": 1024 ** (i + 1) for i, p in enumerate("kmg") for b in ("", "b", "ib")}}
BACKENDS = ("cupti", "rocprofiler-sdk", "roctracer")
_CHOICES = {"api": ("none", "launches", "all"), "detach": ("auto", "always", "never")}


def _quantity(option: str, value: str | float, units: Mapping[str, float], example: str) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value) and value >= 0:
        return value
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(\D*)", str(value).strip().lower())
    if not match or match[2] not in units:
        raise CollectorError(f"{option} needs a value such as {example}, not {value!r}.")
    return float(match[1]) * units[match[2]]


def seconds(option: str, value: str | float) -> float:
    """A duration such as "20us" or "1.5s". A bare number is seconds."""
    return _quantity(option, value, _SECONDS, "20us, 500ms or 30s")


def words(names: Names) -> list[str]:
    texts = [names] if isinstance(names, str) else names
    return [word for text in texts for word in re.split(r"[,\s]+", text) if word]


def _check_pattern(pattern: object) -> None:
    if not isinstance(pattern, str):
        raise CollectorError(f"kernel needs a regular expression as text, not {pattern!r}.")
    try:
        re.compile(pattern)
    except re.error as error:
        raise CollectorError(f"kernel {pattern!r} is not a regular expression: {error}.") from error
    if re.search(r"\(\?[^:=!]", re.sub(r"\\.|\[(\\.|[^\]])*\]", "x", pattern)):
        raise CollectorError(
            f"kernel {pattern!r} is matched as ECMAScript, which has no flags, named groups or look-behind. "
            "For either case, write [Gg]emm."
        )


@dataclass(frozen=True, kw_only=True)
class Options:
    api: str = "launches"
    deny: Names = ()
    timeout: str | float = 60
    max_memory: str | int = "64MiB"
    detach: str = "auto"
    backend: str | None = None
    counters: Names = ()
    kernel: str | None = None
    launches: str | None = None
    sample: str | float | None = None
    sample_counters: Names = ()
    ops: bool = False
    stacks: bool = False
    memory: bool = False

    def __post_init__(self) -> None:
        for name in ("deny", "counters", "sample_counters"):
            try:
                object.__setattr__(self, name, tuple(words(getattr(self, name) or ())))
            except TypeError:
                raise CollectorError(f"{name} needs names, not {getattr(self, name)!r}.") from None
        if self.launches is not None:
            object.__setattr__(self, "launches", str(self.launches))
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise CollectorError(
                    f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}."
                )
        if self.backend and self.backend not in BACKENDS:
            raise CollectorError(
                f"There is no back end {self.backend!r}. Choose from: {', '.join(BACKENDS)}."
            )
        if (self.kernel or self.launches is not None) and not self.counters:
            raise CollectorError(
                "`kernel` and `launches` choose which kernels get counters, so they need `counters`."
            )
        if self.sample_counters and self.sample is None:
            raise CollectorError("`sample_counters` needs an interval: `--sample 20us`.")
        if self.sample is not None and not 1_000 <= self.sample_ns <= 10**9:
            raise CollectorError(
                f"sample needs an interval from 1us to 1s, with its unit, not {self.sample!r}."
            )
        if self.kernel is not None:
            _check_pattern(self.kernel)
        self.native()

    @classmethod
    def from_arguments(cls, arguments: argparse.Namespace) -> Options:
        given = {field.name: getattr(arguments, field.name, None) for field in fields(cls)}
        return cls(**{name: value for name, value in given.items() if value is not None})

    @property
    def sample_ns(self) -> int:
        return 0 if self.sample is None else round(seconds("sample", self.sample) * 1e9)

    @property
    def window(self) -> tuple[int, int | None]:
        """The first launch that gets counters, and the one after the last."""
        match = re.fullmatch(r"(\d*):(\d*)|(\d+)", str(self.launches or ":").strip())
        if match and match[3]:
            return int(match[3]), int(match[3]) + 1
        if not match or (match[2] and int(match[2]) <= int(match[1] or 0)):
            raise CollectorError(f"launches needs a range such as 10:20, 10: or :20, not {self.launches!r}.")
        return int(match[1] or 0), int(match[2]) if match[2] else None

    def native(self) -> dict[str, Any]:
        """As the collector takes them, without the counters, whose names depend on the device."""
        first, end = self.window
        settings = {
            "api": self.api,
            "deny": ",".join(self.deny),
            "timeout_ms": round(seconds("timeout", self.timeout) * 1000),
            "max_memory": round(_quantity("max_memory", self.max_memory, _BYTES, "64MiB")),
            "detach": self.detach,
            "backend": self.backend,
            "kernel": self.kernel,
            "first_launch": first,
            "end_launch": end,
        }
        return {key: value for key, value in settings.items() if value is not None}


def add_capture_flags(parser: argparse.ArgumentParser) -> None:
    """The flags that work for any program."""
    counters = parser.add_argument_group("counters").add_argument
    counters(
        "--counters", metavar="NAMES", action="append",
        help="hardware counters for each kernel, by replaying it: presets (memory, compute, tensor, occupancy, "
        "cache, stalls, roofline), metric names or the vendor's names, separated by commas",
    )  # fmt: skip
    counters("--kernel", metavar="REGEX", help="collect counters only for kernels whose name matches")
    counters("--launches", metavar="A:B", help="and only for these of the matching launches, counted from 0")
    add = parser.add_argument_group("collector").add_argument
    add(
        "--api", choices=_CHOICES["api"],
        help="which API calls to record; lines and ranges need launches (default: those that launch, wait or allocate)",
    )  # fmt: skip
    add(
        "--deny",
        metavar="NAMES",
        action="append",
        help="API calls to leave out, such as 'cudaGet*,cuCtxGet*'",
    )
    add("--timeout", metavar="TIME", help="how long to wait at the end for the GPU's work (default: 60s)")
    add("--max-memory", metavar="SIZE", help="the most memory for records not yet on disk (default: 64MiB)")
    add(
        "--detach",
        choices=_CHOICES["detach"],
        help="detach CUPTI afterwards (default: from CUDA 12.6, where safe)",
    )
    add(
        "--backend",
        metavar="NAME",
        help="cupti, rocprofiler-sdk or roctracer (default: chosen automatically)",
    )


def add_python_flags(parser: argparse.ArgumentParser) -> None:
    """The flags that need the collector to be started from the profiled Python."""
    add = parser.add_argument_group("more detail, at more cost").add_argument
    add("--ops", action="store_true", help="record PyTorch's op and module names, and input shapes")
    add("--stacks", action="store_true", help="attribute work to file:line of your own code below the cell")
    add("--memory", action="store_true", help="record GPU memory peak and growth by line")
    add("--sample", metavar="INTERVAL", help="sample hardware counters over time, such as every 20us")
    add(
        "--sample-counters",
        metavar="NAMES",
        action="append",
        help="what to sample (default: memory, SM and tensor use)",
    )
