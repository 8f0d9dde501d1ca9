"""The line of each kernel and copy, quickly: the first output waits for this."""

from __future__ import annotations

import numpy as np
import polars as pl

from gpuprof_nb.analysis.attribution import PROCESS
from gpuprof_nb.analysis.summary import keyed_durations
from gpuprof_nb.model.tables import WORK_TABLES
from gpuprof_nb.model.trace import Trace

_NEVER = np.iinfo(np.int64).max
_MOST_IDS_A_CALL = 32


def line_durations(trace: Trace) -> pl.LazyFrame:
    """`line` and `duration_ns` of all GPU work.

    A cell's capture is one process, with dense correlation ids and lines that follow one another, so two
    array look-ups do the work of the general joins in a tenth of the time. Other traces take those joins.
    """
    tables = [table for table in WORK_TABLES if trace.height(table)]
    work, calls, lines = pl.collect_all(
        [
            pl.concat(
                trace.scan(table).select("correlation_id", "duration_ns", *PROCESS) for table in tables
            ),
            trace.scan("api_calls").select("correlation_id", "start_ns", *PROCESS),
            trace.scan("ranges")
            .filter(pl.col("kind") == "line")
            .select("start_ns", "end_ns", "line", *PROCESS),
        ]
    )
    calls = calls.drop_nulls(["correlation_id", "start_ns"])
    lines = lines.drop_nulls(["start_ns", "end_ns"]).sort("start_ns", "end_ns")
    if not _is_simple(work, calls, lines):
        return pl.concat(keyed_durations(trace, ["line"], table) for table in tables)
    ids = calls["correlation_id"].to_numpy()
    first = int(ids.min())
    launched = np.full(int(ids.max()) - first + 2, _NEVER)  # the last slot is for work without a call
    np.minimum.at(launched, ids - first, calls["start_ns"].to_numpy())
    slot = (work["correlation_id"].fill_null(first - 1) - first).to_numpy()
    at_ns = launched[np.where((slot >= 0) & (slot < len(launched)), slot, -1)]
    row = np.searchsorted(lines["start_ns"].to_numpy(), at_ns, side="right") - 1
    inside = (row >= 0) & (at_ns < lines["end_ns"].to_numpy()[row])
    return work.select(
        pl.when(pl.Series(inside)).then(lines["line"].gather(row)).alias("line"), "duration_ns"
    ).lazy()


def _is_simple(work: pl.DataFrame, calls: pl.DataFrame, lines: pl.DataFrame) -> bool:
    if calls.is_empty() or lines.is_empty():
        return False
    ids = calls["correlation_id"].to_numpy()
    return (
        int(ids.max()) - int(ids.min()) < _MOST_IDS_A_CALL * len(ids)
        and not (lines["start_ns"] < lines["end_ns"].shift()).any()
        and all(
            frame[key].eq_missing(lines[key].head(1)).all()
            for frame in (work, calls, lines)
            for key in PROCESS
        )
    )
