"""`compare`: checks what it was given, and pairs the kernels' names."""

from __future__ import annotations

from collections.abc import Sequence

from gpuprof_nb.analysis.compare.result import Comparison
from gpuprof_nb.analysis.compare.runs import Runs
from gpuprof_nb.analysis.reconcile.inputs import TraceLike, as_trace
from gpuprof_nb.model.errors import TraceError
from gpuprof_nb.model.trace import Trace


def compare(before: TraceLike | Sequence[TraceLike], after: TraceLike | Sequence[TraceLike]) -> Comparison:
    """Tell real changes from noise. Each side is a Trace or a path, or a list of repeated runs."""
    return Comparison(Runs(_side(before, "before"), _side(after, "after")))


def _side(given: TraceLike | Sequence[TraceLike], name: str) -> tuple[Trace, ...]:
    runs = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    if not runs:
        raise TraceError(f"There is no run {name} the change: the list is empty.")
    return tuple(map(as_trace, runs))
