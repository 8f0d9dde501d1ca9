"""A trace's kernels and copies as one set of arrays, and the work of each GPU in time order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt

from gpuprof_nb.analysis import attribution
from gpuprof_nb.analysis.categories import communicates
from gpuprof_nb.analysis.timeline.pauses import Pauses
from gpuprof_nb.model import vocabulary
from gpuprof_nb.model.arrays import (
    NEVER,
    Ints,
    groups,
    ints,
    is_sorted,
    name_matches,
    running_sum,
    subset,
    take,
)
from gpuprof_nb.model.table_set import TableSet
from gpuprof_nb.model.tables import WORK_TABLES

COMPUTE, MEMORY, COMMUNICATION = range(3)
UNBROKEN = "unbroken since"
"""Among a filter's conditions: the time from which a filter by range left nothing out, up to its last work."""
_SHARED = ("start_ns", "end_ns", "duration_ns", "rank", "pid", "device", "stream", "queue")


def _moves_memory(name: str) -> bool:
    return vocabulary.is_runtime_kernel(name) and vocabulary.runtime_role(name) != "housekeeping"


def uncovered(start: Ints, end: Ints) -> Ints:
    """The length of each interval that no earlier one covers. Given start order, these sum to the union."""
    before = np.maximum.accumulate(np.append(NEVER, end))[:-1]
    return np.maximum(end - np.maximum(start, before), 0)


@dataclass
class GpuWork:
    """The work of one rank on one device."""

    rank: int | None
    device: int | None
    members: Ints
    """Its rows of `Work`."""
    rows: Ints
    """The members that have valid times, sorted by start. `start` and `end` are in this order."""
    start: Ints
    end: Ints
    pauses: Pauses

    @cached_property
    def covered_until(self) -> Ints:
        return self.end if is_sorted(self.end) else np.maximum.accumulate(self.end)

    @cached_property
    def span_ns(self) -> int:
        if not len(self.rows):
            return 0
        first, last = self.pauses.left_out(np.array([self.start[0], self.covered_until[-1]]))
        return int(last - first)

    @cached_property
    def _busy(self) -> Ints:
        return running_sum(uncovered(self.start, self.end))

    def busy_until(self, times: Ints) -> Ints:
        """Busy time from the start of the trace to each of `times`."""
        begun = np.searchsorted(self.start, times)
        to_come: Ints = np.maximum(take(self.covered_until, begun - 1, NEVER) - times, 0)
        return self._busy[begun] - to_come


class Work:
    """Rows are the kernels and then the copies, each in the order of its table. Unknown times are NEVER."""

    def __init__(self, trace: TableSet) -> None:
        # Do not keep `trace`: it caches this object, and the cycle would keep a store's ranks in memory.
        self._source = trace.source
        self._communicates = communicates(trace)
        self.kernels = attribution.columns_of(
            trace, "kernels", (*_SHARED, "name", "short_name", "blocks", "collective")
        )
        self.copies = attribution.columns_of(trace, "copies", (*_SHARED, "kind", "bytes", "pageable"))
        self.frame = self.kernels[:, : len(_SHARED)]
        if self.copies.height:
            self.frame = self.frame.vstack(self.copies[:, : len(_SHARED)])
        self.start, self.end = ints(self.frame["start_ns"], NEVER), ints(self.frame["end_ns"], NEVER)
        self.duration = ints(self.frame["duration_ns"], 0)
        self.call = np.concatenate([attribution.launch_rows(trace, table) for table in WORK_TABLES])
        calls = attribution.calls_of(trace)
        self.launch = take(ints(calls["start_ns"], NEVER), self.call, NEVER)
        self.launch_end = take(ints(calls["end_ns"], NEVER), self.call, NEVER)
        np.maximum(self.launch_end, self.launch, out=self.launch_end)

    def __len__(self) -> int:
        return len(self.start)

    @cached_property
    def category(self) -> npt.NDArray[np.int8]:
        category = np.full(len(self), MEMORY, dtype=np.int8)
        category[: self.kernels.height][~name_matches(self.kernels["name"], _moves_memory)] = COMPUTE
        category[: self.kernels.height][self._communicates] = COMMUNICATION
        return category

    @cached_property
    def token(self) -> Ints:
        """A small number for each kernel name and kind of copy."""
        names = (
            np.append(ints(self.kernels["name"].to_physical()), ints(self.copies["kind"].to_physical())) + 1
        )
        used = np.zeros(int(names.max(initial=0)) + 1, dtype=np.int64)
        used[names] = 1
        return running_sum(used)[names]

    @cached_property
    def stream(self) -> Ints:
        streams = self.frame["stream"]
        return ints(streams.fill_null(self.frame["queue"]) if streams.has_nulls() else streams)

    @cached_property
    def issued(self) -> Ints:
        """The time of each launch, or the start of the work if its launch is unknown."""
        return np.where(self.launch != NEVER, self.launch, self.start)

    @cached_property
    def processes(self) -> dict[tuple[Any, ...], Ints]:
        return groups(self.frame, attribution.PROCESS)

    def process_of(self, row: int) -> tuple[int | None, ...]:
        return self.frame.select(attribution.PROCESS).row(row)

    @cached_property
    def gpus(self) -> list[GpuWork]:
        placed = (self.start != NEVER) & (self.end >= self.start) & (not self._source.serialized)
        gpus = []
        for (rank, device), members in groups(self.frame, ("rank", "device")).items():
            own = subset(placed, members)
            rows = members if own.all() else members[own]
            start, end = subset(self.start, rows), subset(self.end, rows)
            if not is_sorted(start):
                order = np.argsort(start, kind="stable")
                rows, start, end = rows[order], start[order], end[order]
            gpus.append(GpuWork(rank, device, members, rows, start, end, Pauses.of(self._source, rank)))
        return gpus

    def union_ns(self, gpu: GpuWork, *categories: int) -> int:
        """Time during which the GPU ran any work of these categories."""
        chosen = np.isin(np.arange(3), categories)[self.category[gpu.rows]]
        return int(uncovered(gpu.start[chosen], gpu.end[chosen]).sum())


def work_of(trace: TableSet) -> Work:
    return trace.cached("work", lambda: Work(trace))


def has_holes(trace: TableSet) -> bool:
    """Whether work is missing from the middle of the trace, so that a gap may not be idle time."""
    stated = trace.source.details.get("filter")
    if not isinstance(stated, dict):
        return bool(stated or trace.health.dropped)
    steps = stated.get("step")
    skips = isinstance(steps, list) and bool(steps) and len(steps) <= max(steps) - min(steps)
    harmless = {"time", "step", "marker", "device", "rank"}
    if UNBROKEN in stated:
        harmless |= {UNBROKEN, "range", "earlier range"}
    return bool(skips or set(stated) - harmless or trace.health.dropped)
