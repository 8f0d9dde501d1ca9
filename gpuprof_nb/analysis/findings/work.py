"""Rules about work that takes longer than it has to."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from gpuprof_nb.analysis.findings.scene import Finding, Place, Scene, called
from gpuprof_nb.analysis.timeline.work import COMMUNICATION, COMPUTE, Lane, has_holes, uncovered
from gpuprof_nb.model.arrays import NEVER, Ints, ints, matching, sums
from gpuprof_nb.model.units import counted, format_bytes, format_share

MOST_OF_A_KIND = 3
# PyTorch's and CuPy's kernels of one op each. What a compiler has fused already is not among them.
_ELEMENTWISE = re.compile(r"(?<![a-z])elementwise_kernel|^cupy_[a-z_0-9]+?__\w+$")
_SHORTEST_RUN = 3
_SMALL_COPY_BYTES = 64 << 10
_LONG_KERNEL_NS = 20_000
_REASONS = {"throttled_by_power": "its power limit", "throttled_by_heat": "heat"}
_SENSORS = ("gpu_clock", "gpu_power", *_REASONS)


def pageable_copy(scene: Scene) -> Iterator[Finding]:
    work, first = scene.work, scene.work.kernels.height
    if not work.copies["pageable"].any():
        return
    pageable = work.copies["pageable"].fill_null(False).to_numpy()
    rows = scene.lane.members[scene.lane.members >= first]
    size = ints(work.copies["bytes"])[rows - first]
    chosen = pageable[rows - first] & ((size < 0) | (size >= _SMALL_COPY_BYTES))
    rows, size, time = rows[chosen], size[chosen], work.duration[rows[chosen]]
    if scene.matters(time.sum(), 0.1):
        rate = (
            ""
            if size.min() < 0
            else f", for {format_bytes(size.sum())} at {format_bytes(size.sum() / time.sum() * 1e9)}/s"
        )
        yield scene.finding(
            "pageable_copy", time.sum(), scene.place_of_work(rows, time),
            message="Copies go through pageable host memory, which is slow and blocks the host",
            evidence=f"{counted(len(rows), 'copy', 'copies')} took {scene.part(time.sum())}{rate}.",
            advice="Pin the host buffer once (pin_memory(), DataLoader's pin_memory=True, cudaMallocHost or "
            "hipHostMalloc), and copy with non_blocking=True.",
        )  # fmt: skip


def fusable_run(scene: Scene) -> Iterator[Finding]:
    work = scene.work
    elementwise = matching(work.kernels["name"], _ELEMENTWISE.search)
    rows = scene.kernels
    if has_holes(scene.trace) or not scene.matters(
        work.duration[: len(elementwise)].sum(where=elementwise), 0.15
    ):
        return
    if len(rows) < _SHORTEST_RUN:
        return
    stream = work.stream[rows]
    if stream.min() != stream.max():
        order = np.argsort(stream, kind="stable")
        rows, stream = rows[order], stream[order]
    inside, time = elementwise[rows], work.duration[rows]
    begins = np.append(True, (inside[1:] != inside[:-1]) | (stream[1:] != stream[:-1]))
    starts = np.flatnonzero(begins)
    length, token = (
        np.diff(np.append(starts, len(rows))),
        work.kernels["name"].to_physical().fill_null(0).to_numpy()[rows],
    )
    # One kernel over and over is a loop over tensors, which fusing does not shorten.
    varied = np.minimum.reduceat(token, starts) != np.maximum.reduceat(token, starts)
    fusable = inside[starts] & varied & (length >= _SHORTEST_RUN)
    total = np.add.reduceat(time, starts)[fusable]
    # A fused kernel is likely to take as long as the run's longest, and at best as long as its shortest.
    if scene.matters((total - np.maximum.reduceat(time, starts)[fusable]).sum(), 0.15):
        saving = (total - np.minimum.reduceat(time, starts)[fusable]).sum()
        chosen = np.repeat(fusable, length)
        worst = np.flatnonzero(fusable)[total.argmax()]
        names = work.kernels["short_name"].gather(rows[starts[worst] :][: min(length[worst], 4)])
        example = ", ".join(re.sub(r".*\[(.*)\]", r"\1", name or "")[:30] for name in names)
        yield scene.finding(
            "fusable_run", saving, scene.place_of_source(rows[chosen], time[chosen]),
            message="Elementwise kernels run back to back, and each reads and writes all its data",
            evidence=f"{counted(len(total), 'run')} with {counted(int(chosen.sum()), 'kernel')} in all took "
            f"{scene.part(total.sum())}. The longest begins: {example}.",
            advice="Fuse them: torch.compile, cupy.fuse or jax.jit around the expression, a built-in op such "
            "as F.gelu, or fused=True in the optimizer.",
        )  # fmt: skip


def _alone(scene: Scene, rows: Ints) -> Ints:
    """How long each of these kernels had the GPU to itself."""
    work, lane = scene.work, scene.lane
    if not len(lane.rows):
        return work.duration[rows]
    others = lane.rows[work.category[lane.rows] == COMPUTE]
    start, end = work.start[others], work.end[others]
    alone = np.zeros(len(work), dtype=np.int64)
    alone[others] = np.minimum(end, np.append(start[1:], -NEVER)) - (end - uncovered(start, end))
    return np.maximum(alone[rows], 0)


def small_grid(scene: Scene) -> Iterator[Finding]:
    work, units = scene.work, scene.limit("compute_units")
    if not units:
        return
    blocks = ints(work.kernels["blocks"])
    small = (blocks > 0) & (blocks <= units // 2) & (work.duration[: len(blocks)] >= _LONG_KERNEL_NS)
    rows = scene.kernels[small[scene.kernels]]
    rows = rows[work.category[rows] == COMPUTE]
    if not scene.matters(work.duration[rows].sum(), 0.1):
        return
    unused = (_alone(scene, rows) * (1 - blocks[rows] / units)).astype(np.int64)
    by_kernel = sums(work.token[rows], unused, int(work.token[rows].max()) + 1)
    for token in np.argsort(-by_kernel, kind="stable")[:MOST_OF_A_KIND]:
        if scene.matters(by_kernel[token], 0.1):
            own = rows[work.token[rows] == token]
            name, time = work.kernels["short_name"][int(own[0])], work.duration[own]
            yield scene.finding(
                "small_grid", by_kernel[token], scene.place_of_source(own, time),
                message=f"{called(name)} has too few blocks to fill the GPU",
                evidence=f"{counted(len(own), 'launch', 'launches')} with at most "
                f"{counted(int(blocks[own].max()), 'block')}, on {units} compute units, "
                f"took {scene.part(time.sum())}.",
                advice="Give it more parallel work: batch more rows, split the long dimension over blocks, "
                "or run independent kernels beside it on other streams.",
                kernel=name,
            )  # fmt: skip


def exposed_communication(scene: Scene) -> Iterator[Finding]:
    work, lane = scene.work, scene.lane
    rows = lane.rows[work.category[lane.rows] == COMMUNICATION]
    if not len(rows) or not scene.has_timeline:
        return
    if scene.slow_start.excess_ns:  # the first collectives wait for the others to start up
        later = lane.start >= scene.slow_start.until
        lane = Lane(
            lane.rank, lane.device, lane.members, lane.rows[later], lane.start[later], lane.end[later]
        )
        rows = lane.rows[work.category[lane.rows] == COMMUNICATION]
    exposed = work.union_ns(lane, COMPUTE, COMMUNICATION) - work.union_ns(lane, COMPUTE)
    if scene.matters_in_loop(exposed, 0.1):
        hidden = 1 - exposed / work.union_ns(lane, COMMUNICATION)
        yield scene.finding(
            "exposed_communication", exposed, scene.place_of_work(rows, work.duration[rows]),
            message="The GPU communicates with nothing to compute meanwhile",
            evidence=f"{counted(len(rows), 'collective')} ran alone for {scene.part(exposed)}"
            f"{', not counting warm-up' * (lane is not scene.lane)}. Compute hid {format_share(hidden)} of "
            "their time, which includes waiting for other ranks.",
            advice="Start collectives early and wait late (async_op=True, DDP's bucket_cap_mb, FSDP's "
            "prefetch), or send less: 16-bit gradients, or no_sync() while accumulating.",
        )  # fmt: skip


def throttled(scene: Scene) -> Iterator[Finding]:
    trace, lane = scene.trace, scene.lane
    if not trace.height("samples") or not len(lane.rows):
        return
    counter = pl.col("counter")
    samples = trace.scan("samples").filter(
        pl.col("device").eq_missing(lane.device),
        pl.col("rank").eq_missing(lane.rank),
        counter.is_in(_SENSORS),
    ).drop_nulls(["start_ns", "end_ns", "value"]).collect()  # fmt: skip
    if not samples.filter(counter.is_in(list(_REASONS)), pl.col("value") > 0).height:
        return
    readings = (
        samples.group_by("start_ns", "end_ns")
        .agg(pl.col("value").filter(counter == name).mean().alias(name) for name in _SENSORS)
        .filter(pl.col("gpu_clock") > 0)
    )
    full = max(scene.limit("clock_hz") or 0, readings["gpu_clock"].to_numpy().max(initial=1))
    slowed = readings.filter(pl.sum_horizontal(*_REASONS) > 0)
    busy = lane.busy_until(ints(slowed["end_ns"])) - lane.busy_until(ints(slowed["start_ns"]))
    saving = float((busy * (1 - slowed["gpu_clock"].to_numpy() / full)).sum())
    if scene.matters(saving, 0.05):
        reason = max(_REASONS, key=lambda name: slowed[name].sum())
        watts = slowed["gpu_power"].drop_nulls().to_numpy()
        power = f", drawing up to {watts.max():,.0f} W" if len(watts) else ""
        clock = full * (1 - saving / busy.sum())
        yield scene.finding(
            "throttled", saving, Place(),
            message=f"The GPU lowered its clock because of {_REASONS[reason]}",
            evidence=f"For {scene.part(busy.sum())} it ran at {clock / 1e6:,.0f} MHz instead of "
            f"{full / 1e6:,.0f} MHz{power}.",
            advice="Raise the power limit if you may (nvidia-smi -pl, amd-smi set --power-cap), or improve "
            "cooling. Timings vary with the clock, so compare runs at a locked clock, or with pauses.",
        )  # fmt: skip


RULES = (pageable_copy, fusable_run, small_grid, exposed_communication, throttled)
