"""Finds the places in a series of runs at which the step time changed."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gpuprof_nb.analysis.compare import step_time
from gpuprof_nb.analysis.compare.verdicts import SMALLEST_CHANGE
from gpuprof_nb.model.arrays import Reals, robust_deviation

Point = Sequence[Reals]
"""The `step_time.parts_of` of each repeat at one place in the series."""
_ALPHA = 0.02  # is divided among the places where a change could be
_PROPOSED = 3.0  # in standard deviations
_LEAST_NOISE = 0.003


def levels(points: Sequence[Point], idle_noise: float) -> list[list[int]]:
    """The indices of each stretch of points with one step time, in order.

    A single point that differs from both its neighbours, while they agree, is an outlier and is in no stretch.
    """
    values = np.array([np.mean([np.log(run.sum(axis=1).mean()) for run in point]) for point in points])
    found = _proposed(values)

    def doubt(earlier: list[int], later: list[int]) -> float:
        """0 if the difference is significant. Otherwise, the smaller the difference, the more."""
        before, after = ([run for at in side for run in points[at]] for side in (earlier, later))
        change = step_time.estimate([*before, *after], len(before), idle_noise, _ALPHA / (len(points) - 1))
        size = abs(float(change.change[0]))
        return (
            0
            if change.significant[0] and size >= SMALLEST_CHANGE
            else float(change.margin[0]) / max(size, 1e-9)
        )

    def is_outlier(earlier: list[int], point: int, later: list[int]) -> bool:
        """Between two levels that may differ, the point may be a stair."""
        between = (values[point] - values[earlier].mean()) * (values[later].mean() - values[point]) > 0
        return doubt(earlier, later) > (1 if between else 0)

    while len(found) > 1:
        doubts = [doubt(*pair) for pair in pairwise(found)]
        lone = (
            at for at in range(1, len(found) - 1)
            if len(found[at]) == 1 and not min(doubts[at - 1 : at + 1])
            and is_outlier(found[at - 1], found[at][0], found[at + 1])
        )  # fmt: skip
        if at := next(lone, 0):
            found[at - 1 : at + 2] = [found[at - 1] + found[at + 1]]
        elif any(doubts):
            at = int(np.argmax(doubts))
            found[at : at + 2] = [found[at] + found[at + 1]]
        else:
            break
    return found


def work_levels(points: Sequence[Point]) -> list[list[int]]:
    """As `levels`, for GPU work alone. On a busy host, that varies far less than the step."""
    only_work = np.array([part == "work" for part in step_time.PARTS])
    return levels([[run.clip(1) * only_work for run in point] for point in points], idle_noise=0)


def _proposed(values: Reals) -> list[list[int]]:
    """The partition with the least squared error, where each stretch has a price. It errs towards too many."""
    count = len(values)
    noise = robust_deviation(np.diff(values)) / np.sqrt(2) if count > 4 else 0
    price = (_PROPOSED * max(noise, _LEAST_NOISE)) ** 2
    centred = values - values.mean()
    sums, squares = (np.append(0, np.cumsum(terms)) for terms in (centred, centred**2))
    best, starts = np.zeros(count + 1), np.zeros(count + 1, int)
    for end in range(1, count + 1):
        errors = squares[end] - squares[:end] - (sums[end] - sums[:end]) ** 2 / np.arange(end, 0, -1)
        starts[end] = np.argmin(best[:end] + errors)
        best[end] = best[starts[end]] + errors[starts[end]] + price
    edges = [count]
    while edges[0]:
        edges.insert(0, int(starts[edges[0]]))
    return [list(range(*pair)) for pair in pairwise(edges)]
