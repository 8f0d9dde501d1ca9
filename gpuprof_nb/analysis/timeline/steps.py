"""The steps of a trace, with their times and batches."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from gpuprof_nb.analysis import attribution, missing_ops
from gpuprof_nb.analysis.per_rank import concat_ranks
from gpuprof_nb.analysis.timeline.pauses import Pauses
from gpuprof_nb.analysis.timeline.step_inference import inferred_steps
from gpuprof_nb.analysis.timeline.step_markers import Division, Marker, marked_steps, served_steps
from gpuprof_nb.analysis.timeline.work import COMMUNICATION, COMPUTE, UNBROKEN, Work, uncovered, work_of
from gpuprof_nb.model import categories
from gpuprof_nb.model.arrays import (
    NEVER,
    Flags,
    Ints,
    groups,
    name_matches,
    nullable,
    robust_deviation,
    sum_by_label,
)
from gpuprof_nb.model.errors import TraceError
from gpuprof_nb.model.table_set import TableSet
from gpuprof_nb.model.tables import INT, TEXT, WORK_TABLES
from gpuprof_nb.model.vocabulary import Batch, served_batch, step_marker

if TYPE_CHECKING:
    from distributed import Client

WARM_UP_RATIO = 1.5
OUTLIER_RATIO = 1.25
_OUTLIER_DEVIATIONS = 5
_TIMES = ("start_ns", "end_ns", "duration_ns", "busy_ns", "compute_ns", "exposed_communication_ns")
_BATCH = pl.Schema({"phase": TEXT, "batch_size": INT, "tokens": INT})
SCHEMA = pl.Schema({
    "rank": INT, "pid": INT, "step": INT, "name": TEXT, "kernels": INT, **dict.fromkeys(_TIMES, INT),
    "warm_up": pl.Boolean(), "outlier": pl.Boolean(), "basis": TEXT, **_BATCH,
})  # fmt: skip


@dataclass
class Steps:
    """The steps of one process.

    `rows` are rows of `Work`, and `index` is the step of each. The other arrays have one item per step.
    """

    process: tuple[Any, ...]
    rows: Ints
    index: Ints
    number: Ints
    marker: Ints
    """Rows of `ranges`, or -1."""
    start: Ints
    end: Ints
    warm_up: Flags
    outlier: Flags
    batches: pl.DataFrame
    """The columns of `Batch`."""
    set_up: Ints
    """The rows of `Work` that were launched before the first inferred step."""


def steps_of(trace: TableSet, marker: Marker | None = None) -> list[Steps]:
    """The steps of each process that has any. With `marker`, they are the ranges of that name."""

    def compute() -> list[Steps]:
        work, found = work_of(trace), []
        early = np.concatenate([missing_ops.launched_before_recording(trace, table) for table in WORK_TABLES])
        for process, everything in work.processes.items():
            own = attribution.in_process(attribution.ranges_of(trace), process)
            rows = everything[~early[everything]]
            division = marked_steps(trace, rows, own, marker)
            if division is None and marker is None:
                division = inferred_steps(trace, rows, own)
            if division is not None:
                free_at = int(work.end[everything[early[everything]]].max(initial=_filtered_from(trace)))
                batches = _batches(trace, rows, own, division)
                found.append(_timed_steps(trace, process, rows, division, batches, free_at))
        return found

    return trace.cached(f"steps of processes {marker!r}", compute)


def _filtered_from(trace: TableSet) -> int:
    """The start of the window that a filter cut the trace to, or NEVER."""
    stated = trace.source.details.get("filter")
    starts = [stated.get("time", [None])[0], stated.get(UNBROKEN)] if isinstance(stated, dict) else []
    return max((start for start in starts if isinstance(start, int)), default=NEVER)


def marker_rows(trace: TableSet) -> Ints:
    """The rows of `ranges` that lie around steps."""
    marks = name_matches(attribution.ranges_of(trace)["name"], step_marker)
    if not marks.any():  # saves searching the kernels for a loop
        return np.empty(0, dtype=np.int64)
    rows = np.concatenate([np.empty(0, dtype=np.int64), *(steps.marker for steps in steps_of(trace))])
    marked: Ints = rows[(rows >= 0) & marks[rows]]
    return marked


def step_numbers(trace: TableSet, marker: Marker | None = None) -> Ints:
    """The step of each row of `Work`, or -1."""
    numbers = np.full(len(work_of(trace)), -1)
    for steps in steps_of(trace, marker):
        numbers[steps.rows] = steps.number[steps.index]
    return numbers


def step_column(column: str, trace: TableSet, table: str) -> pl.Series:
    """The "step" or "phase" of each row of `table`, which is "kernels" or "copies"."""
    if column == "step":
        values = nullable(step_numbers(trace))
    else:
        places, phases = np.full(len(work_of(trace)), -1), pl.Series(dtype=TEXT)
        for steps in steps_of(trace):
            places[steps.rows] = steps.index + len(phases)
            phases = pl.concat([phases, steps.batches["phase"]])
        values = phases.cast(pl.Categorical).gather(nullable(places))
    count = trace.height("kernels")
    return values[:count] if table == "kernels" else values[count:]


def _batches(trace: TableSet, rows: Ints, own: Flags, steps: Division) -> pl.DataFrame:
    """The batch of each step, from a server's marker within it, or else from the tokens that it looked up."""
    ranges, count = attribution.ranges_of(trace), len(steps.number)
    if served := served_steps(trace, rows, own & attribution.is_kind(trace, "user", "op")):
        inside = (steps.index >= 0) & (served.index >= 0)
        held = served.marker[served.index[inside]]
        texts = ranges["name"].gather(nullable(_only_value(steps.index[inside], held, count)))
        found = {text: served_batch(text) for text in texts.unique().drop_nulls()}
    else:
        texts = _looked_up(trace, rows, steps)
        found = _generated_batches(texts)
    places = texts.cast(TEXT).replace_strict(list(found), range(len(found)), default=None, return_dtype=INT)
    return pl.DataFrame(list(found.values()), schema=_BATCH, orient="row").select(pl.all().gather(places))


def _only_value(step: Ints, values: Ints, count: int) -> Ints:
    """For each step, the one value that all its items have, or -1."""
    low, high = np.full(count, -NEVER), np.full(count, -1)
    np.minimum.at(low, step, values)
    np.maximum.at(high, step, values)
    return np.where(low == high, high, -1)


def _looked_up(trace: TableSet, rows: Ints, steps: Division) -> pl.Series:
    """For each step, the shapes of its first embedding op."""
    first = np.full(len(steps.number), -1)
    if (embeds := name_matches(attribution.ranges_of(trace)["name"], "aten::embedding".__eq__)).any():
        ops = attribution.nearest_ancestor(trace, attribution.innermost_of_work(trace)[rows], embeds)
        at = np.flatnonzero((ops >= 0) & (steps.index >= 0))
        at = at[np.argsort(work_of(trace).issued[rows[at]], kind="stable")]
        step, place = np.unique(steps.index[at], return_index=True)
        first[step] = ops[at[place]]
    return attribution.columns_of(trace, "ranges", ["shapes"]).to_series().gather(nullable(first))


def _generated_batches(shapes: pl.Series) -> dict[str, Batch | None]:
    """Generating text shows as steps that look up one token per sequence, after a step that looked up more."""
    sizes = {}
    for text in shapes.unique().drop_nulls():
        match json.loads(text):
            case [_, [int(sequences), int(length)], *_]:
                sizes[text] = sequences, length
    lengths = {length for _, length in sizes.values()}
    if 1 not in lengths or len(lengths) < 2:
        return {}
    return {
        text: Batch("decode" if length == 1 else "prefill", sequences, sequences * length)
        for text, (sequences, length) in sizes.items()
    }


def _timed_steps(
    trace: TableSet,
    process: tuple[Any, ...],
    rows: Ints,
    steps: Division,
    batches: pl.DataFrame,
    free_at: int,
) -> Steps:
    """A step lasts from the end of the previous step to the end of its own work, including the wait for it."""
    work, count, inside = work_of(trace), len(steps.number), steps.index >= 0
    is_early = (work.issued[rows] < work.issued[rows[inside]].min()) & (steps.marker[0] < 0)
    set_up, rows, index = rows[is_early], rows[inside], steps.index[inside]
    timed = (work.start[rows] != NEVER) & (work.end[rows] != NEVER) & (not trace.source.serialized)
    first, end = np.full(count, -NEVER), np.full(count, NEVER)
    np.minimum.at(first, index[timed], work.start[rows[timed]])
    np.maximum.at(end, index[timed], work.end[rows[timed]])
    before = np.maximum.accumulate(np.append(free_at, end[:-1]))
    # Work that runs ahead, such as a prefetch, must not make steps overlap: each would seem to take two.
    start = np.maximum(before, np.minimum(steps.opened, first))
    start = np.where(end == NEVER, NEVER, np.where((start == NEVER) | (start >= end), first, start))
    if pauses := Pauses.of(trace.source, process[0]):
        start = np.where(end == NEVER, NEVER, np.maximum(start, pauses.resumed_before(end - 1)))
    slow, outlier = np.zeros(count, dtype=bool), np.zeros(count, dtype=bool)
    # A prefill takes longer than a decode step, and longer with more tokens, without being warm-up.
    size = pl.col("tokens").fill_null(-1 - pl.int_range(pl.len()))  # a prefill of unknown size has no peers
    alike = batches.select(pl.col("phase").rank("dense"), pl.when(pl.col("phase") != "decode").then(size))
    peers = [own[end[own] != NEVER] for own in groups(alike, alike.columns).values()]
    for own in filter(len, peers):
        duration = (end - start)[own]
        slow[own] = duration > WARM_UP_RATIO * np.median(duration[len(own) // 2 :])
    if slow[0]:
        slow &= ~_is_other_work(work, rows, index, count)
    warm_up = np.logical_and.accumulate(slow)
    for own in peers:
        if len(steady := own[~warm_up[own]]) >= 4:
            duration = (end - start)[steady]
            middle, spread = np.median(duration), _OUTLIER_DEVIATIONS * robust_deviation(duration)
            outlier[steady] = duration > max(OUTLIER_RATIO * middle, middle + spread)
    return Steps(
        process, rows, index, steps.number, steps.marker, start, end, warm_up, outlier, batches, set_up
    )


def _is_other_work(work: Work, rows: Ints, index: Ints, count: int) -> Flags:
    """Whether each step lacks most of the matrix kernels of the later steps, as an unmarked prefill does.

    A step that warms up runs them too, perhaps among others that an autotuner tries.
    """
    multiplies = name_matches(
        work.kernels["name"], lambda name: categories.of_kernel(name) in categories.PRODUCTS
    )
    chosen = np.append(multiplies, np.zeros(work.copies.height, dtype=bool))[rows]
    rows, index, kinds = rows[chosen], index[chosen], int(work.token.max()) + 1
    later = rows[index >= count // 2]
    usual = sum_by_label(work.token[later], work.duration[later], kinds)
    step, token = np.divmod(np.unique(index * kinds + work.token[rows]), kinds)
    return np.asarray(2 * sum_by_label(step, usual[token], count) < usual.sum())


def step_table(trace: TableSet, marker: Marker | None = None) -> pl.DataFrame:
    """One row per process and step. A process with several GPUs is busy when any of them is."""
    work, frames = work_of(trace), [pl.DataFrame(schema=SCHEMA)]
    for steps in steps_of(trace, marker):
        compute, of_kernels = _unions(work, steps, COMPUTE), steps.index[steps.rows < work.kernels.height]
        frame = pl.DataFrame({
            "step": steps.number,
            "name": attribution.ranges_of(trace)["name"].gather(nullable(steps.marker)),
            "kernels": np.bincount(of_kernels, minlength=len(steps.number)),
            "start_ns": steps.start, "end_ns": steps.end, "duration_ns": steps.end - steps.start,
            "busy_ns": _unions(work, steps), "compute_ns": compute,
            "exposed_communication_ns": _unions(work, steps, COMPUTE, COMMUNICATION) - compute,
            "warm_up": steps.warm_up, "outlier": steps.outlier,
        }).hstack(steps.batches)  # fmt: skip
        frame = frame.with_columns(
            pl.when(pl.col("end_ns") != NEVER).then(pl.col(_TIMES)),
            basis=pl.lit("marker" if steps.marker[0] >= 0 else "inferred"),
            rank=pl.lit(steps.process[0]),
            pid=pl.lit(steps.process[1]),
        )
        frames.append(frame.select(SCHEMA.names()).cast(SCHEMA))
    return pl.concat(frames)


def all_steps(trace: TableSet, marker: Marker | None = None, client: Client | None = None) -> pl.DataFrame:
    """The `step_table` of every rank. A marker that matches nothing is an error."""
    if marker is not None and not (isinstance(marker, str | re.Pattern) and marker):
        raise TraceError(f"marker= takes the name of a range or a compiled pattern, not {marker!r}.")
    steps = concat_ranks(trace, f"steps {marker!r}", partial(step_table, marker=marker), client)
    if marker is not None and steps.is_empty():
        users = trace.scan("ranges").filter(kind="user").group_by(pl.col("name").cast(TEXT)).len()
        names = users.sort("len", "name", descending=[True, False]).head(5).collect()["name"]
        hint = (
            f"The commonest ranges are {', '.join(map(repr, names))}."
            if len(names)
            else "Add one with gp.range."
        )
        raise TraceError(f"No GPU work was launched in a range that matches {marker!r}. {hint}")
    return steps


def _unions(work: Work, steps: Steps, *categories: int) -> Ints:
    """The busy time of each step. Where steps overlap on the GPU, the work that began first gets the time."""
    chosen = (work.start[steps.rows] != NEVER) & (work.end[steps.rows] != NEVER)
    if categories:
        chosen &= np.isin(work.category[steps.rows], categories)
    rows, index = steps.rows[chosen], steps.index[chosen]
    order = np.argsort(work.start[rows], kind="stable")
    return sum_by_label(
        index[order], uncovered(work.start[rows[order]], work.end[rows[order]]), len(steps.number)
    )
