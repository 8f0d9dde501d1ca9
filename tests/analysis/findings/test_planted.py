"""Captures of the workloads in tests/gpu/faults.py, made on an H100."""

import pytest

import gpuprof_nb as gp
from tests.corpus import ROOT, SAMPLES
from tests.gpu.faults import FAULTS, HEALTHY, STORY

PLANTED = ROOT / "tests/analysis/planted"


def capture(path, cell):
    trace = gp.load(path)
    assert trace.source.code.strip() == cell, "the workload has changed: record it again"
    return trace


def found(trace):
    return trace.findings().select("kind", "line").rows()


@pytest.mark.parametrize("kind", FAULTS)
def test_a_planted_fault_is_the_only_finding_and_has_its_line(kind):
    assert found(capture(PLANTED / kind / "faulty", FAULTS[kind].faulty)) == [(kind, FAULTS[kind].line)]


@pytest.mark.parametrize("kind", FAULTS)
def test_following_the_advice_removes_it(kind):
    # The GPU is kept cool by pauses, which are a stall of the host.
    expected = [("host_stall", 3)] if kind == "throttled" else []
    assert found(capture(PLANTED / kind / "mended", FAULTS[kind].mended)) == expected


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_workload_has_no_findings(name):
    assert found(capture(PLANTED / name / "healthy", HEALTHY[name][1])) == []


def test_the_notebook_s_findings_go_one_by_one_and_the_backward_pass_is_blamed_on_its_forward_line():
    assert [found(capture(SAMPLES / "findings" / name, cell)) for name, (_, cell) in STORY.items()] == [
        [("pageable_copy", 2), ("fusable_run", 4)],
        [("fusable_run", 4)],
        [],
    ]


@pytest.mark.parametrize(
    ("path", "iterations"),
    [("warm_up/faulty", 12), ("graph/healthy", 10), ("streams/healthy", 10), ("sync_in_loop/faulty", 20)],
)
def test_the_steps_are_the_iterations_of_the_cell_s_loop(path, iterations):
    assert gp.load(PLANTED / path).steps().height == iterations


def test_the_steady_steps_leave_the_autotuner_out():
    steady = gp.load(PLANTED / "warm_up/faulty").filter(step="steady")
    assert (steady.kernels["name"].n_unique(), found(steady)) == (2, [])


@pytest.mark.parametrize(("before", "after"), [("slow", "pinned"), ("pinned", "fused")])
def test_a_fix_saved_most_of_the_finding_s_bound_and_no_more(before, after):
    traces = [gp.load(SAMPLES / "findings" / name) for name in (before, after)]
    kind, bound = traces[0].findings().select("kind", "saving_ns").row(0)
    times = [one.breakdown()["memory_ns" if kind == "pageable_copy" else "compute_ns"][0] for one in traces]
    assert 0.8 * bound < times[0] - times[1] <= bound


def test_the_captures_do_not_say_where_they_were_made():
    for description in [*PLANTED.glob("*/*/trace.json"), *SAMPLES.glob("findings/*/trace.json")]:
        assert '"paths": []' in description.read_text()
        assert gp.load(description.parent).devices.select("host", "uuid", "pci_id").rows() == [(None,) * 3]
