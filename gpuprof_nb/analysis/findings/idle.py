"""Rules about a GPU that waits for its host."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gpuprof_nb.analysis import attribution
from gpuprof_nb.analysis.findings.scene import LONG_GAP_NS, Finding, Scene
from gpuprof_nb.analysis.timeline import gaps, host
from gpuprof_nb.model.arrays import NEVER, Flags, Ints, matching, running
from gpuprof_nb.model.units import counted, format_ns

_FEWEST_GAPS, _FEWEST_REPEATS = 20, 4
_LEAST_WARM_UP_NS = 2_000_000
_COMPILING = (
    "dynamo_timed",
    "_compile.compile_inner",
    "autotun",
    "cudnnFind",
    "xla_compile",
    "backend_compile",
)


def _late(scene: Scene) -> Flags:
    """Gaps in which the host had not launched yet. Without API calls, any gap may be one."""
    cause = gaps.LAUNCH if scene.has_launches else gaps.UNKNOWN
    late: Flags = scene.gaps.cause == cause
    return late


def _caveat(scene: Scene) -> str:
    return "" if scene.has_launches else " Without API calls, the cause is inferred."


def _overhead(scene: Scene) -> str:
    recorded = attribution.is_kind(scene.trace, "op", "python", "stack").any()
    return " Recording ops or stacks slows the host, so part of this is the profiler's." if recorded else ""


def launch_bound(scene: Scene) -> Iterator[Finding]:
    idle, work = scene.gaps, scene.work
    chosen = _late(scene) & (idle.duration <= LONG_GAP_NS)
    if chosen.sum() < _FEWEST_GAPS or not scene.matters(idle.duration.sum(where=chosen), 0.01):
        return
    chosen &= idle.start >= scene.slow_start.until
    lost, rows = idle.duration[chosen], idle.ended_by[chosen]
    if len(lost) < _FEWEST_GAPS or not scene.matters_in_loop(lost.sum(), 0.25):
        return
    some = slice(None, None, len(rows) // 5000 * 2 + 1)  # enough for a median
    wait, lasting = np.median(lost[some]), np.median(work.duration[rows[some]])
    yield scene.finding(
        "launch_bound", lost.sum(), scene.place_of_work(rows, lost),
        message="The GPU finishes its work faster than the host launches it",
        evidence=f"It waited for {counted(len(lost), 'launch', 'launches')}, {scene.part(lost.sum())}. The "
        f"median wait was {format_ns(wait)}, for work of {format_ns(lasting)}."
        f"{_caveat(scene)}{_overhead(scene)}",
        advice="Launch fewer, larger kernels: replace the loop with one batched op, raise the batch size, or "
        'replay a graph (torch.compile(mode="reduce-overhead"), torch.cuda.graph).',
    )  # fmt: skip


def _first_uses(scene: Scene) -> Flags:
    """Long gaps ahead of a kernel that had not run before: no habit, and often the loading of its code."""
    chosen = _late(scene) & (scene.gaps.duration > LONG_GAP_NS)
    if chosen.any():
        rows = scene.kernels
        firsts = rows[np.unique(scene.work.token[rows], return_index=True)[1]]
        chosen[chosen] = np.isin(scene.gaps.ended_by[chosen], firsts)
    return chosen


def host_stall(scene: Scene) -> Iterator[Finding]:
    idle = scene.gaps
    chosen = _late(scene) & (idle.duration > LONG_GAP_NS)
    if chosen.sum() < _FEWEST_REPEATS:
        return
    chosen &= (idle.start >= scene.slow_start.until) & ~_loading(scene) & ~_first_uses(scene)
    lost = idle.duration[chosen]
    # One pause is an event. Only a habit is worth a change.
    if len(lost) >= _FEWEST_REPEATS and scene.matters_in_loop(lost.sum() - lost.max(), 0.25):
        yield scene.finding(
            "host_stall", lost.sum(), scene.place_of_work(idle.ended_by[chosen], lost),
            message="The GPU waits for long host work before its next launch",
            evidence=f"{counted(len(lost), 'pause')} of typically {format_ns(np.median(lost))} took "
            f"{scene.part(lost.sum())}.{_caveat(scene)}",
            advice="Look at what runs just before, often data loading or saving. Move it off the launching "
            "thread (DataLoader's num_workers and prefetch_factor), or onto the GPU.",
        )  # fmt: skip


def unexplained_idle(scene: Scene) -> Iterator[Finding]:
    idle = scene.gaps
    chosen = np.flatnonzero((idle.cause == gaps.UNKNOWN) & (idle.duration > LONG_GAP_NS))
    chosen = chosen[scene.work.call[idle.ended_by[chosen]] >= 0]
    lost = idle.duration[chosen]
    if len(lost) >= _FEWEST_REPEATS and scene.matters(lost.sum() - lost.max(), 0.25):
        yield scene.finding(
            "unexplained_idle", lost.sum(), scene.place_of_work(idle.ended_by[chosen], lost),
            message="Launched work waits although the trace shows nothing on the GPU",
            evidence=f"{counted(len(lost), 'gap')} of typically {format_ns(np.median(lost))} took "
            f"{scene.part(lost.sum())}, with the next work already queued.",
            advice="Check whether another process shares the GPU (nvidia-smi, amd-smi), the stream waits for "
            "another GPU or a host callback, or the profiler missed kernels, as some do inside graphs.",
        )  # fmt: skip


def _cost_of(scene: Scene, calls: host.Stalls, cause: int) -> Ints:
    """For each call, the idle time that the host could have prevented, had it not been held up."""
    idle = scene.gaps
    chosen = (idle.cause == gaps.LAUNCH) | (idle.cause == cause)
    total = running(idle.duration[chosen])
    edges = np.searchsorted(idle.end[chosen], np.append(calls.end, -NEVER), side="right")
    # Calls with no launch between them share the gap that follows.
    after, blocked = np.diff(total[edges]), running(calls.end - calls.start)
    closing = np.flatnonzero(after)
    cost = np.zeros(len(after), dtype=np.int64)
    cost[closing] = np.minimum(after[closing], np.diff(blocked[np.append(0, closing + 1)]))
    return np.where(calls.end >= scene.slow_start.until, cost, 0) if cost.any() else cost


def _shared_out(cost: Ints, blocked: Ints) -> Ints:
    """The same total, with each gap's cost divided among the calls ahead of it, by how long they took."""
    closing = np.flatnonzero(cost)
    gap = np.searchsorted(closing, np.arange(closing[-1] + 1))
    weights = blocked[: len(gap)]
    shares = np.zeros_like(cost)
    shares[: len(gap)] = cost[closing][gap] * (weights / np.bincount(gap, weights)[gap])
    shares[closing[-1]] += cost.sum() - shares.sum()  # what rounding lost
    return shares


def _in_loop(scene: Scene, kind: int, cause: int) -> tuple[Ints, Ints, str] | None:
    """The calls, what each cost, and the evidence, if this kind of call keeps holding the GPU up."""
    calls = scene.stalls[kind]
    if len(calls.rows) < _FEWEST_REPEATS:
        return None
    cost = _cost_of(scene, calls, cause)
    if np.count_nonzero(cost) < _FEWEST_REPEATS or not scene.matters_in_loop(cost.sum() - cost.max(), 0.05):
        return None
    blocked = calls.end - calls.start
    name = scene.commonest(attribution.calls_of(scene.trace)["name"], calls.rows, blocked)
    evidence = (
        f"{counted(len(blocked), 'call')}, mostly {name}, blocked the host for {format_ns(blocked.sum())}, "
        f"and the GPU then stood idle for {scene.part(cost.sum())}, counting the launches that were late "
        "while the host caught up."
    )
    return calls.rows, _shared_out(cost, blocked), evidence


def sync_in_loop(scene: Scene) -> Iterator[Finding]:
    if found := _in_loop(scene, host.SYNC, gaps.SYNC):
        rows, cost, evidence = found
        yield scene.finding(
            "sync_in_loop", cost.sum(), scene.place_of_calls(rows, cost),
            message="The host keeps waiting for the GPU, which then runs dry",
            evidence=evidence,
            advice="Keep values on the GPU, and read them once after the loop. Each of .item(), .cpu(), "
            "print(tensor), `if tensor:`, boolean indexing and a copy without non_blocking=True waits.",
        )  # fmt: skip


def allocation_in_loop(scene: Scene) -> Iterator[Finding]:
    if not (found := _in_loop(scene, host.ALLOCATION, gaps.ALLOCATION)):
        return
    rows, cost, evidence = found
    names = attribution.calls_of(scene.trace)["name"].gather(rows)
    frees = matching(names, lambda name: "Free" in name or "Release" in name).sum()
    # A pool that grows to its size, and then stops, is warming up.
    lane, last = scene.lane, scene.stalls[host.ALLOCATION].start[np.flatnonzero(cost)[-1]]
    if frees >= _FEWEST_REPEATS or np.searchsorted(lane.start, last) > 0.75 * len(lane.rows):
        yield scene.finding(
            "allocation_in_loop", cost.sum(), scene.place_of_calls(rows, cost),
            message="Memory is allocated from the driver again and again",
            evidence=evidence,
            advice="Allocate once and reuse the buffer, or use a pool (cudaMallocAsync). In PyTorch, remove "
            "empty_cache(), and for varying shapes set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
        )  # fmt: skip


def _preparations(scene: Scene) -> tuple[Ints, Ints]:
    """The start and end of each load of code, and of each range that names a compiler or autotuner."""
    loads, ranges = scene.stalls[host.LOADING], attribution.ranges_of(scene.trace)
    named = matching(ranges["name"], lambda name: any(word in name for word in _COMPILING))
    if not named.any():
        return loads.start, loads.end
    own = ranges.filter(named & ~attribution.is_kind(scene.trace, *attribution.POSITIONS, "python"))
    own = own.filter(own["rank"].eq_missing(scene.lane.rank)).drop_nulls(["start_ns", "end_ns"])
    return np.append(loads.start, own["start_ns"].to_numpy()), np.append(loads.end, own["end_ns"].to_numpy())


def _loading(scene: Scene) -> Flags:
    """The gaps during which code was compiled or loaded."""
    start, end = map(np.sort, _preparations(scene))
    if not len(start):
        return np.zeros(len(scene.gaps.start), dtype=bool)
    return np.searchsorted(start, scene.gaps.end) > np.searchsorted(end, scene.gaps.start)


def warm_up(scene: Scene) -> Iterator[Finding]:
    idle, lane, window = scene.gaps, scene.lane, scene.trace.source.window_ns
    start, _ = _preparations(scene)
    chosen = _loading(scene) & (idle.cause != gaps.QUEUED)
    # A compiler may run before the first kernel, where the span does not reach.
    lead = 0
    if len(start) and start.min() < lane.start[0]:
        lead = int(lane.start[0] - (min(window[0], start.min()) if window else start.min()))
    loading = int(idle.duration[chosen].sum()) + lead
    excess, usual = scene.slow_start.excess_ns, scene.slow_start.usual_ns
    # Without API calls, loads are not recorded, and only a pattern of pauses betrays them.
    guessed = _first_uses(scene) & (not scene.has_launches)
    pauses = int(idle.duration[guessed].sum()) if guessed.sum() >= _FEWEST_REPEATS else 0
    saving, whole = max(loading, excess + lead, pauses), scene.whole_ns + lead
    if saving < max(_LEAST_WARM_UP_NS, 0.1 * whole):
        return
    evidence = []
    if loading:
        evidence.append(f"The GPU waited {format_ns(loading)} while code was compiled or loaded.")
    if pauses:
        evidence.append(
            f"{guessed.sum():,} kernels first ran after long pauses, {format_ns(pauses)} in all.{_caveat(scene)}"
        )
        chosen |= guessed
    if excess:
        evidence.append(
            f"The first steps took {format_ns(excess)} more than steady steps of {format_ns(usual)}."
        )
        chosen |= idle.end <= scene.slow_start.until
    rows = np.append(idle.ended_by[chosen], lane.rows[0])
    yield scene.finding(
        "warm_up", saving, scene.place_of_work(rows, np.append(idle.duration[chosen], lead)),
        message="The capture includes set-up or warm-up, such as compilation or autotuning",
        evidence=" ".join(evidence),
        advice='Run it once before measuring (--warmup 1), or look at trace.filter(step="steady"). If it '
        "compiles again in later steps, keep shapes fixed (TORCH_LOGS=recompiles tells why).",
        whole_ns=whole,
    )  # fmt: skip


RULES = (launch_bound, host_stall, unexplained_idle, sync_in_loop, allocation_in_loop, warm_up)
