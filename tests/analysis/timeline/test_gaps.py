import pytest

from gpuprof_nb.model.health import Health
from tests.analysis.programs import MS, US, Program, launched
from tests.traces import call, kernel, row, trace_of


def causes(trace):
    return trace.gaps().select("cause", "duration_ns").rows()


def test_a_late_launch_is_the_cause_and_names_its_line():
    program = Program()
    program.launch("a", 10 * US, line=1)
    program.think(100 * US)
    program.launch("b", 10 * US, line=2)
    trace = program.trace()
    assert trace.gaps().select("start_ns", "end_ns", "cause", "kernel_id", "line").rows() == [
        (15 * US, 110 * US, "launch", 1, 2)
    ]
    assert trace.breakdown().select("idle_ns", "idle_launch_ns", "idle_sync_ns").rows() == [
        (95 * US, 95 * US, 0)
    ]


def test_a_host_that_waited_for_the_gpu_could_not_run_ahead():
    program = Program()
    program.launch("a", MS)
    program.synchronize()
    program.think(20 * US)
    program.launch("b", MS)
    assert causes(program.trace()) == [("sync", 26 * US)]


def test_a_sync_is_not_blamed_for_long_host_work_after_it():
    program = Program()
    program.launch("a", 10 * US)
    program.synchronize()
    program.think(MS)
    program.launch("b", MS)
    assert causes(program.trace()) == [("launch", MS + 6 * US)]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cudaMalloc", "allocation"), ("hipFree", "allocation"), ("cuMemAlloc_v2", "allocation"),
        ("hipHostMalloc", "allocation"), ("cuModuleLoadData", "loading"), ("hipDeviceSynchronize", "sync"),
        ("cudaMemcpy", "sync"), ("cudaMallocAsync", "launch"), ("cudaGetDevice", "launch"),
    ],
)  # fmt: skip
def test_the_call_that_held_the_host_up_is_the_cause(name, cause):
    program = Program()
    program.launch("a", 10 * US)
    program.block(name, 500 * US)
    program.launch("b", 10 * US)
    assert causes(program.trace()) == [(cause, 495 * US)]


def test_a_thread_that_launches_nothing_is_not_blamed():
    program = Program()
    program.launch("a", 10 * US)
    program.think(500 * US)
    program.launch("b", 10 * US)
    assert causes(program.trace(call("cudaMalloc", 20 * US, 490 * US, tid=2))) == [("launch", 495 * US)]


@pytest.mark.parametrize(
    ("stream", "gap", "cause"), [(7, 2 * US, "queued"), (8, 2 * US, "stream"), (7, 60 * MS, "unknown")]
)
def test_work_launched_in_time_waited_on_the_gpu(stream, gap, cause):
    trace = trace_of(
        *launched("a", 0, 10, US, 1), *launched("b", 5, US + gap, 2 * US + gap, 2, stream=stream)
    )
    assert causes(trace) == [(cause, gap)]


def test_a_recorded_wait_for_an_event_is_a_wait_on_another_stream():
    wait = row("waits", kind="stream_event", start_ns=3, end_ns=4, device=0, stream=7, other_stream=8)
    trace = trace_of(*launched("a", 0, 10, US, 1), wait, *launched("b", 5, 5 * MS, 6 * MS, 2))
    assert causes(trace) == [("stream", 5 * MS - US)]


def test_without_the_launch_or_with_dropped_work_the_cause_is_unknown():
    assert causes(trace_of(kernel("a", 1, 10), kernel("b", 30, 40))) == [("unknown", 20)]
    rows = *launched("a", 0, 1, 10, 1), *launched("b", 28, 30, 40, 2)
    assert causes(trace_of(*rows)) == [("launch", 20)]
    assert causes(trace_of(*rows, health=Health(dropped=1))) == [("unknown", 20)]


def test_delay_and_queue_depth_grow_while_the_host_runs_ahead():
    program = Program()
    for _ in range(4):
        program.launch("k", 100 * US)
    program.synchronize()
    program.launch("k", 100 * US)
    trace = program.trace()
    assert trace.launches()["delay_ns"].to_list() == [0, 95 * US, 190 * US, 285 * US, 0]
    assert trace.launches()["queue_depth"].to_list() == [0, 0, 1, 2, 0]
    columns = ("launches", "launch_delay_ns", "median_launch_delay_ns", "mean_queue_depth", "max_queue_depth")
    assert trace.breakdown().select(columns).rows() == [(5, 570 * US, 95 * US, 0.6, 2)]
