"""Launches work whose every part is known, and checks the capture of it."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterator

import polars as pl

from gpuprof_nb.collector.known_work import KnownWork
from gpuprof_nb.collector.ranges import Range
from gpuprof_nb.profiling.profile import Profile

_SPIN_NS = 50_000_000


def self_test(work: KnownWork, backend: str) -> Iterator[tuple[str, bool, str]]:
    """For each check: what was expected, whether it held, and what was seen."""
    work.launch("short_kernel")
    work.launch("long_kernel")
    graph = work.graph("graph_node", 5)
    work.synchronize()
    with warnings.catch_warnings(action="ignore"), Profile(backend=backend, timeout=10) as profile:
        with Range("ten"):
            for _ in range(10):
                work.launch("short_kernel", blocks=4, threads=64)
        work.synchronize()
        began_ns = time.perf_counter_ns()
        work.launch("long_kernel", _SPIN_NS)
        work.synchronize()
        waited_ns = time.perf_counter_ns() - began_ns
        graph()
        work.copy("h2d", 1 << 20)
    trace = profile.trace
    kernels = trace.kernels.filter(origin="user")

    def check(what: str, expected: object, seen: object) -> tuple[str, bool, str]:
        return what, seen == expected, str(seen)

    counts = dict(kernels["name"].value_counts(sort=True).rows())
    yield check(
        "10 short kernels, 1 long, 5 from a graph",
        {"short_kernel": 10, "graph_node": 5, "long_kernel": 1},
        counts,
    )
    shapes = kernels.filter(name="short_kernel").select("blocks", "threads_per_block").unique().rows()
    yield check("4 blocks of 64 threads", [(4, 64)], shapes)
    long_ns = int(kernels.filter(name="long_kernel")["duration_ns"].sum())
    yield (
        "the long kernel lasts as long as the host waited",
        0.9 < long_ns / waited_ns <= 1.01,
        f"{long_ns:,} of {waited_ns:,} ns",
    )
    yield check(
        "10 kernels in their range",
        10,
        trace.summary(by="range").filter(pl.col("range") == "ten")["calls"].sum(),
    )
    yield check("1 MiB copied to the device", 1 << 20, trace.copies.filter(kind="h2d")["bytes"].sum())
    yield "nothing lost", trace.health.ok, "; ".join(str(trace.health).splitlines())
