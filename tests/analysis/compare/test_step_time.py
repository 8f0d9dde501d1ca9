import re

import pytest

import gpuprof_nb as gp
from tests.corpus import SAMPLES
from tests.traces import call, kernel, span, trace_of


def loop(steps=8, work=1000, communication=0, idle=0, unusual=None, launch_ns=0):
    """Marked steps of 10 kernels, in µs. `unusual` maps a step to its number of kernels and its idle time."""
    rows, at = [], 1000
    for step in range(steps):
        began, (count, wait) = at, (unusual or {}).get(step, (10, idle))
        launches = [("gemm", work * 100)] * count + [
            ("ncclDevKernel_AllReduce", communication * 1000)
        ] * bool(communication)
        for name, ns in launches:
            rows.append(call(start=at + 1, end=at + 1 + launch_ns, correlation_id=len(rows)))
            at += wait * 100 * (name == "gemm")
            rows.append(kernel(name, at, at + ns, correlation_id=len(rows) - 1))
            at += ns
        rows.append(span(f"step {step}", began, at - 1))
    return trace_of(*rows)


def step_time(before, after, **options):
    return gp.compare(before, after, **options).step_time.row(0, named=True)


def test_the_change_is_split_into_work_communication_and_idle_time():
    found = step_time(loop(communication=100, idle=50), loop(work=1500, communication=300, idle=150))
    parts = [found[f"from_{part}_ns"] for part in ("work", "communication", "idle")]
    assert parts == pytest.approx([500_000, 200_000, 100_000], rel=0.01)
    assert found["verdict"] == "slower"
    assert found["low"] < 1950 / 1150 < found["high"]


def test_idle_time_fails_the_gate_although_no_kernel_changed():
    result = gp.compare(loop(), loop(idle=300))
    assert result.regressions("5%")["name"].to_list() == ["(step)"]
    assert result.regressions("5%", gate="total").is_empty()
    assert result.sentences[0].startswith("A step went from 1.00 ms to 1.30 ms")


def test_idle_time_between_many_launches_needs_no_second_step():
    assert step_time(loop(1), loop(1, idle=2000))["verdict"] == "slower"


@pytest.mark.parametrize(
    ("launch_ns", "verdict", "note"),
    [(5100, "slower", None), (8000, "uncertain", "the host ran at another speed (launch calls +60.0%)")],
)
def test_a_slower_host_is_not_a_slower_program(launch_ns, verdict, note):
    before, after = ([loop(idle=idle, launch_ns=ns)] * 2 for idle, ns in ((1000, 5000), (2000, launch_ns)))
    found = step_time(before, after)
    assert (found["verdict"], found["note"]) == (verdict, note)
    assert step_time(before, [loop(work=4000, idle=1000, launch_ns=launch_ns)] * 2)["verdict"] == "slower"


def test_a_filter_by_range_keeps_step_times_unless_it_leaves_holes():
    whole = loop(idle=300)
    found = step_time(whole, whole.filter(range=re.compile("step [2-5]")))
    assert (found["steps_after"], found["after_ns"]) == (4, pytest.approx(1.3e6, rel=0.01))
    found = step_time(whole, whole.filter(range=re.compile("step [246]")))
    assert found["note"] == "a side has no complete timeline"


def test_single_steps_are_not_listed_as_ranges():
    assert "step 3" not in str(gp.compare(loop(), loop(work=2000)))


def test_a_single_gap_gets_no_verdict():
    before, after = (trace_of(kernel("a", 1, 1000), kernel("b", at, at + 1000)) for at in (1000, 90_000))
    assert step_time(before, after)["note"] == "most of the change is a single gap, which may be a stall"


@pytest.mark.parametrize(
    ("unusual", "steps", "ms"),
    [
        ({0: (10, 9000)}, 11, 1),  # warm-up
        ({11: (4, 0)}, 11, 1),  # cut off by the end of the recording
        ({5: (10, 2000)}, 11, 1),  # a rare stall
        (dict.fromkeys([2, 5, 8], (10, 2000)), 12, 1.5),  # stalls that recur are part of the steady state
    ],
)
def test_only_steady_steps_count(unusual, steps, ms):
    found = step_time(loop(12), loop(12, unusual=unusual))
    assert (found["steps_after"], found["after_ns"]) == (steps, pytest.approx(ms * 1e6, rel=0.01))


def test_runs_of_different_lengths():
    trace = gp.load(SAMPLES / "training_step")
    whole = gp.compare(trace.filter(step=[1, 2]), trace)
    assert whole.total["verdict"].item() == "uncertain"
    assert "2 before and 5 after" in whole.caveats[0]
    assert whole.regressions("5%").is_empty()
    assert whole.gated.total.select("verdict", "calls_before", "calls_after").row(0) == ("same", 106, 106)


def test_a_shorter_run_cannot_hide_a_slowdown():
    assert "gemm" in gp.compare(loop(8), loop(4, work=1300)).regressions("5%")["name"]


def test_a_pass_is_compared_with_one_replay_of_its_graph():
    result = gp.compare(SAMPLES / "graph/eager.json.gz", SAMPLES / "graph/replay.json.gz", per="step")
    assert result.step_time.select("verdict", "steps_before", "steps_after").row(0) == ("faster", 1, 4)
    assert result.total["ratio"].item() == pytest.approx(1, abs=0.05)


def test_per_step_needs_steps():
    with pytest.raises(gp.TraceError, match="no step markers"):
        gp.compare(trace_of(kernel()), trace_of(kernel()), per="step")
    with pytest.raises(gp.TraceError, match="per= takes"):
        gp.compare(loop(), loop(), per="epoch")


def test_a_gain_in_copies_is_named():
    result = gp.compare(*(SAMPLES / "findings" / name for name in ("slow", "pinned")))
    assert (result.step_time["verdict"].item(), result.total["verdict"].item()) == ("faster", "same")
    assert "Time in copies went from 87.3 ms to" in str(result)
