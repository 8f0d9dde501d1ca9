"""The intervals in which a GPU was idle, and their causes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import polars as pl

from gpuprof_nb.analysis import attribution
from gpuprof_nb.analysis.per_rank import concat_ranks
from gpuprof_nb.analysis.timeline import blocking, host
from gpuprof_nb.analysis.timeline.work import GpuWork, has_holes, work_of
from gpuprof_nb.model.arrays import NEVER, Flags, Ints, ints, nullable, subset, take
from gpuprof_nb.model.table_set import TableSet
from gpuprof_nb.model.tables import ID_COLUMNS, INT, TEXT

CAUSES = ("launch", "sync", "allocation", "loading", "stream", "queued", "unknown")
LAUNCH, SYNC, ALLOCATION, LOADING, STREAM, QUEUED, UNKNOWN = range(len(CAUSES))
EDGES = ("before_first", "after_last")
"""The causes of the two gaps outside the span of the GPU's work."""
_BLOCKED = {blocking.SYNC: SYNC, blocking.ALLOCATION: ALLOCATION, blocking.LOADING: LOADING}
# On an idle GPU, work starts within about this long of its launch.
_LAUNCH_LATENCY_NS = 30_000
# If launched work waits longer than this on an idle GPU, the trace does not show what delays it.
LONGEST_TURNAROUND_NS = 1_000_000
_SCHEMA = pl.Schema({
    "rank": INT, "device": INT, "start_ns": INT, "end_ns": INT, "duration_ns": INT, "cause": TEXT,
    "kernel_id": INT, "copy_id": INT, "call_id": INT, "line": INT, "host": TEXT,
})  # fmt: skip


@dataclass(frozen=True)
class Gaps:
    start: Ints
    end: Ints
    duration: Ints
    ended_by: Ints
    """The row of `Work` that ran next."""
    cause: npt.NDArray[np.int8]


def gaps_of(trace: TableSet, gpu: GpuWork) -> Gaps:
    def compute() -> Gaps:
        after = np.flatnonzero(gpu.start[1:] > gpu.covered_until[:-1])
        start, end = subset(gpu.covered_until, after), subset(gpu.start[1:], after)
        if gpu.pauses:
            start = end - (gpu.pauses.left_out(end) - gpu.pauses.left_out(start))
            after, start, end = after[start < end], start[start < end], end[start < end]
        found = Gaps(
            start, end, end - start, subset(gpu.rows[1:], after), np.full(len(after), UNKNOWN, np.int8)
        )
        if not has_holes(trace):
            _find_causes(trace, gpu, after, found)
        return found

    return trace.cached(f"gaps {gpu.rank} {gpu.device}", compute)


def edges_of(trace: TableSet, gpu: GpuWork) -> tuple[int, int] | None:
    """How long the recording ran before the GPU's first work, and after its last. None if work was left out."""
    conditions = trace.source.details.get("filter") or ()
    if not len(gpu.rows) or has_holes(trace) or {"time", "step", "range"} & set(conditions):
        return None
    first, last = trace.cached(f"window {gpu.rank} {gpu.device}", lambda: host.recorded_window(trace, gpu))
    return int(gpu.start[0] - first), int(last - gpu.covered_until[-1])


def _find_causes(trace: TableSet, gpu: GpuWork, after: Ints, gaps: Gaps) -> None:
    launched, cause = work_of(trace).launch_end[gaps.ended_by], gaps.cause
    latency = gaps.end - launched
    late = launched > gaps.start
    slow = np.flatnonzero(late & (latency > _LAUNCH_LATENCY_NS))
    late[slow] = 2 * latency[slow] <= gaps.duration[slow]
    cause[late] = LAUNCH
    if len(queued := np.flatnonzero(~late & (launched != NEVER))):
        switched, ordered = _waited_on_stream(trace, gpu, after[queued])
        is_brief = gaps.duration[queued] <= LONGEST_TURNAROUND_NS
        cause[queued] = np.select([ordered | (switched & is_brief), is_brief], [STREAM, QUEUED], UNKNOWN)
    # A host that waits for the GPU wakes only after the gap has begun. The whole call counts, because without it
    # the host would have been that far ahead.
    longest: dict[int, Ints] = {}
    for kind, calls in blocking.blocking_calls(trace, gpu).items():
        # A call can cause only the gap in which it ended.
        held = np.unique(np.searchsorted(gaps.start, calls.end, side="right") - 1)
        held = held[held >= 0]
        if len(held := held[late[held]]):
            lost = np.zeros(len(cause), dtype=np.int64)
            lost[held] = calls.time_ending(gaps.start[held], launched[held])
            held = held[2 * lost[held] >= gaps.duration[held]]
            for other in longest.values():
                held = held[lost[held] > other[held]]
            cause[held], longest[kind] = _BLOCKED[kind], lost
    # The host also traces and generates code around a compiler's own ranges.
    if (compiling := host.compiling_ns(trace, gpu, gaps.start, gaps.end)) is not None:
        cause[(late | (launched == NEVER)) & (4 * compiling >= gaps.duration)] = LOADING


def _waited_on_stream(trace: TableSet, gpu: GpuWork, after: Ints) -> tuple[Flags, Flags]:
    """Whether the next work followed another stream's, and whether its stream was told to wait for an event."""
    work, following = work_of(trace), gpu.rows[after + 1]
    last_to_end = np.maximum.accumulate(np.where(gpu.end == gpu.covered_until, np.arange(len(gpu.end)), 0))
    previous = gpu.rows[last_to_end[after]]
    ordered = np.zeros(len(after), dtype=bool)
    if trace.height("waits"):
        waits = trace.waits.filter(
            pl.col("kind") == "stream_event",
            pl.col("rank").eq_missing(gpu.rank),
            pl.col("device").eq_missing(gpu.device) | pl.col("device").is_null(),
        ).drop_nulls(["start_ns", "stream"])
        for (stream,), own in waits.group_by("stream"):
            times = np.sort(ints(own["start_ns"]))
            between = np.searchsorted(times, work.issued[following]) > np.searchsorted(
                times, work.issued[previous]
            )
            ordered |= between & (work.stream[following] == stream)
    return work.stream[previous] != work.stream[following], ordered


def gaps(trace: TableSet) -> pl.DataFrame:
    return concat_ranks(trace, "gaps", _gap_table)


def _gap_table(trace: TableSet) -> pl.DataFrame:
    """One row per gap, in time order, with the ids and line of the work that ended it."""
    work, frames = work_of(trace), [pl.DataFrame(schema=_SCHEMA)]
    launches = [attribution.launches(trace, table) for table in ("kernels", "copies")]
    ids = pl.concat([frame.select(pl.nth(0), "call_id") for frame in launches], how="diagonal", rechunk=True)
    lines = pl.concat(attribution.attribute(trace, "line", table) for table in ("kernels", "copies"))
    for gpu in work.gpus:
        found = _with_edges(trace, gpu)
        ended_by, hosts = nullable(found.ended_by), host.host_rows(trace, gpu, found.start, found.end)
        frame = pl.DataFrame({
            "start_ns": found.start, "end_ns": found.end, "duration_ns": found.duration,
            "cause": pl.Series(CAUSES + EDGES).gather(found.cause), "line": lines.gather(ended_by),
            "host": attribution.ranges_of(trace)["name"].gather(nullable(hosts)).cast(TEXT),
        }).hstack(ids.select(pl.all().gather(ended_by)))  # fmt: skip
        frame = frame.with_columns(rank=pl.lit(gpu.rank, INT), device=pl.lit(gpu.device, INT))
        frames.append(frame.select(_SCHEMA.names()))
    return pl.concat(frames)


def _with_edges(trace: TableSet, gpu: GpuWork) -> Gaps:
    """The GPU's gaps, with the time before its first work and after its last, unless that is only latency."""
    inner = gaps_of(trace, gpu)
    if (edges := edges_of(trace, gpu)) is None:
        return inner
    first, last = gpu.start[0], gpu.covered_until[-1]
    start = np.concatenate([[first - edges[0]], inner.start, [last]])
    end = np.concatenate([[first], inner.end, [last + edges[1]]])
    ended_by = np.concatenate([gpu.rows[:1], inner.ended_by, [-1]])
    cause = np.concatenate([[len(CAUSES)], inner.cause, [len(CAUSES) + 1]]).astype(np.int8)
    kept = slice(int(edges[0] <= _LAUNCH_LATENCY_NS), len(start) - int(edges[1] <= _LAUNCH_LATENCY_NS))
    return Gaps(start[kept], end[kept], (end - start)[kept], ended_by[kept], cause[kept])


def queue_of(trace: TableSet, gpu: GpuWork) -> tuple[Ints, Ints, Ints]:
    """The rows of a GPU's launched work, with the delay and queue depth of each.

    The delay runs from the end of the launch call to the start of the work. The queue depth is the number of
    earlier launches that had not started yet.
    """
    work = work_of(trace)
    rows = gpu.rows[work.launch[gpu.rows] != NEVER]
    launch = work.launch[rows]
    order = np.argsort(launch, kind="stable")
    depth = np.empty(len(rows), dtype=np.int64)
    depth[order] = np.arange(len(rows)) - np.searchsorted(work.start[rows], launch[order], side="right")
    return rows, np.maximum(work.start[rows] - work.launch_end[rows], 0), np.maximum(depth, 0)


def launches(trace: TableSet) -> pl.DataFrame:
    return concat_ranks(trace, "launches", _launch_table)


def _launch_table(trace: TableSet) -> pl.DataFrame:
    """One row per kernel or copy whose launch is known, in launch order."""
    work = work_of(trace)
    delay, depth = np.full(len(work), -1), np.full(len(work), -1)
    for gpu in work.gpus:
        rows, delay_of_rows, depth_of_rows = queue_of(trace, gpu)
        delay[rows], depth[rows] = delay_of_rows, depth_of_rows
    ids = pl.concat(
        [attribution.launches(trace, table).select(ID_COLUMNS[table]) for table in ("kernels", "copies")],
        how="diagonal",
    )
    table = work.frame.select("rank", "device", "stream", "duration_ns").hstack(ids)
    return (
        table.with_columns(
            call_id=nullable(take(ints(attribution.calls_of(trace)["call_id"]), work.call)),
            launch_ns=nullable(work.launch, NEVER),
            call_ns=work.launch_end - work.launch,
            delay_ns=nullable(delay),
            queue_depth=nullable(depth),
        )
        .drop_nulls("launch_ns")
        .select(pl.exclude("duration_ns"), "duration_ns")
        .sort("rank", "launch_ns", maintain_order=True)
    )
