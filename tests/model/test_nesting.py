import random

import polars as pl
import pytest

from gpuprof_nb.model.nesting import innermost
from tests.traces import span, trace_of


def test_a_range_is_the_child_of_the_innermost_one_on_its_thread():
    trace = trace_of(
        span("outer", 0, 100), span("a", 0, 40), span("leaf", 5, 6), span("b", 40, 100),
        span("elsewhere", 10, 20, tid=2),
    )  # fmt: skip
    assert trace.ranges["parent_id"].to_list() == [None, 0, 1, 0, None]


@pytest.mark.parametrize("seed", range(10))
def test_innermost_agrees_with_a_plain_search_even_where_ranges_cross(seed):
    rng = random.Random(seed)
    starts = rng.sample(range(1000), 80)
    spans = [(s, s + rng.choice([1, 5, 30, 400]), rng.randrange(2)) for s in starts]
    ranges = trace_of(*(span("r", s, e, tid=t) for s, e, t in spans)).ranges
    points = [(rng.randrange(1100), rng.randrange(3)) for _ in range(200)]
    expected = [
        max(((s, i) for i, (s, e, t) in enumerate(spans) if t == tid and s <= at < e), default=(0, None))[1]
        for at, tid in points
    ]
    frame = pl.DataFrame(points, schema=["at_ns", "tid"], orient="row")
    frame = frame.with_columns(rank=pl.lit(None, pl.Int64), pid=pl.lit(None, pl.Int64))
    assert innermost(frame, ranges).to_list() == expected
