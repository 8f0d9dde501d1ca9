import pytest

from gpuprof_nb.counters.sampling import apportion
from tests.counters.recordings import values
from tests.traces import copy, kernel, row, trace_of

EPOCH = 1_790_000_000_000_000_001
READ = "dram__bytes_read.sum"


def sampled(counter, readings, *work):
    samples = [
        row(
            "samples",
            device=0,
            counter=counter,
            start_ns=EPOCH + 20 * n,
            end_ns=EPOCH + 20 * n + 20,
            value=float(v),
        )
        for n, v in enumerate(readings)
    ]
    return trace_of(*samples, *(make(start=EPOCH + a, end=EPOCH + b) for make, a, b in work))


def test_an_interval_is_divided_by_the_time_that_each_kernel_and_copy_ran():
    trace = sampled(READ, [100, 300, 7], (kernel, 10, 25), (kernel, 25, 30), (copy, 30, 35))
    assert apportion(trace)["value"].to_list() == pytest.approx([200, 100])


def test_kernels_side_by_side_share_and_nothing_is_counted_twice():
    trace = sampled(READ, [90] * 8, *[(kernel, 0, 160)] * 8)
    assert apportion(trace)["value"].to_list() == pytest.approx([90] * 8)


def test_a_percentage_is_averaged_over_the_kernel():
    trace = sampled("sm__throughput.avg.pct_of_peak_sustained_elapsed", [100, 20], (kernel, 15, 35))
    assert apportion(trace)["value"].to_list() == pytest.approx([40])


def test_metrics_use_samples_only_for_long_kernels_that_were_wholly_sampled():
    trace = sampled(READ, [10] * 5, (kernel, 0, 60), (kernel, 60, 70), (kernel, 80, 400))
    assert apportion(trace)["kernel_id"].to_list() == [0, 1]
    assert values(trace, "read_bytes") == pytest.approx([30])
