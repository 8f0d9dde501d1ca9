"""Links each kernel and copy to its launch, and to the line, op and range around that launch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from gpuprof_nb.analysis import trees
from gpuprof_nb.model import nesting
from gpuprof_nb.model.arrays import (
    NEVER,
    Flags,
    Ints,
    groups,
    ints,
    is_sorted,
    name_matches,
    nullable,
    rows_of,
    subset,
    take,
)
from gpuprof_nb.model.nesting import THREAD
from gpuprof_nb.model.table_set import TableSet
from gpuprof_nb.model.tables import ID_COLUMNS, WORK_TABLES
from gpuprof_nb.model.vocabulary import BACKWARD_KERNEL

PROCESS = ("rank", "pid")
KEYS = ("line", "op", "range", "module", "stack")
# Kinds of range that give a position in the source. They apply to every thread, because autograd launches from
# its own thread while `backward()` waits.
POSITIONS = ("line", "stack")
MODULE_FRAME = "nn.Module: "


def _is_autograd(name: str) -> bool:
    return name.startswith("autograd::engine::evaluate_function")


def columns_of(trace: TableSet, table: str, columns: Sequence[str]) -> pl.DataFrame:
    # The streaming engine would cut the columns into pieces, which numpy would then have to join.
    return trace.scan(table).select(columns).collect(engine="in-memory").rechunk()


def calls_of(trace: TableSet) -> pl.DataFrame:
    columns = ("call_id", "name", "start_ns", "end_ns", "tid", "correlation_id", *PROCESS)
    return trace.cached("calls", lambda: columns_of(trace, "api_calls", columns))


def ranges_of(trace: TableSet) -> pl.DataFrame:
    columns = ("range_id", "parent_id", "name", "kind", "line", "start_ns", "end_ns", *PROCESS, "tid")
    return trace.cached("range tree", lambda: columns_of(trace, "ranges", columns))


def is_kind(trace: TableSet, *kinds: str) -> Flags:
    """For each range, whether it is of one of these kinds."""
    return trace.cached(f"is {kinds}", lambda: name_matches(ranges_of(trace)["kind"], kinds.__contains__))


def is_module(trace: TableSet) -> Flags:
    """For each range, whether it is the call of a module. PyTorch's profiler records these as Python frames."""

    def compute() -> Flags:
        frames = name_matches(ranges_of(trace)["name"], lambda name: name.startswith(MODULE_FRAME))
        return is_kind(trace, "module") | frames

    return trace.cached("is module", compute)


def _has_key(trace: TableSet, key: str) -> Flags:
    """For each range, whether it gives a value to this one of `KEYS`."""
    return is_module(trace) if key == "module" else is_kind(trace, "user" if key == "range" else key)


def in_process(events: pl.DataFrame, process: Sequence[int | None]) -> Flags:
    """Whether each event belongs to the process with this rank and pid."""
    rank, pid = (events[name].eq_missing(value) for name, value in zip(PROCESS, process, strict=True))
    return (rank & pid).to_numpy()


def _links(trace: TableSet, table: str) -> pl.DataFrame:
    columns = (ID_COLUMNS[table], *PROCESS, "correlation_id", "range_id")
    return trace.cached(f"{table} links", lambda: columns_of(trace, table, columns))


def work_ids(trace: TableSet) -> pl.DataFrame:
    """The `kernel_id` of each kernel, followed by the `copy_id` of each copy."""
    ids = (_links(trace, table).select(ID_COLUMNS[table]) for table in WORK_TABLES)
    return trace.cached("work ids", lambda: pl.concat(ids, how="diagonal", rechunk=True))


def launch_rows(trace: TableSet, table: str = "kernels") -> Ints:
    """For each row of `table`, the row of `api_calls` that launched it, or -1."""

    def compute() -> Ints:
        work, calls = _links(trace, table), calls_of(trace)
        found = np.full(work.height, -1)
        if work.is_empty() or calls.is_empty():
            return found
        ids, wanted = ints(calls["correlation_id"], NEVER), ints(work["correlation_id"], NEVER)
        starts, callers = ints(calls["start_ns"], -NEVER), groups(calls, PROCESS)
        for process, rows in groups(work, PROCESS).items():
            if (own := callers.get(process)) is None:
                continue
            keys = subset(ids, own)
            if keys.min() == NEVER or not is_sorted(subset(starts, own)):
                # A runtime call and the driver call inside it share an id; the outer one is the user's.
                own = own[keys != NEVER]
                own = own[np.argsort(starts[own], kind="stable")]
                keys = ids[own]
            found[rows] = take(own, rows_of(keys, subset(wanted, rows)))
        return found

    return trace.cached(f"{table} launch rows", compute)


def launches(trace: TableSet, table: str = "kernels") -> pl.DataFrame:
    """The id, `call_id`, `launch_ns` and `tid` of each row of `table`, in order.

    One call may launch many kernels. The last three are null if the trace lacks the call.
    """

    def compute() -> pl.DataFrame:
        calls, rows = calls_of(trace), nullable(launch_rows(trace, table))
        return _links(trace, table).with_columns(
            calls["call_id"].gather(rows), calls["tid"].gather(rows), launch_ns=calls["start_ns"].gather(rows)
        )

    return trace.cached(f"{table} launches", compute)


def _launch_points(trace: TableSet, table: str) -> pl.DataFrame:
    times = take(ints(calls_of(trace)["start_ns"], NEVER), launch_rows(trace, table), NEVER)
    return _links(trace, table).select(PROCESS).hstack([pl.Series("at_ns", times)])


def range_rows(trace: TableSet, ids: pl.Series) -> Ints:
    """The row of `ranges` that has each of `ids`, or -1."""
    if not ids.count():
        return np.full(len(ids), -1)
    return rows_of(ints(ranges_of(trace)["range_id"]), ints(ids, NEVER))


def _containing(trace: TableSet, points: pl.DataFrame, among: Flags, by: tuple[str, ...]) -> Ints:
    if not among.any():
        return np.full(points.height, -1)
    ranges = ranges_of(trace)
    if among.all():
        return nesting.innermost_rows(points, ranges, by)
    chosen = ranges.select("range_id", "start_ns", "end_ns", *by).filter(among)
    return take(np.flatnonzero(among), nesting.innermost_rows(points, chosen, by))


def _spans_threads(trace: TableSet) -> Flags:
    """For each range, whether it holds the launches of all threads, as NVTX's start/end ranges do."""
    return trace.cached(
        "all threads",
        lambda: columns_of(trace, "ranges", ["all_threads"]).to_series().fill_null(False).to_numpy(),
    )


def _autograd_threads(trace: TableSet) -> pl.DataFrame:
    """The threads that launch backward passes for another thread, judged without their ops."""

    def compute() -> pl.DataFrame:
        calls = calls_of(trace).select(THREAD)
        if calls["tid"].min() == calls["tid"].max() or not is_kind(trace, "user").any():
            return calls.clear()
        named = calls.filter(columns_of(trace, "api_calls", ["autograd"]).to_series())
        backward = name_matches(columns_of(trace, "kernels", ["name"]).to_series(), BACKWARD_KERNEL.search)
        seen = launches(trace).select(THREAD).filter(backward).unique()
        with_ranges = ranges_of(trace).select(THREAD).filter(~is_kind(trace, *POSITIONS)).unique()
        seen = seen.filter(pl.col("tid").ne_missing(pl.col("pid")))
        seen = seen.join(with_ranges, on=THREAD, how="anti", nulls_equal=True)
        return pl.concat([named, seen]).drop_nulls("tid").unique()

    return trace.cached("autograd threads", compute)


def _on_threads(events: pl.DataFrame, threads: pl.DataFrame) -> Flags:
    flags = np.zeros(events.height, dtype=bool)
    for *process, tid in threads.iter_rows():
        flags |= in_process(events, process) & events["tid"].eq_missing(tid).to_numpy()
    return flags


def _called_from(trace: TableSet, points: pl.DataFrame) -> Ints:
    """For points on autograd's threads, the range that is open around `backward()` on another thread."""
    elsewhere = ~_on_threads(ranges_of(trace), points.select(THREAD).unique())
    return _containing(trace, points, is_kind(trace, "user") & elsewhere, PROCESS)


def parent_rows(trace: TableSet) -> Ints:
    """For each range, the row of its parent, or -1.

    Autograd's thread works on behalf of the thread that called `backward()`, so its outermost ranges get that
    thread's ranges as parents.
    """

    def compute() -> Ints:
        ranges = ranges_of(trace)
        parents = range_rows(trace, ranges["parent_id"])
        roots = np.flatnonzero((parents < 0) & ~is_kind(trace, *POSITIONS))
        own = _on_threads(ranges, _autograd_threads(trace))[roots]
        adopted = roots[own | name_matches(ranges["name"].gather(roots), _is_autograd)]
        if len(adopted):
            parents[adopted] = _called_from(trace, ranges[adopted].rename({"start_ns": "at_ns"}))
        if (wide := _spans_threads(trace)).any():
            roots = np.flatnonzero((parents < 0) & ~is_kind(trace, *POSITIONS))
            # A parent must have opened earlier, or two ranges could adopt each other.
            points = ranges[roots].with_columns(at_ns=pl.col("start_ns") - 1)
            parents[roots] = _containing(trace, points, wide, PROCESS)
        return trees.without_rings(parents)

    return trace.cached("parent rows", compute)


def forward_rows(trace: TableSet) -> Ints:
    """For each range, the row of the forward op whose gradient it computes, or -1."""
    forward = range_rows(trace, columns_of(trace, "ranges", ["forward_id"]).to_series())
    # Autograd wraps each backward op in a range that also accumulates its gradients. Not all sources link the
    # wrapper to the forward op.
    linked = np.flatnonzero(forward >= 0)
    linked = linked[parent_rows(trace)[linked] >= 0]
    parents = parent_rows(trace)[linked]
    wraps = name_matches(ranges_of(trace)["name"].gather(parents), _is_autograd) & (forward[parents] < 0)
    forward[parents[wraps]] = forward[linked[wraps]]
    return forward


def ancestors(trace: TableSet, rows: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Walks up from the ranges in `rows`. Each level yields the positions in `rows` that remain, and their ranges."""
    parents, items = parent_rows(trace), np.flatnonzero(rows >= 0)
    rows = rows[items]
    while len(items):
        yield items, rows
        rows = parents[rows]
        items, rows = items[rows >= 0], rows[rows >= 0]


def nearest_ancestor(trace: TableSet, rows: Ints, wanted: Flags) -> Ints:
    """For each range in `rows`: itself if it is `wanted`, else its nearest wanted ancestor, else -1."""
    if not wanted.any():
        return np.full(len(rows), -1)
    target = np.append(np.where(wanted, np.arange(len(wanted)), parent_rows(trace)), -1)
    for _ in range(len(wanted).bit_length()):  # each round doubles the distance climbed
        further = target[target]
        if np.array_equal(further, target):
            break
        target = further
    return np.where(np.append(wanted, False)[target], target, -1)[rows]


def innermost_rows(trace: TableSet, table: str = "kernels") -> Ints:
    """For each row of `table`, the row of the innermost op or other range around its launch, or -1."""

    def compute() -> Ints:
        launched = launches(trace, table).rename({"launch_ns": "at_ns"})
        stated = range_rows(trace, launched["range_id"])
        return np.where(stated >= 0, stated, innermost_at(trace, launched))

    return trace.cached(f"{table} innermost rows", compute)


def innermost_of_work(trace: TableSet) -> Ints:
    """`innermost_rows` of the kernels, followed by that of the copies."""
    return np.concatenate([innermost_rows(trace, table) for table in WORK_TABLES])


def enclosing_of_work(trace: TableSet, key: str) -> Ints:
    """`enclosing_rows` of the kernels, followed by that of the copies."""
    return np.concatenate([enclosing_rows(trace, key, table) for table in WORK_TABLES])


def innermost_at(trace: TableSet, points: pl.DataFrame) -> Ints:
    """The row of the innermost op or other range around each point (`at_ns`, `rank`, `pid`, `tid`), or -1."""
    own = _containing(trace, points, ~is_kind(trace, *POSITIONS), THREAD)
    if len(bare := np.flatnonzero(_on_threads(points, _autograd_threads(trace)) & (own < 0))):
        own[bare] = _called_from(trace, points[bare])
    if not (wide := _spans_threads(trace)).any():
        return own
    return np.where(own >= 0, own, _containing(trace, points, wide, PROCESS))


def ranges_around(trace: TableSet, keys: Sequence[str], points: pl.DataFrame) -> dict[str, Ints]:
    """For each key, the row of the range of that kind around each point (`at_ns`, `rank`, `pid`, `tid`)."""
    inner, found = innermost_at(trace, points), {}
    for key in keys:
        wanted = _has_key(trace, key)
        found[key] = (
            _containing(trace, points, wanted, PROCESS)
            if key in POSITIONS
            else nearest_ancestor(trace, inner, wanted)
        )
    return found


def enclosing_rows(trace: TableSet, key: str, table: str = "kernels") -> Ints:
    def compute() -> Ints:
        wanted = _has_key(trace, key)
        if not wanted.any():
            return np.full(trace.height(table), -1)
        if key in POSITIONS:
            return _containing(trace, _launch_points(trace, table), wanted, PROCESS)
        return nearest_ancestor(trace, innermost_rows(trace, table), wanted)

    return trace.cached(f"{table} {key} rows", compute)


def enclosing(trace: TableSet, key: str, table: str = "kernels") -> pl.Series:
    """For each row of `table`, the id of the range that is its "line", "op", user "range" and so on."""
    return ranges_of(trace)["range_id"].gather(nullable(enclosing_rows(trace, key, table)))


def attribute(trace: TableSet, key: str, table: str = "kernels") -> pl.Series:
    """For each row of `table`: its line number, or the name of its op or range."""
    labels = ranges_of(trace)["line" if key == "line" else "name"]
    return labels.gather(nullable(enclosing_rows(trace, key, table))).alias(key)
