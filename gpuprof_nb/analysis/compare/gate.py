"""Decides which slowdowns should fail a CI job."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np
import polars as pl

from gpuprof_nb.analysis.compare import times
from gpuprof_nb.analysis.compare.measurements import Measurements
from gpuprof_nb.analysis.compare.runs import Runs
from gpuprof_nb.model.errors import TraceError
from gpuprof_nb.model.tables import REAL, TEXT

GATES = ("any", "total", "step")
TOTAL, STEP = "(total)", "(step)"
_LEAST_COST = 1 / 8  # a part must cost the total this share of the limit
_FEW_CALLS = 3  # with fewer calls, a stall looks like a slowdown, so the part must cost the whole limit
_OVERLAPPED = 0.25  # of a part's time
_EFFECT = pl.col("effect_ns")
_SCHEMA = pl.Schema({
    "name": TEXT, "verdict": TEXT,
    **dict.fromkeys(("ratio", "low", "high", "calls_before", "calls_after", "before_ns", "after_ns", "effect_ns"), REAL),
    "calls_changed": pl.Boolean(), "note": TEXT, "call_ratio": REAL, "by": TEXT,
})  # fmt: skip


def share_of(given: float | str) -> float:
    """Text needs its percent sign, because "5" could mean 5% or 500%."""
    with suppress(TypeError, ValueError):
        share = float(given[:-1]) / 100 if isinstance(given, str) and given.endswith("%") else given
        if not isinstance(share, str) and not math.isnan(share):
            return share
    raise TraceError(f'above= takes a share such as 0.05, or a percentage such as "5%", not {given!r}.')


def failures(
    runs: Runs, parts: Mapping[str, Measurements], step: pl.DataFrame, limit: float, gate: str
) -> pl.DataFrame:
    """The rows that fail the gate: the total, the step, the kernels, and then the groups by each key of `parts`."""
    found, too_slow = parts["name"], _too_slow(limit)
    whole = times.summed(runs, found, ~found.waits)
    if found.waits.any():
        whole = whole.with_columns(note=pl.coalesce("note", pl.lit("without collectives")))
    # What a slowdown must matter to. Collectives count here, on the side where they took longer.
    collectives = times.summed(runs, found, found.waits).select(pl.max_horizontal("before_ns", "after_ns", 0))
    budget = limit * ((whole["before_ns"][0] or 0) + collectives.item())
    rows = []
    if gate != "step":
        rows.append(
            whole.filter(too_slow, _EFFECT.gt(budget)).with_columns(name=pl.lit(TOTAL), by=pl.lit("total"))
        )
    if gate != "total":
        failed = step.filter(too_slow).with_columns(name=pl.lit(STEP), by=pl.lit("step"))
        if rows and rows[0].height:  # the span of a run without steps may only repeat the total
            failed = failed.filter((pl.col("basis") != "span") | (pl.col("from_work_ns") < _EFFECT / 2))
        rows.append(failed)
    if gate == "any" and whole["ratio"][0] is not None:
        busier = step.select(pl.col("from_work_ns") / pl.col("work_before_ns")).item()
        rows += _parts(runs, parts, whole, limit, budget, busier)
    return pl.concat([pl.DataFrame(schema=_SCHEMA), *rows], how="diagonal").select(_SCHEMA.names())


def _parts(
    runs: Runs,
    parts: Mapping[str, Measurements],
    whole: pl.DataFrame,
    limit: float,
    budget: float,
    busier: float | None,
) -> Iterator[pl.DataFrame]:
    """Kernels and groups that are slower by more than `limit`, at a cost that matters to the total.

    `budget` is the limit as a time.
    `busier` is the share by which the time grew in which the GPU computed anything.
    """
    found = parts["name"]
    calls = [found.calls[:, own].mean(axis=1) for own in runs.sides.values()]
    moves = ~np.isclose(*calls) & (~found.waits | times.differ_widely(*calls))
    if whole["effect_ns"][0] + times.summed(runs, found, moves & found.waits)["effect_ns"][0] <= 0:
        return
    least, seen = _LEAST_COST * budget, pl.col("calls_after") * sum(runs.divisors[runs.split :])
    # The cost that is certain. A few long calls raise the effect but not the ratio, and fewer calls lower it.
    cost = pl.min_horizontal(_EFFECT, pl.col("before_ns") * (pl.col("low") - 1))
    no_stall = (seen >= _FEW_CALLS) & (_EFFECT - pl.col("stall_ns") > least)
    # A kernel takes longer if it happens to run beside another, which need not cost anything.
    hidden = (
        pl.col("overlapped") & ~pl.col("calls_changed") & pl.lit(busier is not None and busier < limit / 2)
    )
    failed = _too_slow(limit) & ~hidden & ((cost > budget) | ((cost > least) & no_stall))

    # Work that moves to other kernels adds calls to these. Only the sum over all such moves is a cost.
    net = times.summed(runs, found, moves).row(0, named=True)
    is_new = not net["calls_before"] and not (runs.lost()[0] or runs.cut_short()[0])
    costly = net["effect_ns"] > least and (is_new or net["verdict"] == "slower")
    own = ~pl.col("calls_changed") | (pl.col("call_ratio") > 1 + limit)
    kernels = _judged(runs, "name", found)
    only_more = bool((times.differ_widely(*calls) & (calls[1] > calls[0]))[moves].all())  # so nothing moved
    yield kernels.filter(failed & (own | costly | only_more))
    if costly and (is_new or net["ratio"] > 1 + limit):
        added = kernels.filter(verdict="added")
        added = added.filter(_EFFECT.ge(_EFFECT.max().clip(upper_bound=least)), _EFFECT.gt(least / 10))
        if not is_new:
            shared = {name: pl.lit(net[name]) for name in ("verdict", "ratio", "low", "high")}
            added = added.with_columns(**shared, note=pl.lit("new, judged with all launches that changed"))
        yield added
    for key in list(parts)[1:]:
        groups = _judged(runs, key, parts[key]).filter(failed)
        # "other" is no kind of work, so it names nothing.
        yield groups.filter(pl.col("name") != "other") if key == "category" else groups


def _judged(runs: Runs, key: str, found: Measurements) -> pl.DataFrame:
    overlapped = found.overlapped_ns.sum(axis=1) > _OVERLAPPED * np.nansum(found.total_ns, axis=1)
    table = times.by_keys(runs, [key], found).with_columns(
        name=pl.col(key).cast(pl.String), by=pl.lit(key),
        stall_ns=pl.Series(found.stall_ns), overlapped=pl.Series(overlapped),
    )  # fmt: skip
    return times.by_effect(table.select(*_SCHEMA, "stall_ns", "overlapped"), ["name"])


def _too_slow(limit: float) -> pl.Expr:
    return (pl.col("verdict") == "slower") & (pl.col("ratio") > 1 + limit)
