"""Finds times that cannot be right, and takes them out of every sum."""

from __future__ import annotations

import polars as pl

from gpuprof_nb.model.health import Note

# Dependent launch lets a kernel overlap its neighbours, but not outlast this many of its own stream.
COVERED_LIMIT = 8

_EXPLANATIONS = {
    "untimed": "have no times (the profiler recorded zeros)",
    "negative": "end before they start",
    "implausible": f"outlast {COVERED_LIMIT} or more later kernels of their own stream, so their ends are corrupt",
}


def flag_times(table: str, frame: pl.DataFrame) -> tuple[pl.DataFrame, list[Note]]:
    """Null the times of rows that cannot be right. A reader may have set `time_flag` already."""
    if "duration_ns" not in frame.columns:
        return frame, []
    flag = pl.when(pl.col("duration_ns") < 0).then(pl.lit("negative"))
    if "start_ns" in frame.columns:
        start, end = pl.col("start_ns"), pl.col("end_ns")
        # Relative clocks start at zero, so a zero start is a missing time only beside a huge or zero end.
        zeroed = (end == 0) | ((start == 0) & (end > 1000 * start.filter(start > 0).median()))
        flag = pl.when(zeroed).then(pl.lit("untimed")).otherwise(flag)
    flags = frame.select(flag.cast(pl.Categorical).alias("time_flag")).to_series()
    if "time_flag" in frame.columns:
        flags = frame["time_flag"].cast(pl.Categorical).fill_null(flags)
    if table == "kernels" and {"start_ns", "stream"} <= set(frame.columns):
        flags = flags.scatter(_covering_rows(frame, flags), "implausible")
    if flags.null_count() == len(flags):
        return frame, []
    notes = [
        Note(
            kind, f"{count:,} of {len(flags):,} {table} {_EXPLANATIONS[kind]}; no total includes them.", count
        )
        for kind, count in sorted(flags.drop_nulls().value_counts().rows())
        if kind in _EXPLANATIONS
    ]
    bad = pl.col("time_flag").is_not_null()
    times = [name for name in ("start_ns", "end_ns", "duration_ns") if name in frame.columns]
    return frame.with_columns(time_flag=flags).with_columns(
        *(pl.when(~bad).then(name).alias(name) for name in times),
        *(pl.when(bad).then(name).alias(f"flagged_{name}") for name in times if name != "end_ns"),
    ), notes


def _covering_rows(frame: pl.DataFrame, flags: pl.Series) -> pl.Series:
    lane = [name for name in ("rank", "pid", "device", "stream") if name in frame.columns]
    usable = flags.is_null() & pl.col("stream").is_not_null()
    if "graph_id" in frame.columns:  # a graph's branches run side by side under one stream id
        usable &= pl.col("graph_id").is_null()
    later_end = pl.col("end_ns").shift(-COVERED_LIMIT).over(lane)
    rows = frame.lazy().with_row_index("row").filter(usable).select("row", "start_ns", "end_ns", *lane)
    return rows.sort("start_ns").filter(pl.col("end_ns") > later_end).select("row").collect().to_series()
