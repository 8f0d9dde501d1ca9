"""The step time of a series of runs, and the runs at which it changed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from gpuprof_nb.analysis.compare import change_points, steady_steps, step_time, wording
from gpuprof_nb.analysis.compare.result import ComparisonResult
from gpuprof_nb.analysis.compare.runs import Runs, complete
from gpuprof_nb.analysis.compare.steady_steps import RunSteps, Timeline
from gpuprof_nb.analysis.compare.verdicts import SMALLEST_CHANGE
from gpuprof_nb.analysis.timeline.step_markers import Marker
from gpuprof_nb.model.errors import TraceError
from gpuprof_nb.model.names import short_name
from gpuprof_nb.model.table_set import TableSet
from gpuprof_nb.model.tables import INT, REAL, TEXT
from gpuprof_nb.model.units import counted, format_change, format_ns, signed

SCHEMA = pl.Schema({
    "run": TEXT, "step_ns": REAL, **{f"{part}_ns": REAL for part in step_time.PARTS}, "level_ns": REAL,
    "change": TEXT, "ratio": REAL, "low": REAL, "high": REAL, "cause": TEXT, "steps": INT, "repeats": INT,
})  # fmt: skip
_COMMIT = re.compile(
    r"\D*?\b(?=\d*[a-f])[0-9a-f]{7,40}\b|\D*$"
)  # a hash comes before any number, or there is none
_NEIGHBOURS = 3  # on each side of a change, to find its cause


@dataclass(frozen=True)
class Entry:
    """One place in the series. Its traces are read again when they are needed, so that few are in memory."""

    name: str
    read: Callable[[], tuple[TableSet, ...]]


@dataclass(frozen=True)
class _Point:
    entry: Entry
    timelines: list[Timeline]
    began_ns: int | None
    setting: str
    """The GPU and the tool."""
    synthetic: bool


class TrendResult:
    """The public subclass in api/trend.py documents the fields, and adds ways to display them."""

    def __init__(self, entries: Sequence[Entry], order: str, marker: Marker | None) -> None:
        self._marker, self._left_out = marker, list[str]()
        points = [point for entry in entries if (point := self._point(entry))]
        if len(points) < 2:
            found = f"A trend needs two or more runs with a timeline, but there {'is 1' if points else 'are none'}."
            raise TraceError(" ".join([found, *self._left_out[:3]]))
        self._points, self.order = _ordered(points, order)
        timelines = [timeline for point in self._points for timeline in point.timelines]
        chosen = iter(steady_steps.compared(timelines, steady_steps.are_alike(timelines)))
        self._steps = [[next(chosen) for _ in point.timelines] for point in self._points]
        self.synthetic = any(point.synthetic for point in points)
        self.caveats = (*self._left_out, *self._caveats())
        self.runs, self.sentences = self._judged()

    def _point(self, entry: Entry) -> _Point | None:
        try:
            traces = complete(entry.read())
            timelines = [steady_steps.timeline_of(trace, self._marker) for trace in traces]
        except TraceError as error:
            self._left_out.append(f"{entry.name} is left out: {str(error).splitlines()[0]}")
            return None
        timed = (len(step_time.parts_of(run)) for own in timelines for run in (own.steps, own.span))
        if traces[0].health.cut_short or not all(timed):
            self._left_out.append(f"{entry.name} is left out: it has no complete timeline.")
            return None
        first = traces[0]
        began = first.scan("kernels").select(pl.min("start_ns")).collect().item()
        gpus = ", ".join(first.devices["name"].drop_nulls().unique().sort()) or "an unknown GPU"
        return _Point(
            entry, timelines, began if first.source.clock == "epoch" else None,
            f"{first.source.format} on {gpus}", first.source.synthetic,
        )  # fmt: skip

    def _caveats(self) -> Iterator[str]:
        for earlier, later in pairwise(self._points):
            if earlier.setting != later.setting:
                yield f"{later.entry.name} was recorded by {later.setting}, and the run before it by {earlier.setting}."
        if self._steps[0][0].basis == "span" and any(
            timeline.steps.basis != "span" for point in self._points for timeline in point.timelines
        ):
            yield "The steps of these runs are not alike, so whole runs are compared. Mark each step with a range."

    def _of(self, indices: Sequence[int]) -> list[RunSteps]:
        return [run for at in indices for run in self._steps[at]]

    def _judged(self) -> tuple[pl.DataFrame, tuple[str, ...]]:
        parts = [list(map(step_time.parts_of, own)) for own in self._steps]
        rows: list[dict[str, Any]] = []
        for point, own, steps in zip(self._points, parts, self._steps, strict=True):
            mean = np.mean([run.mean(axis=0) for run in own], axis=0)
            rows.append({
                "run": point.entry.name, "step_ns": mean.sum(), "change": "outlier",
                **{f"{part}_ns": ns for part, ns in zip(step_time.PARTS, mean, strict=True)},
                "steps": sum(run.count for run in steps), "repeats": len(steps),
            })  # fmt: skip
        levels, said = change_points.levels(parts, step_time.idle_noise(self._of(range(len(parts))))), []
        for level in levels:
            mean = np.mean([run.sum(axis=1).mean() for at in level for run in parts[at]])
            for at in level:
                rows[at] |= {"level_ns": mean, "change": None}
        subject = wording.step_subject(vars(self._steps[0][0]))
        for earlier, later in pairwise(levels):
            before = self._of(earlier)
            change = step_time.step_time([*before, *self._of(later)], len(before)).row(0, named=True)
            row, verdict = rows[later[0]], "slower" if change["ratio"] > 1 else "faster"
            row |= {name: change[name] for name in ("ratio", "low", "high")}
            row |= {"change": verdict, "cause": self._cause(change, earlier, later)}
            alone = " Only this run shows it so far." if len(self._of(later)) == 1 else ""
            said.append(
                f"{subject} got {verdict} at {row['run']}, from {format_ns(change['before_ns'])} to "
                f"{format_ns(change['after_ns'])} ({format_change(change['ratio'])}, 95% interval "
                f"{wording.interval(change)}): {row['cause']}.{alone}"
            )
        if not said:
            said = [
                f"{subject} takes {format_ns(rows[0]['level_ns'])}, and no change stands out from the noise."
            ]
        said += self._changes_of_work(change_points.work_levels(parts), rows)
        said.append(f"There are {counted(len(rows), 'run')}, in {_ORDERS[self.order]}.")
        return pl.DataFrame(rows, SCHEMA), tuple(said)

    def _changes_of_work(self, levels: list[list[int]], rows: list[dict[str, Any]]) -> Iterator[str]:
        """Those that the step does not show, because idle time absorbs them or varies too much."""
        for sides in pairwise(levels):
            row = rows[sides[1][0]]
            old, new = (fmean(rows[at]["work_ns"] for at in side) for side in sides)
            if not row.get("ratio") and old and abs(new - old) >= SMALLEST_CHANGE * row["step_ns"]:
                yield (
                    f"GPU work {'rose' if new > old else 'fell'} at {row['run']}, from {format_ns(old)} to "
                    f"{format_ns(new)} ({format_change(new / old)}), with no certain change of the whole time there."
                )

    def _cause(self, change: dict[str, Any], earlier: list[int], later: list[int]) -> str:
        """The parts of the step that changed, and the kernel that changed most if GPU work is the main part."""
        parts = wording.step_parts(change)
        if change["from_work_ns"] / change["effect_ns"] < 0.25:
            return parts
        before, after = (
            tuple(trace for at in side for trace in self._points[at].entry.read())
            for side in (earlier[-_NEIGHBOURS:], later[:_NEIGHBOURS])
        )
        per = "run" if change["basis"] == "span" else "step"
        runs = Runs(before, after, per, self._marker)
        old, new = runs.copy_ns()
        if (new - old) / change["from_work_ns"] > 0.5:
            return f"{parts}; the largest change is in copies ({signed(new - old)})"
        kernels = ComparisonResult(runs).kernels
        verdicts = ["slower", "added"] if change["ratio"] > 1 else ["faster", "removed"]
        if (moved := kernels.filter(pl.col("verdict").is_in(verdicts))).is_empty():
            return parts
        most = moved.row(0, named=True)
        said = f"{most['verdict']}, {signed(most['effect_ns'])}"
        # A library may swap one kernel for another, and then neither is the cause.
        against = kernels.filter(pl.col("effect_ns") * most["effect_ns"] < 0)["effect_ns"].sum()
        if abs(against) > abs(most["effect_ns"]) / 2:
            said += f", against {signed(float(against))} in other kernels"
        return f"{parts}; the largest change is {short_name(most['name'])} ({said})"

    def __repr__(self) -> str:
        changes = self.runs["ratio"].count()
        return (
            f"<Trend of {self.runs.height} {'synthetic ' * self.synthetic}runs: {counted(changes, 'change')}>"
        )


_ORDERS = {"name": "order of their names", "time": "order of recording", "given": "the order given"}


def _ordered(points: list[_Point], order: str) -> tuple[list[_Point], str]:
    """`points` come in order of their names. With "auto", that order stays unless the names imply none."""
    undated = next((point.entry.name for point in points if point.began_ns is None), None)
    if order == "auto":
        order = "time" if not undated and any(_COMMIT.match(point.entry.name) for point in points) else "name"
    if order == "time" and undated:
        raise TraceError(f"Cannot order the runs by time: {undated} does not record its date.")
    return sorted(points, key=lambda point: point.began_ns or 0) if order == "time" else points, order
