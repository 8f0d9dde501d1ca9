"""Chooses the steps that stand for each run, and decides whether the steps of different runs are alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from gpuprof_nb.analysis.timeline.breakdown import breakdown
from gpuprof_nb.analysis.timeline.step_markers import Marker
from gpuprof_nb.analysis.timeline.steps import SCHEMA, all_steps
from gpuprof_nb.analysis.timeline.work import has_holes
from gpuprof_nb.model.table_set import TableSet
from gpuprof_nb.model.tables import WORK_TABLES
from gpuprof_nb.model.vocabulary import call_kind

_TIMES = ("duration_ns", "busy_ns", "exposed_communication_ns")
_ALIKE = 1.5  # inferred steps whose numbers of kernels differ by more may be a layer and a whole pass
_PARTIAL = 0.2  # a first or last step with this share more or fewer kernels holds set-up, or was cut
_RECURRING, _FEWEST_RECURRING = 0.1, 3  # outliers that are this common are part of the steady state


@dataclass(frozen=True)
class RunSteps:
    """The steps of one run. A run without steps is a single row for its whole span."""

    table: pl.DataFrame
    """One row per process and step, with the columns of `steps()`."""
    count: int
    basis: str
    """"marker", "inferred" or "span"."""
    divisible: bool = True
    """False if the rows cannot be cut out of the trace by their numbers."""
    left_out: int = 0
    """The number of steps that are not in `table`, because they are not steady."""
    phase: str | None = None
    """The phase that was chosen, such as "decode"."""
    longest_gap_ns: int = 0
    """The longest idle time before a piece of work, anywhere in the run."""
    launch: tuple[str, float] | None = None
    """The commonest call that launches a kernel, and its median time, which shows how fast the host was running.

    A graph's launch does not show that, because it takes longer for a larger graph.
    """

    @property
    def kernels(self) -> float:
        """The number of kernels in a typical step."""
        return float(self.table.select(pl.median("kernels").fill_null(0)).item())


@dataclass(frozen=True)
class Timeline:
    """All that a comparison needs to know about the timeline of one run."""

    steps: RunSteps
    span: RunSteps


def timeline_of(trace: TableSet, marker: Marker | None = None) -> Timeline:
    span, found = _span(trace), all_steps(trace, marker)
    stated = trace.source.details.get("filter")
    stated = stated if isinstance(stated, dict) else {}
    count, cut = found["step"].n_unique(), stated.get("step")
    chosen = 1 if isinstance(cut, int) else len(cut) if isinstance(cut, list) else None
    if chosen and marker is None and "marker" not in found["basis"] and chosen != count:
        # A few steps that were cut from a loop are too few to infer it again. A loop inside them may be found.
        table = span.table.with_columns(pl.col(*_TIMES, "kernels") / chosen)
        return Timeline(replace(span, table=table, count=chosen, basis="inferred"), span)
    if not count:
        return Timeline(span, span)
    if has_holes(trace) and cut is None:
        found = found.with_columns(pl.lit(None, pl.Int64).alias(name) for name in _TIMES)
    elif has_holes(trace):
        follows = pl.col("step").diff().over("rank", "pid").fill_null(1) == 1
        whole = follows & pl.lit(not trace.health.dropped and not {"name", "range"} & set(stated))
        found = found.with_columns(pl.when(whole).then(pl.col(_TIMES)))
    lead = found.select(pl.lit(trace.kernels["start_ns"].min(), pl.Int64) - pl.min("start_ns")).item()
    gap_ns = max(span.longest_gap_ns, lead or 0)
    return Timeline(
        RunSteps(found, count, found["basis"][0], longest_gap_ns=gap_ns, launch=span.launch), span
    )


def _span(trace: TableSet) -> RunSteps:
    """The time from the first work to the last, on the GPU where that is longest."""
    gpus = breakdown(trace).drop_nulls("span_ns").sort("span_ns").rename({"span_ns": "duration_ns"})
    row: dict[str, Any] = (
        {} if gpus.is_empty() or has_holes(trace) else gpus.select(_TIMES).row(-1, named=True)
    )
    processes = trace.scan("kernels").select("rank", "pid").unique().collect().height
    row |= {
        "step": 0,
        "kernels": trace.height("kernels") // max(processes, 1),
        "warm_up": False,
        "outlier": False,
    }
    work = pl.concat(
        trace.scan(table).select("rank", "device", "start_ns", "end_ns") for table in WORK_TABLES
    )
    gap = (pl.col("start_ns") - pl.col("end_ns").cum_max().shift()).over("rank", "device")
    longest = work.sort("start_ns").select(gap.max().fill_null(0)).collect().item()
    return RunSteps(
        pl.DataFrame([row], SCHEMA),
        1,
        "span",
        divisible=False,
        longest_gap_ns=longest,
        launch=_usual_launch(trace),
    )


def _usual_launch(trace: TableSet) -> tuple[str, float] | None:
    calls = trace.scan("api_calls").filter(pl.col("duration_ns") > 0).group_by("name")
    usual = calls.agg(pl.median("duration_ns"), pl.len()).sort("len", "name", descending=True).collect()
    launches = ((name, ns) for name, ns, _ in usual.rows() if call_kind(name or "") == "kernel")
    return next(launches, None)


def are_alike(timelines: Sequence[Timeline]) -> bool:
    """Whether a step means the same in all runs. Markers say so, but an inferred loop can be any loop."""
    runs = [timeline.steps for timeline in timelines]
    if all(run.basis == "marker" for run in runs):
        return True
    sizes, whole = [run.kernels for run in runs], [timeline.span.kernels for timeline in timelines]
    covered = all(2 * run.kernels * run.count >= total for run, total in zip(runs, whole, strict=True))
    if not covered or min(sizes) < 2 or all(run.basis == "span" for run in runs):
        return False
    if len({run.count for run in runs}) == 1:
        return True
    return max(sizes) / min(sizes) < min(_ALIKE, max(whole) / min(whole))


def compared(timelines: Sequence[Timeline], by_steps: bool) -> list[RunSteps]:
    """What stands for each run in the comparison of step time: its steady steps, or else its span."""
    if not by_steps:
        return [timeline.span for timeline in timelines]
    phase = _shared_phase([timeline.steps for timeline in timelines])
    return [_steady(timeline.steps, phase) for timeline in timelines]


def _shared_phase(runs: Sequence[RunSteps]) -> str | None:
    """The commonest phase that all runs have, such as "decode". Steps of different phases are not averaged."""
    phases = pl.concat(run.table.select("phase") for run in runs)["phase"].drop_nulls()
    common = phases.value_counts().sort("count", "phase", descending=[True, False])["phase"]
    return next((phase for phase in common if all(phase in run.table["phase"] for run in runs)), None)


def _steady(run: RunSteps, phase: str | None) -> RunSteps:
    """`run` without other phases, warm-up, partial steps at its ends and rare outliers, if any steps remain."""
    if not run.divisible:
        return run
    step, kernels = pl.col("step"), pl.col("kernels")
    usual = kernels.median().over("rank", "pid")
    partial = ((step == step.min()) | (step == step.max())) & ((kernels - usual).abs() > _PARTIAL * usual)
    outliers = step.filter("outlier").n_unique()
    recurring = (outliers >= _FEWEST_RECURRING) & (outliers > _RECURRING * step.n_unique())
    table = run.table
    for unsteady in (
        pl.col("phase").ne_missing(phase) & pl.lit(phase is not None),
        pl.len().over("step") < pl.struct("rank", "pid").n_unique(),
        pl.col("warm_up"),
        partial & (step.n_unique() > 2),
        pl.col("outlier") & ~recurring,
    ):
        rest = table.filter(~step.is_in(table.filter(unsteady)["step"].to_list()))
        table = rest if rest.height else table
    count = table["step"].n_unique()
    return replace(run, table=table, count=count, left_out=run.count - count, phase=phase)
