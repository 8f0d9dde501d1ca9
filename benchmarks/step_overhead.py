"""What profiling adds to a real training step: gpuprof_nb beside bare CUPTI, Proton and torch.profiler.

    python benchmarks/step_overhead.py [--steps 2] [--rounds 30] [TOOL ...]

Each tool has a process of its own, and the processes take turns. A turn times steps before, during and after
a capture. Starting and stopping the tool is not timed. Each process needs 9 GB of GPU memory. Turns are short and
many, because a virtual machine's speed changes from second to second by more than the tools differ.
"""

from __future__ import annotations

import argparse
import ctypes
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from llama import training_step
from overhead import spread
from scipy.stats import bootstrap

CELL = """\
times = []
for _ in range(steps + 1):
    began = clock()
    step()
    times.append(clock() - began)
"""
OURS = "gpuprof_nb"


@contextmanager
def bare_cupti() -> Iterator[None]:
    """Asks for records of kernels, copies and memsets, and keeps none: the least that a tracer can cost."""
    cupti, pointer, size = ctypes.CDLL("libcupti.so.13"), ctypes.c_void_p, ctypes.c_size_t
    buffers = []

    @ctypes.CFUNCTYPE(None, ctypes.POINTER(pointer), ctypes.POINTER(size), ctypes.POINTER(size))
    def requested(address: Any, length: Any, most_records: Any) -> None:
        buffers.append(ctypes.create_string_buffer(8 << 20))
        address[0], length[0], most_records[0] = ctypes.addressof(buffers[-1]), len(buffers[-1]), 0

    completed = ctypes.CFUNCTYPE(None, pointer, ctypes.c_uint32, pointer, size, size)(lambda *_: None)
    assert cupti.cuptiActivityRegisterCallbacks(requested, completed) == 0
    assert not any(cupti.cuptiActivityEnable(kind) for kind in (1, 2, 10))
    yield
    cupti.cuptiActivityFlushAll(1)
    cupti.cuptiFinalize()


@contextmanager
def proton(**options: str) -> Iterator[None]:
    from triton import profiler

    with tempfile.TemporaryDirectory() as folder:
        session = profiler.start(f"{folder}/trace", **options)
        yield
        profiler.finalize(session)


def torch_profiler(**options: bool) -> AbstractContextManager[Any]:
    import torch

    return torch.profiler.profile(record_shapes=True, **options)


PEERS: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "bare CUPTI": bare_cupti,
    "Proton, totals (its default)": proton,
    "Proton, trace": partial(proton, data="trace"),
    "Proton, totals by Python line": partial(proton, context="python"),
    "torch.profiler, shapes": torch_profiler,
    "torch.profiler, shapes, stacks and memory": partial(
        torch_profiler, with_stack=True, profile_memory=True
    ),
}
TOOLS = [OURS, f"{OURS} --ops", f"{OURS} --ops --stacks --memory", *PEERS]


def worker(tool: str, steps: int, orders: Connection) -> None:
    import torch
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    names = shell.user_ns
    names.update(step=training_step(), steps=steps, clock=time.perf_counter)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-4:])  # a virtual machine's cores differ

    def timed(header: str = "") -> float:
        shell.run_cell(header + CELL).raise_error()
        return statistics.median(names["times"][1:])

    def profiled() -> float:
        if tool in PEERS:
            with PEERS[tool]():
                return timed()
        seconds = timed(f"%%gpuprofile -q -o t {tool.removeprefix(OURS)}\n")
        assert names["t"].health.ok, names["t"].health
        assert names["t"].kernels.height > 2000 * steps
        return seconds

    if tool not in PEERS:
        shell.run_line_magic("load_ext", "gpuprof_nb")
    orders.send(torch.cuda.get_device_name())
    while orders.recv():
        result = timed(), profiled(), timed()
        torch.cuda.empty_cache()
        orders.send(result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("tools", nargs="*", default=TOOLS)
    args = parser.parse_args()
    context, pipes = multiprocessing.get_context("spawn"), {}
    for tool in args.tools:
        pipes[tool], theirs = context.Pipe()
        context.Process(target=worker, args=(tool, args.steps, theirs), daemon=True).start()
        theirs.close()
    print({pipe.recv() for pipe in pipes.values()}.pop(), f"- {args.rounds} rounds of {args.steps} steps")
    turns: dict[str, list[tuple[float, float, float]]] = {tool: [] for tool in pipes}
    for _ in range(args.rounds):
        for tool, pipe in pipes.items():
            pipe.send(True)
            turns[tool].append(pipe.recv())
    print("| tool | unprofiled step, ms | profiled / unprofiled | 90% interval |\n|---|---|---|---|")
    for tool, times in turns.items():
        pipes[tool].send(False)
        # torch.profiler never detaches, so only its first "before" is unprofiled.
        detaches = not tool.startswith("torch")
        bases = [(before + after) / 2 if detaches else times[0][0] for before, _, after in times]
        ratios = [during / base for (_, during, _), base in zip(times, bases, strict=True)]
        low, high = bootstrap(
            [ratios], np.median, confidence_level=0.9, method="percentile"
        ).confidence_interval
        unprofiled = spread([1000 * base for base in bases], 1)
        print(f"| {tool} | {unprofiled} | {statistics.median(ratios):.3f} | {low:.3f} to {high:.3f} |")


if __name__ == "__main__":
    main()
