"""Selects some of the GPU work, with the calls, ranges and counters that belong to it."""

from __future__ import annotations

import numbers
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl

from gpuprof_nb.analysis import attribution, trees
from gpuprof_nb.analysis.per_rank import each_rank
from gpuprof_nb.analysis.timeline.steps import all_steps, steps_of
from gpuprof_nb.analysis.timeline.work import UNBROKEN, has_holes, uncovered, work_of
from gpuprof_nb.model.arrays import NEVER, Flags, Ints, groups, ints, map_names, running_sum
from gpuprof_nb.model.combine import extent
from gpuprof_nb.model.errors import TraceError
from gpuprof_nb.model.health import Health, Note
from gpuprof_nb.model.source import Pause
from gpuprof_nb.model.table_set import TableSet
from gpuprof_nb.model.tables import ID_COLUMNS, SCHEMAS, TABLES, WORK_TABLES
from gpuprof_nb.model.units import format_ns

Text = str | re.Pattern[str]
Tables = TypeVar("Tables", bound=TableSet)
_PHASES = ("steady", "warm_up")
_NOTABLE_SHARE = 0.05


@dataclass(frozen=True)
class Conditions:
    name: list[Text] | None = None
    range: list[Text] | None = None
    time: list[int | None] | None = None
    step: list[int] | str | None = None
    marker: Text | None = None
    device: list[int] | None = None
    rank: list[int] | None = None
    selection: dict[str, pl.Series] | None = None
    """The ids of the work to keep, for "kernels" and for "copies"."""

    def stated(self) -> dict[str, Any]:
        """The conditions that were given, as JSON values."""
        given = {key: value for key, value in vars(self).items() if value is not None}
        for key in {"name", "range"} & set(given):
            given[key] = [text if isinstance(text, str) else text.pattern for text in given[key]]
        if self.selection is not None:
            given["selection"] = "made in the view"
        if isinstance(self.marker, re.Pattern):
            given["marker"] = self.marker.pattern
        return {k: v[0] if isinstance(v, list) and len(v) == 1 else v for k, v in given.items()}


def filter_trace(trace: Tables, **given: Any) -> Tables:
    conditions = _checked(trace, {key: value for key, value in given.items() if value is not None})
    if not (stated := conditions.stated()):
        return trace
    earlier = trace.source.details.get("filter")
    earlier = earlier if isinstance(earlier, dict) else {"source": earlier} if earlier else {}
    stated |= {f"earlier {key}" if key in stated else key: value for key, value in earlier.items()}
    if conditions.range is not None:
        stated.pop(UNBROKEN, None)
        if (since := _unbroken_since(trace, conditions)) is not None:
            stated[UNBROKEN] = since
    window = trace.source.window_ns if not set(stated) - {"device", "rank"} else None
    source = replace(trace.source, window_ns=window, details={**trace.source.details, "filter": stated})
    source = replace(source, pauses_ns=source.pauses_ns + _resumptions(trace, conditions))
    if not trace.parts:
        return trace.of(_cut(trace, conditions).replace(source))
    parts = [
        _cut(part, conditions).replace(replace(source, paths=part.source.paths))
        for part in each_rank(trace)
        if _has_rank(part, conditions.rank)
    ]
    tables = {name: pl.concat(part.scan(name) for part in parts) for name in SCHEMAS} if parts else {}
    if parts:
        tables["devices"] = tables["devices"].unique("device").sort("device")
    counts = (sum(part.health.recorded or 0 for part in parts), sum(part.health.untimed for part in parts))
    added = [note for part in parts for note in part.health.notes if note.kind == "interleaved"]
    return type(trace)(tables, source, _recounted(trace.health, *counts).with_notes(*added[:1]), parts)


def _resumptions(trace: TableSet, conditions: Conditions) -> tuple[Pause, ...]:
    """An empty pause at the start of each step that follows a removed one, so that it keeps that start."""
    if (step := conditions.step) is None:
        return ()
    kept = pl.col("warm_up") == (step == "warm_up") if isinstance(step, str) else pl.col("step").is_in(step)
    steps = all_steps(trace, conditions.marker).filter(kept & ~kept.shift().over("rank", "pid"))
    return tuple(
        (rank, at, at) for rank, at in steps.select("rank", "start_ns").drop_nulls("start_ns").rows()
    )


def _unbroken_since(trace: TableSet, conditions: Conditions) -> int | None:
    """From when each GPU ran only work that is kept. None if other work comes between, as between forward passes."""
    if has_holes(trace):
        return None
    since = []
    for part in each_rank(trace) if trace.parts else [trace]:
        kept = _chosen(part, conditions)
        for gpu in work_of(part).gpus:
            if len(own := np.flatnonzero(kept[gpu.rows])):
                if own[-1] - own[0] >= len(own):
                    return None
                since.append(int(min(gpu.covered_until[own[0] - 1], gpu.start[own[0]])) if own[0] else 0)
    return min(since, default=None)


def _checked(trace: TableSet, given: dict[str, Any]) -> Conditions:
    values: dict[str, Any] = {}
    for key, value in given.items():
        if key in ("name", "range"):
            values[key] = _listed(key, value, (str, re.Pattern), "text or a compiled pattern")
        elif key == "selection":
            values[key] = value
        elif key == "time":
            values[key] = _window(value)
        elif key == "step":
            values[key] = _steps(trace, value, given.get("marker"))
        elif key == "marker":
            if "step" not in given:
                raise TraceError("marker= says which ranges are steps, so it needs step= as well.")
            values[key] = value
        else:
            values[key] = [int(one) for one in _listed(key, value, numbers.Integral, "a number")]
    return Conditions(**values)


def _listed(key: str, value: Any, kinds: Any, expected: str) -> list[Any]:
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not all(isinstance(one, kinds) for one in values):
        raise TraceError(f"{key}= takes {expected}, or a list of them, not {value!r}.")
    return values


def _window(value: Any) -> list[int | None]:
    try:
        start, end = (value.start, value.stop) if isinstance(value, slice) else value
        window = [None if edge is None else min(max(int(+edge), NEVER), -NEVER) for edge in (start, end)]
    except (TypeError, ValueError, OverflowError):
        raise TraceError(
            f"time= takes (start_ns, end_ns), either of which may be None, not {value!r}."
        ) from None
    if window[0] is not None and window[1] is not None and window[0] > window[1]:
        raise TraceError(f"time={value!r} ends before it starts.")
    return window


def _steps(trace: TableSet, value: Any, marker: Text | None) -> list[int] | str:
    found = all_steps(trace, marker)
    if found.is_empty():
        raise TraceError(
            "This trace has no step markers, and no steps can be inferred from its kernels. "
            "Name the range around a step with marker=, or cut it by time or range."
        )
    known = found["step"].unique().sort().to_list()
    if isinstance(value, str) and value in _PHASES:
        return value
    if isinstance(value, slice) and _is_forward(value):
        low, high = (
            edge if edge is None or edge >= 0 else edge + known[-1] + 1 for edge in (value.start, value.stop)
        )
        return [n for n in known if (low is None or n >= low) and (high is None or n < high)][:: value.step]
    wanted = _listed("step", value, numbers.Integral, 'a number, a slice, "steady" or "warm_up"')
    chosen = {known[step] if -len(known) <= step < 0 else int(step) for step in wanted}
    if absent := chosen - set(known):
        raise TraceError(f"There is no step {min(absent)}. The steps run from {known[0]} to {known[-1]}.")
    return sorted(chosen)


def _is_forward(steps: slice) -> bool:
    whole = all(isinstance(n, numbers.Integral | None) for n in (steps.start, steps.stop, steps.step))
    return whole and (steps.step is None or steps.step > 0)


def _has_rank(part: TableSet, ranks: list[int] | None) -> bool:
    return ranks is None or extent(part).rank in ranks


def _matcher(texts: list[Text], whole: bool) -> Callable[[str], bool]:
    return lambda name: any(
        (text == name if whole else text in name) if isinstance(text, str) else text.search(name)
        for text in texts
    )


def _named(frame: pl.DataFrame, columns: Iterable[str], texts: list[Text], whole: bool = False) -> Flags:
    return np.asarray(
        np.any([map_names(frame[column], _matcher(texts, whole)) for column in columns], axis=0)
    )


def _chosen(trace: TableSet, conditions: Conditions) -> Flags:
    """Which rows of `Work` meet every condition."""
    work = work_of(trace)
    kept = np.ones(len(work), dtype=bool)
    if conditions.name is not None:
        names = trace.scan("kernels").select("name", "short_name", "raw_name").collect()
        kept &= np.append(_named(names, names.columns, conditions.name), np.zeros(work.copies.height, bool))
    if conditions.range is not None:
        wanted = _named(attribution.ranges_of(trace), ["name"], conditions.range, whole=True)
        inner = attribution.innermost_of_work(trace)
        kept &= attribution.nearest_ancestor(trace, inner, wanted) >= 0
    if conditions.time is not None:
        if len(work) and (work.start == NEVER).all():
            raise TraceError("This trace has no timestamps, so it cannot be cut by time.")
        low, high = conditions.time
        kept &= work.start >= max(NEVER + 1, NEVER if low is None else low)
        kept &= work.start < (-NEVER if high is None else high)
    if conditions.step is not None:
        inside = np.zeros(len(work), dtype=bool)
        for steps in steps_of(trace, conditions.marker):
            if isinstance(conditions.step, str):
                inside[steps.rows] = (steps.warm_up == (conditions.step == "warm_up"))[steps.index]
                inside[steps.set_up] = conditions.step == "warm_up"
            else:
                inside[steps.rows] = np.isin(steps.number, conditions.step)[steps.index]
        kept &= inside
    if conditions.selection is not None:
        listed = (
            pl.col(ID_COLUMNS[table]).is_in(ids.implode()) for table, ids in conditions.selection.items()
        )
        kept &= (
            attribution.work_ids(trace)
            .select(pl.any_horizontal(listed).fill_null(False))
            .to_series()
            .to_numpy()
        )
    for key in ("device", "rank"):
        if (values := getattr(conditions, key)) is not None:
            kept &= np.isin(ints(work.frame[key], NEVER), values)
    return kept


def _among_kept(
    trace: TableSet, events: pl.DataFrame, kept: Flags, or_next: bool = False
) -> tuple[Flags, Flags]:
    """Two flags for each host event.

    The first: the preceding launch (or with `or_next` the following one) and all launches during the event are
    kept. The second: any launch during the event is kept.
    """
    work = work_of(trace)
    follows, holds = np.zeros(events.height, dtype=bool), np.zeros(events.height, dtype=bool)
    start, end = ints(events["start_ns"], NEVER), ints(events["end_ns"], NEVER)
    for process, rows in groups(events, attribution.PROCESS).items():
        if (own := work.processes.get(process)) is None:
            continue
        # Work that was launched before the recording began says nothing about what the host did.
        if (launched := work.call[own] >= 0).any():
            own = own[launched]
        own = own[np.argsort(work.issued[own], kind="stable")]
        first = np.searchsorted(work.issued[own], start[rows])
        last = np.maximum(np.searchsorted(work.issued[own], end[rows]), first)
        count = running_sum(kept[own].astype(np.int64))
        within = count[last] - count[first]
        beside = kept[own][np.maximum(first - 1, 0)] | (or_next & kept[own][np.minimum(last, len(own) - 1)])
        follows[rows] = beside & (within == last - first)
        holds[rows] = within > 0
    return follows, holds


def _kept_calls(trace: TableSet, kept: Flags) -> Flags:
    work, calls = work_of(trace), attribution.calls_of(trace)
    chosen, _ = _among_kept(trace, calls, kept)
    ids, launched = ints(calls["correlation_id"], NEVER), work.call >= 0
    for process, rows in groups(calls, attribution.PROCESS).items():
        own = work.processes.get(process, rows[:0])
        own = own[launched[own]]
        launches = rows[np.isin(ids[rows], ids[work.call[own]])]
        chosen[launches] = np.isin(ids[launches], ids[work.call[own[kept[own]]]])
    return chosen


def _kept_ranges(trace: TableSet, kept: Flags, host_too: bool) -> Flags:
    ranges = attribution.ranges_of(trace)
    follows, holds = _among_kept(trace, ranges, kept)
    chosen: Flags = holds | (follows & host_too & ranges["start_ns"].is_not_null().to_numpy())
    stated = attribution.innermost_of_work(trace)[kept]
    return trees.with_ancestors(attribution.parent_rows(trace), np.append(stated, np.flatnonzero(chosen)))


def _has_id(column: str, ids: Ints) -> pl.Expr:
    """Consecutive ids become a range test, which keeps the query plan of a filtered store small."""
    if len(ids) and int(ids.max()) - int(ids.min()) == len(ids) - 1:
        return pl.col(column).is_between(int(ids.min()), int(ids.max()))
    return pl.col(column).is_in(pl.Series(ids, dtype=pl.Int64).implode())


def _cut(trace: TableSet, conditions: Conditions) -> TableSet:
    work, kept = work_of(trace), _chosen(trace, conditions)
    tables = {name: trace.scan(name) for name in SCHEMAS}
    if any(value is not None for key, value in vars(conditions).items() if key != "rank"):
        tables |= _belonging(trace, kept, conditions)
    for name, schema in SCHEMAS.items():
        for key in {"device", "rank"} & set(schema):
            if (values := getattr(conditions, key)) is not None:
                tables[name] = tables[name].filter(pl.col(key).is_in(values))
    if conditions.rank is not None:
        used = (
            pl.concat(tables[name].select("device") for name in (*WORK_TABLES, "totals")).unique().collect()
        )
        for name in ("devices", "peaks"):
            tables[name] = tables[name].filter(_has_id("device", ints(used["device"])))
    if not len(work):
        return TableSet(tables, trace.source, trace.health)
    untimed = int((kept & work.frame["duration_ns"].is_null().to_numpy()).sum())
    health = _recounted(trace.health, int(kept.sum()), untimed)
    if not (conditions.name or conditions.range or conditions.selection):  # these are known to leave holes
        health = health.with_notes(*_interleaved(trace, kept))
    return TableSet(tables, trace.source, health)


def _interleaved(trace: TableSet, kept: Flags) -> list[Note]:
    """A warning if other work ran in the gaps of the kept work, as when a step's inputs load during the one before."""
    for gpu in work_of(trace).gpus:
        if (own := kept[gpu.rows]).any():
            start, end = gpu.start[own], gpu.end[own]
            before, until = gpu.busy_until(np.array([start[0], end.max()]))
            others = int(until - before - uncovered(start, end).sum())
            if others > _NOTABLE_SHARE * (end.max() - start[0]):
                message = (
                    f"Work that the filter left out ran for {format_ns(others)} between the kept work. "
                    "That time counts as idle here, so take idle times and findings from the whole trace."
                )
                return [Note("interleaved", message)]
    return []


def _belonging(trace: TableSet, kept: Flags, conditions: Conditions) -> dict[str, pl.LazyFrame]:
    work = work_of(trace)
    masks = {
        "kernels": kept[: work.kernels.height],
        "copies": kept[work.kernels.height :],
        "api_calls": _kept_calls(trace, kept),
        "ranges": _kept_ranges(
            trace, kept, host_too=conditions.name is None and conditions.selection is None
        ),
    }
    ids = {
        name: ints(trace.scan(name).select(ID_COLUMNS[name]).collect().to_series())[mask]
        for name, mask in masks.items()
    }
    tables = {name: trace.scan(name).filter(_has_id(ID_COLUMNS[name], ids[name])) for name in ids}
    for name, spec in TABLES.items():
        for column, target in spec.references.items():
            if target in ids:
                table, alive = tables.get(name, trace.scan(name)), _has_id(column, ids[target])
                owned = column == spec.owner
                tables[name] = (
                    table.filter(alive) if owned else table.with_columns(pl.when(alive).then(column))
                )
    tables["waits"] = trace.waits.filter(_among_kept(trace, trace.waits, kept, or_next=True)[0]).lazy()
    # Instructions are summed over a kernel's launches, so they stay whole while any launch does.
    if trace.height("kernels"):
        tables["instructions"] = trace.scan("instructions").join(tables["kernels"], on="name", how="semi")
    tables["totals"] = _kept_totals(trace, conditions).lazy()
    if conditions.time is not None or conditions.step is not None or conditions.range is not None:
        timed = kept & (work.start != NEVER)
        first, last = int(work.start[timed].min(initial=-NEVER)), int(work.end[timed].max(initial=NEVER))
        reaches = pl.coalesce("end_ns", "start_ns") >= first
        tables["samples"] = trace.scan("samples").filter(reaches, pl.col("start_ns") <= last)
    return tables


def _kept_totals(trace: TableSet, conditions: Conditions) -> pl.DataFrame:
    totals = trace.totals
    if conditions.time is not None or conditions.step is not None:
        if totals.height and not trace.height("kernels"):
            raise TraceError("This trace has only totals for each kernel, so it cannot be cut by time.")
        return totals.clear()
    if conditions.name is not None:
        totals = totals.filter(_named(totals, ("name", "short_name", "raw_name"), conditions.name))
    if conditions.range is not None:
        matches = _matcher(conditions.range, whole=True)
        totals = totals.filter(
            map_names(totals["scope"], lambda path: any(map(matches, [path, *path.split("/")]))) > 0
        )
    return totals


def _recounted(health: Health, recorded: int, untimed: int) -> Health:
    """Updates the counts. Dropped work might have met the conditions, so its count is kept."""
    if health.recorded is None:
        return health
    launched = None if health.launched is None else recorded + (health.dropped or 0)
    return replace(health, launched=launched, recorded=recorded, untimed=untimed)
