"""Which range lies inside which, found from times alone."""

from __future__ import annotations

import numpy as np
import polars as pl

THREAD = ("rank", "pid", "tid")


def _known(columns: tuple[str, ...]) -> list[pl.Expr]:
    """As-of joins never match null keys, but an unknown rank or thread must match itself."""
    return [pl.col(name).fill_null(-1) for name in columns]


def with_parents(ranges: pl.DataFrame) -> pl.DataFrame:
    """`ranges` with `parent_id`: the innermost range of the same thread that holds each one.

    Lines stand outside the tree, because a line applies to every thread.
    """
    keys = tuple(name for name in THREAD if name in ranges.columns)
    tree = ranges.lazy().with_row_index("row").drop_nulls(["start_ns", "end_ns"])
    if "kind" in ranges.columns:
        tree = tree.filter(pl.col("kind").ne_missing("line"))
    spans = tree.select("row", "range_id", "start_ns", "end_ns", *_known(keys)).collect()
    keys = tuple(name for name in keys if spans[name].min() != spans[name].max())
    # lexsort's stable sorts are quick on events that are nearly in order, as a recording's are.
    by = [spans["range_id"], -spans["end_ns"], spans["start_ns"], *(spans[name] for name in keys)]
    ordered = spans[np.lexsort([column.to_numpy() for column in by])]
    threads = ordered.select(pl.struct(keys).rle_id()).to_series() if keys else ordered["row"] * 0
    parents = ordered["range_id"].gather(_nearest_longer(ordered["end_ns"], threads))
    unknown = pl.repeat(None, ranges.height, dtype=pl.Int64, eager=True)
    return ranges.with_columns(parent_id=unknown.scatter(ordered["row"], parents.cast(pl.Int64)))


def _nearest_longer(ends: pl.Series, threads: pl.Series) -> pl.Series:
    """For each row, the nearest earlier row of its thread that ends no sooner. Rows are in start order.

    Each row points at a candidate. While that one ends too soon, the row takes over the candidate's
    own pointer, so the jumps grow and a few rounds settle all rows, however they overlap.
    """
    rows = pl.int_range(len(ends), eager=True)
    pointer = pl.select(pl.when(threads == threads.shift()).then(rows - 1)).to_series()
    unsettled = rows
    while len(unsettled):
        candidate = pointer.gather(unsettled)
        too_short = (ends.gather(candidate) < ends.gather(unsettled)).fill_null(False)
        unsettled, candidate = unsettled.filter(too_short), candidate.filter(too_short)
        pointer = pointer.scatter(unsettled, pointer.gather(candidate))
    return pointer


def innermost(points: pl.DataFrame, ranges: pl.DataFrame, by: tuple[str, ...] = THREAD) -> pl.Series:
    """For each row of `points`, the id of the innermost of `ranges` that holds its `at_ns`, or null."""
    ordered = (
        ranges.drop_nulls(["start_ns", "end_ns"])
        .select("range_id", "start_ns", "end_ns", *_known(by))
        .sort(*by, "start_ns", -pl.col("end_ns"), "range_id")
    )
    if ordered.is_empty() or points.is_empty():
        return pl.repeat(None, points.height, dtype=pl.Int64, eager=True).alias("range_id")
    ends = ordered["end_ns"]
    outer = _nearest_longer(ends, ordered.select(pl.struct(by).rle_id()).to_series())
    last_opened = (
        points.select("at_ns", *_known(by))
        .with_row_index("point")
        .drop_nulls("at_ns")
        .sort("at_ns")
        .join_asof(
            ordered.with_row_index("row").select("start_ns", pl.col("row").cast(pl.Int64), *by),
            left_on="at_ns", right_on="start_ns", by=by, check_sortedness=False,
        )
    )  # fmt: skip
    row = pl.repeat(None, points.height, dtype=pl.Int64, eager=True)
    row = row.scatter(last_opened["point"], last_opened["row"])
    at, unsettled = points["at_ns"], pl.int_range(points.height, eager=True)
    while len(unsettled):
        candidate = row.gather(unsettled)
        closed = (ends.gather(candidate) <= at.gather(unsettled)).fill_null(False)
        unsettled = unsettled.filter(closed)
        row = row.scatter(unsettled, outer.gather(candidate.filter(closed)))
    return ordered["range_id"].gather(row)
