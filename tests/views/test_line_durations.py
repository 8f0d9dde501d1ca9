from hypothesis import given, settings
from hypothesis import strategies as st

from gpuprof_nb.analysis.attribution import attribute
from gpuprof_nb.views.line_durations import line_durations
from tests.traces import call, kernel, span, trace_of


@settings(max_examples=60, deadline=None)
@given(
    edges=st.lists(st.integers(1, 40), min_size=2, max_size=8).map(sorted),
    calls=st.lists(st.tuples(st.integers(2, 8), st.integers(0, 45)), max_size=10),
    launches=st.lists(st.none() | st.integers(0, 10), min_size=1, max_size=10),
    overlap=st.sampled_from([0, 0, 0, 5]),
    pid=st.sampled_from([1, 1, 1, 2]),
)
def test_the_quick_way_finds_the_same_lines_as_attribution(edges, calls, launches, overlap, pid):
    lines = enumerate(zip(edges[::2], edges[1::2], strict=False), 1)
    trace = trace_of(
        *(span("", start, end + overlap, kind="line", line=n, pid=1) for n, (start, end) in lines),
        *(call(start=at, end=at + 1, correlation_id=number, pid=1) for number, at in calls),
        *(kernel(correlation_id=number, pid=pid) for number in launches),
    )
    assert line_durations(trace).collect()["line"].to_list() == attribute(trace, "line").to_list()
