"""The verdict on the time of one step, idle time included."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl

from gpuprof_nb.analysis.compare import noise
from gpuprof_nb.analysis.compare.steady_steps import RunSteps
from gpuprof_nb.analysis.compare.verdicts import MOVED, verdict_columns, withheld
from gpuprof_nb.model.arrays import Reals
from gpuprof_nb.model.units import format_change

PARTS = {"work": "GPU work", "communication": "communication", "idle": "idle time"}
"""What a step consists of. Communication counts only where no computation hides it."""

# The relative noise of each part: between runs until repeats measure it, and between steps until steps do.
_WORK_NOISE, _COMMUNICATION_NOISE = noise.RUN_NOISE, 0.2
_QUIET_HOST, _SHARED_HOST = 0.1, 0.3  # of idle time
_BETWEEN_STEPS = np.array([0.02, 0.4, 0.3])
_STALL = 0.5
_FEW_RUNS = 3
# On a shared host, a step that waits for the host moves with the time of a launch call, to a power of 1 to 2.
_HOST_POWER = 2
_ALPHA = 0.02


def parts_of(run: RunSteps) -> Reals:
    """One row per timed step and one column for each of `PARTS`. Ranks are averaged."""
    busy, exposed = pl.col("busy_ns"), pl.col("exposed_communication_ns")
    steps = run.table.drop_nulls(["duration_ns", "busy_ns"]).filter(pl.col("duration_ns") > 0)
    # Work that overlaps the step before is busy time of this step, but lies outside it.
    inside = pl.min_horizontal(busy, "duration_ns")
    parts = steps.group_by("step", maintain_order=True).agg(
        work=(inside - exposed).clip(0).mean(),
        communication=pl.min_horizontal(exposed, inside).mean(),
        idle=(pl.col("duration_ns") - inside).mean(),
    )
    return parts.select(*PARTS).to_numpy().astype(float).reshape(-1, len(PARTS))


def _host_times(runs: Sequence[RunSteps]) -> Reals | None:
    """The logarithm of each run's time for the same launch call, if they have one in common."""
    launches = [run.launch for run in runs if run.launch]
    alike = len(launches) == len(runs) and len({name for name, _ in launches}) == 1
    return np.log([ns for _, ns in launches]) if alike else None


def idle_noise(runs: Sequence[RunSteps]) -> float:
    """The relative noise of idle time between these runs, which is more if the host's speed varied, or may have."""
    times = _host_times(runs)
    if times is None or len(times) < 2:
        return _SHARED_HOST
    return min(float(np.hypot(_QUIET_HOST, _HOST_POWER * times.std(ddof=1))), _SHARED_HOST)


def _host_explains(runs: Sequence[RunSteps], split: int) -> tuple[pl.Expr, str]:
    """Whether the host's speed accounts for the change in step time, and a note that says so."""
    times = _host_times(runs)
    change = 0.0 if times is None else float(times[split:].mean() - times[:split].mean())
    power = pl.col("ratio").log() / change
    explained = power.is_between(0, _HOST_POWER) & pl.lit(_QUIET_HOST / 2 < abs(change) < np.log(2))
    return explained, f"the host ran at another speed (launch calls {format_change(float(np.exp(change)))})"


def estimate(
    runs: Sequence[Reals], split: int, idle_noise: float, alpha: float = _ALPHA, gap_ns: float = np.inf
) -> noise.Estimate:
    """The change in step time. Each run is given by its `parts_of`, and has at least one step.

    `gap_ns` is the longest time for which a GPU was idle in any of the runs.
    """
    means = np.array([run.mean(axis=0) for run in runs])
    times, counts = means.sum(axis=1), np.array([len(run) for run in runs])
    shares = means / times[:, None]
    squares = np.array([run.sum(axis=1).var() * len(run) for run in runs]) / times**2
    # A stall can lengthen any one step, so a change in waiting means little until several steps show it.
    work, communication, idle = np.abs(means[split:].mean(axis=0) - means[:split].mean(axis=0))
    waits = (communication + min(idle, gap_ns)) / times.max()
    sampling = (squares + ((shares * _BETWEEN_STEPS) ** 2).sum(axis=1) + (_STALL * waits) ** 2) / counts**2
    between_runs = np.array([_WORK_NOISE, _COMMUNICATION_NOISE, idle_noise])
    of_each_run = ((shares * between_runs) ** 2).sum(axis=1) + sampling
    assumed = float(of_each_run.mean())
    values = np.log(times)[None]
    sides = noise.SideStatistics.of(values, split)
    # The assumed noise suits a busy host. From two degrees of freedom on, a quiet one may prove itself.
    prior = assumed if sides.df[0] < 2 else min(assumed, noise.RUN_NOISE**2)
    variance, df = sides.moderated(prior, noise.PRIOR_DF if sides.df[0] < 2 else 1)
    if min(split, len(runs) - split) < _FEW_RUNS and work < communication + idle:
        # A busy host disturbs a run or two far more than the rest, whose spread says nothing about that.
        variance = np.maximum(variance, sum(own.mean() / len(own) for own in np.split(of_each_run, [split])))
    found = (noise.p_values(sides.change, variance, df) <= alpha) & noise.most_runs_agree(
        values, split, sides
    )
    return noise.Estimate(noise.change_of_means(times[None], split), noise.margins(variance, df), found)


def step_time(runs: Sequence[RunSteps], split: int, doubt: str | None = None) -> pl.DataFrame:
    """One row. `doubt` is a reason why the idle time of the two sides cannot be compared."""
    parts = [parts_of(run) for run in runs]
    sides = {
        "before": [run for run in parts[:split] if len(run)],
        "after": [run for run in parts[split:] if len(run)],
    }
    unknown = np.full(1, np.nan)
    found = (
        estimate(
            [*sides["before"], *sides["after"]],
            len(sides["before"]),
            idle_noise(runs),
            gap_ns=max(run.longest_gap_ns for run in runs),
        )
        if all(sides.values())
        else noise.Estimate(unknown, unknown, np.zeros(1, bool))
    )
    means = {
        side: np.mean([run.mean(axis=0) for run in own], axis=0) if own else unknown.repeat(len(PARTS))
        for side, own in sides.items()
    }
    change = means["after"] - means["before"]
    bases = {run.basis for run in runs}
    amounts = {
        **{f"{side}_ns": mean.sum() for side, mean in means.items()},
        "effect_ns": change.sum(),
        **{f"from_{part}_ns": change[at] for at, part in enumerate(PARTS)},
        **{f"{part}_{side}_ns": mean[at] for side, mean in means.items() for at, part in enumerate(PARTS)},
    }
    table = verdict_columns(found).hstack(pl.DataFrame(amounts).fill_nan(None))
    table = table.with_columns(
        steps_before=pl.lit(sum(run.count for run in runs[:split]), pl.Int64),
        steps_after=pl.lit(sum(run.count for run in runs[split:]), pl.Int64),
        basis=pl.lit(bases.pop() if len(bases) == 1 else "inferred"),
        phase=pl.lit(runs[0].phase, pl.String),
    )
    mostly_idle = pl.col("from_idle_ns") / pl.col("effect_ns") > 0.5
    mostly_waiting = pl.col("from_work_ns") / pl.col("effect_ns") < 0.5
    slower = runs[split:] if change.sum() > 0 else runs[:split]
    one_stall = sum(run.count for run in slower) == 1 and slower[0].longest_gap_ns > abs(change.sum()) / 2
    by_host, other_speed = _host_explains(runs, split)
    return withheld(
        table,
        (pl.col("ratio").is_null(), "a side has no complete timeline"),
        (
            MOVED & mostly_waiting & pl.lit(bool(one_stall)),
            "most of the change is a single gap, which may be a stall",
        ),
        (mostly_idle & pl.lit(doubt is not None) & (pl.col("verdict") != "same"), doubt or ""),
        (mostly_idle & by_host & (pl.col("verdict") != "same"), other_speed),
    )
