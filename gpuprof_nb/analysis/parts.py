"""Runs per-rank work over a store: here, one rank in memory at a time, or on a Dask cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from gpuprof_nb.model.errors import TraceError
from gpuprof_nb.model.trace import Trace

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")


def each_part(trace: Trace, work: Callable[[Trace], T], client: Client | None = None) -> Iterator[T]:
    """`work` of each rank of a store, in rank order, or of the whole of any other trace."""
    if not trace.parts:
        return iter([work(trace)])
    # Each rank is a copy, so that what it caches goes with it.
    parts, guarded = (part.replace() for part in trace.parts), partial(_guarded, work)
    if client is None:
        return map(guarded, parts)
    results: Iterator[T] = client.get_executor(pure=False).map(guarded, list(parts))
    return results


def _guarded(work: Callable[[Trace], T], part: Trace) -> T:
    try:
        return work(part)
    except (OSError, pl.exceptions.ComputeError) as error:
        raise TraceError(
            f"The store's part for {', '.join(part.source.paths[:1])} cannot be read: {error}. Every worker "
            "needs the store at the same path. If it is damaged, delete that rank's folder and convert again."
        ) from error


def stacked(
    trace: Trace, key: str, table: Callable[[Trace], pl.DataFrame], client: Client | None = None
) -> pl.DataFrame:
    """Every rank's `table`, one below the other, computed once."""
    return trace.cached(key, lambda: pl.concat(each_part(trace, table, client), rechunk=True)).clone()
