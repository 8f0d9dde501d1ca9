"""Verdicts on the time of each group of kernels, and on the total."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from gpuprof_nb.analysis.compare.measurements import LogTimes, Measurements, executed_keys
from gpuprof_nb.analysis.compare.noise import Estimate, change_of_means, estimate, mean
from gpuprof_nb.analysis.compare.runs import Runs
from gpuprof_nb.analysis.compare.verdicts import (
    CLOSE,
    MOVED,
    ONE_SIDED,
    SMALLEST_CHANGE,
    VERDICT,
    verdict_columns,
    withheld,
)
from gpuprof_nb.model.arrays import Flags, Reals

_WAITING = "collectives include waiting for other ranks"
_LENGTHS = "the runs have different numbers of steps"
_WIDELY = 1.25


def _amounts(calls: Reals, total_ns: Reals, split: int) -> pl.DataFrame:
    """Calls and time of an average run on each side."""
    sides = {"before": slice(split), "after": slice(split, None)}
    columns = {f"calls_{side}": calls[:, runs].mean(axis=1) for side, runs in sides.items()}
    columns |= {f"{side}_ns": mean(total_ns[:, runs]) for side, runs in sides.items()}
    return (
        pl.DataFrame(columns).fill_nan(None).with_columns(effect_ns=pl.col("after_ns") - pl.col("before_ns"))
    )


def differ_widely(before: Reals, after: Reals) -> Flags:
    """Whether the number of calls changed by more than a step at the edge of a recording would explain."""
    return np.maximum(before, after) > _WIDELY * np.minimum(before, after)


def _means(values: Reals, split: int) -> tuple[Reals, Reals]:
    return mean(values[:, :split]), mean(values[:, split:])


def _only_waiting(calls: Reals, total_ns: Reals, waiting_ns: Reals, split: int) -> pl.Expr:
    """Whether most of each row's change is time in which collectives may have waited."""
    spent, waited = (np.subtract(*_means(values, split)) for values in (total_ns, waiting_ns))
    mostly = (waited * spent > 0.5 * spent**2) & ~differ_widely(*_means(calls, split))
    return pl.lit(pl.Series(mostly))


def _estimate(found: Measurements, split: int) -> tuple[Estimate, pl.Series]:
    """Estimates the change from capped times, unless the long calls certainly changed.

    Also returns, for each row, whether the long calls may have changed.
    """
    steady = estimate(found.steady.values, found.steady.sampling, split, found.recounted)
    plain = estimate(found.plain.values, found.plain.sampling, split, found.recounted, strictness=10)
    differs = np.abs(plain.change - steady.change) > np.maximum(steady.margin, 2 * SMALLEST_CHANGE)
    use = plain.significant & differs
    chosen = plain.where(use, steady)
    return chosen, pl.Series(differs & ~use & (np.abs(plain.change) > plain.margin))


def _with_more_calls(per_call: Estimate, found: Measurements, split: int) -> tuple[Estimate, pl.Series]:
    """A group that runs more often, and so takes longer, is judged by its whole time. Also returns a note."""
    before, after = _means(found.units, split)
    growth = np.log(np.maximum(after, 1e-9) / np.maximum(before, 1e-9))
    whole, usual = (
        estimate(own.values, own.sampling, split, found.recounted)
        for own in (found.whole, found.whole_capped)
    )
    # Stalls can swamp a short kernel's time, but many more calls of the usual length still cost what they cost.
    swamped = (
        ~whole.significant & usual.significant & differ_widely(before, after) & (usual.change > growth / 2)
    )
    whole = usual.where(swamped & (whole.change > 0), whole)
    # Work that is only split over more calls takes about as long as before.
    longer = (growth > SMALLEST_CHANGE) & (whole.change > growth / 4)
    certain = whole.significant & (whole.change > whole.margin)
    # However alike its calls are, a group that takes clearly longer is not "same".
    more = longer & (certain | (~per_call.significant & (whole.change > CLOSE)))
    said = pl.format("runs {} times as often", pl.lit(pl.Series(np.exp(growth))).round(2))
    notes = pl.select(
        pl.when(pl.lit(pl.Series(more))).then(said.str.replace(".0 ", " ", literal=True))
    ).to_series()
    return whole.where(more, per_call), notes


def by_keys(runs: Runs, by: list[str], found: Measurements) -> pl.DataFrame:
    """One row per group, in the order of `found`."""
    per_call, tail_moved = _estimate(found, runs.split)
    chosen, notes = per_call, pl.Series([None] * len(found.keys), dtype=pl.String)
    if found.calls.size and not runs.lengths_differ:
        chosen, notes = _with_more_calls(per_call, found, runs.split)
    keys = found.keys.struct.unnest() if len(by) > 1 else found.keys.to_frame(by[0])
    if "name" in by:
        keys = keys.with_columns(name=pl.Series(runs.kernels.names, dtype=pl.String).gather(keys["name"]))
    before, after = pl.col("calls_before"), pl.col("calls_after")
    table = keys.hstack(verdict_columns(chosen)).hstack(_amounts(found.calls, found.total_ns, runs.split))
    table = table.with_columns(
        verdict=pl.when(before == 0)
        .then(pl.lit("added"))
        .when(after == 0)
        .then(pl.lit("removed"))
        .otherwise(VERDICT),
        calls_changed=(before - after).abs() > 1e-9 * before,
    )
    recounted, reworked = pl.lit(pl.Series(found.recounted)), pl.lit(pl.Series(found.reworked))
    other_tools = len({trace.source.format for trace in runs.traces}) > 1
    against_total = (VERDICT == "faster") != (pl.col("effect_ns") < 0)
    as_often = pl.lit(notes.is_null())
    table = withheld(
        table,
        (pl.col("ratio").is_null(), "no times"),
        (pl.lit(pl.Series(found.resized)) & as_often, "both the number and the sizes of calls changed"),
        (_lost(runs) & (recounted | reworked), "records were lost"),
        (reworked & pl.lit(runs.lengths_differ and not executed_keys(runs, by)), _LENGTHS),
        (MOVED & _waits(runs, found), _WAITING),
        (MOVED & reworked & pl.lit(other_tools), "the tools may group kernels differently"),
        (
            MOVED & recounted & against_total & pl.lit(not runs.lengths_differ),
            "the work is split over another number of calls",
        ),
        ((VERDICT == "same") & pl.lit(tail_moved), "the longest calls may have changed"),
    )
    # A library picks its kernel by shape, and a persistent kernel has one launch size for any shape.
    redealt = pl.lit(pl.Series(differ_widely(*_means(found.calls, runs.split)))) & ~pl.lit(
        runs.lengths_differ
    )
    other_work = pl.when(MOVED & recounted & redealt).then(pl.lit("its calls may now do other work"))
    return table.with_columns(
        note=pl.coalesce("note", pl.when(~ONE_SIDED).then(notes), other_work),
        call_ratio=verdict_columns(per_call)["ratio"],
    )


def _waits(runs: Runs, found: Measurements) -> pl.Expr:
    """`_only_waiting`, for the same number of calls on both sides if the runs differ in length."""
    each = np.maximum(found.calls, 1e-9) if runs.lengths_differ else 1
    return _only_waiting(found.calls / each, found.total_ns / each, found.waiting_ns / each, runs.split)


def by_effect(table: pl.DataFrame, by: list[str]) -> pl.DataFrame:
    return table.sort(pl.col("effect_ns").abs(), *by, descending=[True] + [False] * len(by), nulls_last=True)


def _lost(runs: Runs) -> pl.Expr:
    """Whether the side that looks better lost records."""
    before, after = (lost > 0 or cut for lost, cut in zip(runs.lost(), runs.cut_short(), strict=True))
    return ((VERDICT == "faster") & pl.lit(after)) | ((VERDICT == "slower") & pl.lit(before))


def _sum_of(runs: Runs, found: Measurements, rows: Flags) -> pl.DataFrame:
    spent, calls = np.nan_to_num(found.total_ns[rows]), found.calls[rows].sum(axis=0)[None]
    sums = np.where(np.isnan(found.total_ns[rows]).any(axis=0), np.nan, spent.sum(axis=0))[None]
    usable = np.where(sums > 0, sums, np.nan)
    level = LogTimes(np.log(usable), np.nansum(found.plain.sampling[rows] * spent**2, axis=0) / usable**2)
    judged = estimate(level.values, level.sampling, runs.split, np.zeros(1, bool), strictness=1.5)
    judgement = verdict_columns(replace(judged, change=change_of_means(usable, runs.split)))
    return judgement.hstack(_amounts(calls, sums, runs.split))


def summed(runs: Runs, found: Measurements, rows: Flags) -> pl.DataFrame:
    """One row: the verdict on the time of these rows together."""
    table = _sum_of(runs, found, rows).with_columns(pl.col("effect_ns").fill_null(0))
    return withheld(table, (pl.col("ratio").is_null(), "no times"), (_lost(runs), "records were lost"))


def total(runs: Runs, found: Measurements, kernels: pl.DataFrame) -> pl.DataFrame:
    """One row: all kernel time, and how much of its change is speed, call counts, and other kernels."""
    effect = pl.col("effect_ns")
    recount = (effect - pl.col("after_ns") * (1 - 1 / pl.col("call_ratio"))).fill_null(0)
    contributions = kernels.select(
        from_calls_ns=recount.filter(~ONE_SIDED & pl.col("calls_changed")).sum(),
        from_added_ns=effect.filter(VERDICT == "added").sum(),
        from_removed_ns=effect.filter(VERDICT == "removed").sum(),
    )
    table = _sum_of(runs, found, np.ones(len(found.keys), bool)).hstack(contributions)
    table = table.with_columns(from_speed_ns=effect - pl.sum_horizontal(contributions.columns))
    # Fewer calls of the same kernels save time, but nothing got faster.
    without_calls = (pl.col("after_ns") - pl.col("from_calls_ns")) / pl.col("before_ns")
    only_calls = (without_calls * pl.col("high") / pl.col("ratio") >= 1) & (pl.col("from_calls_ns") < 0)
    collectives = found.calls[found.waits]
    calls, spent, waited = (
        values.sum(axis=0)[None] for values in (collectives, found.total_ns, found.waiting_ns)
    )
    return withheld(
        table,
        (pl.col("ratio").is_null(), "no times"),
        (_lost(runs), "records were lost"),
        (pl.lit(runs.lengths_differ), _LENGTHS),
        (MOVED & _only_waiting(calls, spent, waited, runs.split), _WAITING),
        ((VERDICT == "faster") & only_calls, "there are fewer calls, which are no faster"),
    )
