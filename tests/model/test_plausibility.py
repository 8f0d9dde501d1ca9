from tests.traces import call, kernel, row, trace_of

BOOT = 10**15


def test_zeroed_negative_and_endless_times_are_in_no_sum():
    spans = [
        (BOOT, BOOT + 10),
        (0, 0),
        (0, BOOT + 30),
        (BOOT + 50, BOOT + 40),
        (BOOT + 60, 2**62),
        (BOOT + 70, None),
    ]
    trace = trace_of(*(kernel(start=start, end=end) for start, end in spans))
    assert trace.kernels["time_flag"].to_list() == [
        None,
        "untimed",
        "untimed",
        "negative",
        "endless",
        "untimed",
    ]
    assert trace.summary().select("calls", "total_ns", "min_ns").row(0) == (6, 10, 10)
    assert (trace.health.untimed, trace.health.ok) == (5, False)


def test_a_relative_clock_may_start_at_zero():
    assert trace_of(kernel(start=0, end=10), kernel(start=12, end=20)).health.ok


def test_a_kernel_far_from_all_others_is_not_on_their_timeline():
    trace = trace_of(
        *(kernel(start=1_700_000_000 * 10**9 + n, end=1_700_000_000 * 10**9 + n + 1) for n in range(9)),
        kernel(start=5, end=9),
    )
    assert trace.kernels["time_flag"].to_list()[-2:] == [None, "stray"]


def test_impossible_host_times_and_totals_are_unknown():
    trace = trace_of(call(start=9, end=2), row("totals", raw_name="k", calls=2, total_ns=-5))
    assert (trace.api_calls["duration_ns"][0], trace.summary()["total_ns"][0]) == (None, None)
    assert trace.health.counts["negative"] == 2
