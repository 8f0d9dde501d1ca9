import pytest

from gpuprof_nb.analysis.attribution import attribute
from tests.analysis.programs import launched, op
from tests.traces import call, copy, kernel, span, trace_of


def labels(trace, key, table="kernels"):
    return attribute(trace, key, table).to_list()


def test_work_belongs_to_the_ranges_around_its_launch_and_not_around_its_run():
    trace = trace_of(
        span("forward", 0, 50), op("linear", 5, 40), op("addmm", 10, 20), op("later", 90, 200),
        *launched("a", 12, 100, 110, 1), *launched("b", 30, 110, 120, 2),
        *launched("c", 45, 120, 130, 3), *launched("d", 60, 130, 140, 4),
    )  # fmt: skip
    assert labels(trace, "op") == ["addmm", "linear", None, None]
    assert labels(trace, "range") == ["forward", "forward", "forward", None]


def test_every_kernel_and_copy_of_a_graph_belongs_to_its_one_launch():
    trace = trace_of(
        span("replay", 0, 10), call("cudaGraphLaunch", 2, 8, correlation_id=9),
        *(kernel("k", at, at + 5, correlation_id=9) for at in (20, 30, 40)), copy("d2d", 50, 55, correlation_id=9),
    )  # fmt: skip
    assert labels(trace, "range") + labels(trace, "range", "copies") == ["replay"] * 4


def test_another_threads_op_takes_nothing_but_a_line_applies_to_all_threads():
    trace = trace_of(
        span("x()", 0, 100, "line", line=3), op("main", 0, 100), op("loader", 10, 20, tid=2),
        *launched("a", 15, 200, 210, 1), *launched("b", 16, 210, 220, 2, tid=2), *launched("c", 50, 220, 230, 3, tid=2),
    )  # fmt: skip
    assert labels(trace, "op") == ["main", "loader", None]
    assert labels(trace, "line") == [3, 3, 3]


def test_autograds_thread_works_inside_the_range_that_called_backward():
    trace = trace_of(
        span("backward pass", 0, 100), op("autograd::engine::evaluate_function: MmBackward0", 10, 50, tid=2),
        op("aten::mm", 20, 30, tid=2), *launched("a", 25, 200, 210, 1, tid=2),
    )  # fmt: skip
    assert (labels(trace, "op"), labels(trace, "range")) == (["aten::mm"], ["backward pass"])


@pytest.mark.parametrize(("name", "expected"), [("nll_loss_backward", "backward pass"), ("normalize", None)])
def test_without_ops_autograds_thread_is_known_by_its_kernels(name, expected):
    trace = trace_of(
        span("backward pass", 0, 100), *launched("fill", 5, 190, 200, 1),
        *launched(name, 25, 200, 210, 2, tid=2), *launched("gemm", 35, 210, 220, 3, tid=2),
        *launched("gemm", 135, 220, 230, 4, tid=2),
    )  # fmt: skip
    assert labels(trace, "range") == ["backward pass", expected, expected, None]


@pytest.mark.parametrize("key", ["rank", "pid"])
def test_a_correlation_id_means_something_only_within_its_process(key):
    trace = trace_of(
        op("first", 0, 10, **{key: 0}), op("second", 0, 10, **{key: 1}),
        *launched("a", 5, 20, 30, 1, **{key: 1}), *launched("b", 5, 30, 40, 1, **{key: 0}),
    )  # fmt: skip
    assert labels(trace, "op") == ["second", "first"]


def test_work_whose_launch_is_unknown_belongs_to_nothing():
    trace = trace_of(
        op("around", 0, 100), call(start=5), kernel("a", 10, 20), kernel("b", 20, 30, correlation_id=4)
    )
    assert labels(trace, "op") == [None, None]


def test_a_range_that_the_source_names_needs_no_launch():
    trace = trace_of(span("outer", 0, 9), op("inner", 1, 2), kernel("a", 10, 20, range_id=1))
    assert (labels(trace, "op"), labels(trace, "range")) == (["inner"], ["outer"])
