"""Ties each kernel and copy to its launch, and to the line, op and range around that launch."""

from __future__ import annotations

import polars as pl

from gpuprof_nb.model.nesting import innermost
from gpuprof_nb.model.tables import ID_COLUMNS
from gpuprof_nb.model.trace import Trace

PROCESS = ("rank", "pid")
KEYS = ("line", "op", "range", "module", "stack")
# Where the program was. These apply to every thread: autograd launches while `backward()` waits.
POSITIONS = ("line", "stack")


def launches(trace: Trace, table: str = "kernels") -> pl.DataFrame:
    """A row for each row of `table`, in its order: its id, and `call_id`, `launch_ns` and `tid`.

    One call may have launched many kernels. They are null where the trace lacks the call.
    """

    def compute() -> pl.DataFrame:
        calls = (
            trace.scan("api_calls")
            .drop_nulls("correlation_id")
            .select(*PROCESS, "correlation_id", "call_id", "tid", launch_ns="start_ns")
            # A runtime call and the driver call inside it share an id; the outer one is the user's.
            .sort("launch_ns", nulls_last=True)
            .unique([*PROCESS, "correlation_id"], keep="first")
        )
        work = trace.scan(table).select(ID_COLUMNS[table], *PROCESS, "correlation_id", "range_id")
        keys = [*PROCESS, "correlation_id"]
        return work.join(calls, on=keys, how="left", nulls_equal=True, maintain_order="left").collect()

    return trace.cached(f"{table} launches", compute)


def innermost_range(trace: Trace, table: str = "kernels") -> pl.Series:
    """For each row of `table`, the id of the innermost op or user range around its launch."""

    def compute() -> pl.Series:
        launched = launches(trace, table).rename({"launch_ns": "at_ns"})
        tree = _ranges(trace).filter(~pl.col("kind").is_in(POSITIONS).fill_null(False))
        return launched["range_id"].fill_null(innermost(launched, tree))

    return trace.cached(f"{table} innermost range", compute)


def enclosing(trace: Trace, key: str, table: str = "kernels") -> pl.Series:
    """For each row of `table`, the id of the range that is its "line", "op", user "range" and so on."""

    def compute() -> pl.Series:
        ranges = _ranges(trace)
        if key in POSITIONS:
            launched = launches(trace, table).rename({"launch_ns": "at_ns"})
            return innermost(launched, ranges.filter(pl.col("kind") == key), by=PROCESS)
        return nearest_of_kind(ranges, innermost_range(trace, table), "user" if key == "range" else key)

    return trace.cached(f"{table} {key} id", compute)


def nearest_of_kind(ranges: pl.DataFrame, ids: pl.Series, kind: str) -> pl.Series:
    """Each of `ids`, or else its nearest ancestor, that is a range of this kind."""
    others = ranges.filter(pl.col("kind").ne_missing(kind))
    skipped, target = others["range_id"], others["parent_id"]
    for _ in range(others.height.bit_length()):  # each round doubles the distance climbed
        further = target.replace(skipped, target)
        if further.equals(target):
            break
        target = further
    return ids.replace(skipped, target) if others.height else ids


def attribute(trace: Trace, key: str, table: str = "kernels") -> pl.Series:
    """For each row of `table`: its line number, or the name of its op or range."""
    column = "line" if key == "line" else "name"
    values = trace.scan("ranges").select("range_id", pl.col(column).alias(key))
    ids = enclosing(trace, key, table).alias("range_id").to_frame().lazy()
    return ids.join(values, on="range_id", how="left", maintain_order="left").collect()[key]


def _ranges(trace: Trace) -> pl.DataFrame:
    columns = ("range_id", "parent_id", "kind", "start_ns", "end_ns", *PROCESS, "tid")
    return trace.cached("range tree", lambda: trace.scan("ranges").select(columns).collect())
