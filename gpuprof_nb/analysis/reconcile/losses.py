"""What a trace shows of the dispatches that it lacks: holes in its ids, and launches with no kernel."""

from __future__ import annotations

import numpy as np
import polars as pl

from gpuprof_nb.analysis.reconcile.dispatches import NONE, Dispatches, Flags, Ints
from gpuprof_nb.analysis.reconcile.one_sided import OneSided

_KERNEL_LAUNCH = r"(?i)launch(cooperative)?kernel|^cudaLaunch$"
_PROCESS = ("rank", "pid")


def in_id_holes(view: OneSided, rows: Ints) -> Flags:
    """Whether the other trace's dispatch ids skip a number just where each of these own rows belongs."""
    found = np.zeros(len(rows), bool)
    if not view.other.has("dispatch_id") or not view.matched.any():
        return found
    own, other = view.own, view.other
    for process in np.unique(own.process[rows]):
        anchors = np.flatnonzero(view.matched & (own.process == process))
        if len(anchors):
            theirs = other["dispatch_id"][other.process == other.process[view.partner[anchors[0]]]]
            here = own.process[rows] == process
            found[here] = _in_holes(view, rows[here], anchors, np.sort(theirs, kind="stable"))
    return found


def _in_holes(view: OneSided, rows: Ints, anchors: Ints, ids: Ints) -> Flags:
    own_ids, other_ids = view.own["dispatch_id"], view.other["dispatch_id"]
    if view.own.has("dispatch_id") and len(anchors) > 1:
        offsets = other_ids[view.partner[anchors]] - own_ids[anchors]
        offset = int(np.median(offsets))
        if np.mean(offsets == offset) >= 0.9:
            wanted = own_ids[rows] + offset
            absent = ids[np.minimum(np.searchsorted(ids, wanted), len(ids) - 1)] != wanted
            inside: Flags = absent & (wanted > ids[0]) & (wanted < ids[-1])
            return inside
    if not view.other.skipped_ids.any():
        return np.zeros(len(rows), bool)
    if np.ptp(ids) + 1 - len(ids) == len(rows):
        return np.ones(len(rows), bool)
    order = view.own.process * (view.own.count + 1) + np.arange(view.own.count)
    before, after = view.neighbours(rows, order)
    first, last = other_ids[before], other_ids[after]
    holes = (last - first) - (np.searchsorted(ids, last) - np.searchsorted(ids, first))
    _, gap, sizes = np.unique(before, return_inverse=True, return_counts=True)
    fits: Flags = (before != NONE) & (after != NONE) & (sizes[gap] <= holes)
    return fits


def launches_without_kernel(side: Dispatches) -> int:
    """Calls that launched a kernel of which the trace has no record."""
    trace = side.trace
    if not trace.height("api_calls") or (side.count and not side.has("correlation_id")):
        return 0
    calls = trace.scan("api_calls").drop_nulls("correlation_id")
    # A launch during the capture of a graph runs nothing.
    if calls.select(pl.col("name").cast(pl.String).str.contains("BeginCapture").any()).collect().item():
        return 0
    keys = [*(name for name in _PROCESS if side.has(name)), "correlation_id"]
    launches = calls.filter(pl.col("name").cast(pl.String).str.contains(_KERNEL_LAUNCH)).select(keys).unique()
    orphans = launches.join(trace.scan("kernels").select(keys), on=keys, how="anti", nulls_equal=True)
    lost, made = (int(frame.select(pl.len()).collect().item()) for frame in (orphans, launches))
    return (
        0 if lost == made and side.count else lost
    )  # if no kernel has its call, the ids are just not linked


def recorded_span(side: Dispatches) -> tuple[int, int] | None:
    """From the first GPU operation of a trace to its last."""
    frames = [side.trace.scan(name).select("start_ns", "end_ns") for name in ("kernels", "copies")]
    first, last = pl.concat(frames).select(pl.col("start_ns").min(), pl.col("end_ns").max()).collect().row(0)
    return None if first is None or last is None else (first, last)
