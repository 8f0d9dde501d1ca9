"""Between columns and numpy arrays, for look-ups that would otherwise be joins."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

Ints = npt.NDArray[np.int64]
Flags = npt.NDArray[np.bool_]

NEVER = -(2**62)
"""An unknown time. Differences with it do not overflow."""
_MOST_SLOTS_A_KEY = 32


def ints(column: pl.Series, unknown: int = -1) -> Ints:
    return column.cast(pl.Int64).fill_null(unknown).to_numpy()


def nullable(values: Ints, unknown: int = -1) -> pl.Series:
    column = pl.Series(values, dtype=pl.Int64)
    absent = np.flatnonzero(values == unknown)
    return column.clone().scatter(absent, None) if len(absent) else column


def take(values: Ints, rows: Ints, unknown: int = -1) -> Ints:
    """`values[rows]`, where row -1 gives `unknown`."""
    return np.append(values, unknown)[rows]


def rows_of(keys: Ints, wanted: Ints) -> Ints:
    """The first row of `keys` that holds each of `wanted`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    low, high = int(keys.min()), int(keys.max())
    if high - low < _MOST_SLOTS_A_KEY * len(keys):
        slots = np.full(high - low + 2, -1)
        slots[keys[::-1] - low] = np.arange(len(keys) - 1, -1, -1)
        return slots[np.where((wanted >= low) & (wanted <= high), wanted - low, -1)]
    order = np.argsort(keys, kind="stable")
    found = order[np.searchsorted(keys[order], wanted).clip(max=len(keys) - 1)]
    return np.where(keys[found] == wanted, found, -1)


def by_name(names: pl.Series, judge: Callable[[str], int], unknown: int = 0) -> Ints:
    """`judge` of each row of a Categorical column, called once a distinct name."""
    codes = ints(names.to_physical()) + 1
    row = np.full(int(codes.max(initial=0)) + 1, -1)
    row[codes] = np.arange(len(codes))
    used = np.flatnonzero(row[1:] >= 0) + 1
    verdicts = np.full(len(row), unknown)
    verdicts[used] = [judge(name) for name in names.gather(row[used])]
    return verdicts[codes]


def groups(frame: pl.DataFrame, keys: Sequence[str]) -> dict[tuple[Any, ...], Ints]:
    """The rows of each value of some integer columns, in their order. Null is a value, and comes first."""
    if frame.is_empty():
        return {}
    varied = [frame[key] for key in keys if not _is_constant(frame[key])]
    if not varied:
        return {tuple(frame[key][0] for key in keys): np.arange(frame.height)}
    columns = [ints(column, NEVER) for column in varied]
    order = np.lexsort(columns[::-1])
    changes = np.flatnonzero(np.any([np.diff(column[order]) != 0 for column in columns], axis=0)) + 1
    values = frame.select(keys)[order[np.append(0, changes)]].rows()
    return dict(zip(values, np.split(order, changes), strict=True))


def _is_constant(column: pl.Series) -> bool:
    nulls = column.null_count()
    return nulls == len(column) or (not nulls and column.min() == column.max())


def sums(labels: Ints, values: Ints, count: int) -> Ints:
    """The exact sum of `values` for each label from 0 to `count` - 1."""
    totals = np.zeros(count, dtype=np.int64)
    np.add.at(totals, labels, values)
    return totals


def running(values: Ints) -> Ints:
    """Item i is the sum of the first i values."""
    return np.append(0, np.cumsum(values))
