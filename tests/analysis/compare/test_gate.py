"""The gate is quiet on unchanged steps of real traces, and names the slowdowns that are planted in them."""

import re

import pytest

import gpuprof_nb as gp
from benchmarks import calibrate_compare as calibration
from tests.corpus import CORPUS, SAMPLES, needs_corpus
from tests.traces import kernel, trace_of


@needs_corpus
@pytest.mark.parametrize(
    "path", ["other/kineto/cuda_graphs_nccl", "other/kineto/cuda_epoch_ns_fraction", "own/live/graph-replay"]
)
def test_unchanged_steps_pass(path):
    pairs = calibration.step_pairs(gp.load(CORPUS / path), 6)
    assert [gp.compare(*pair).regressions(0.05).height for pair in pairs] == [0] * 6


@pytest.fixture(scope="module")
def steps():
    trace = gp.load(SAMPLES / "training_step_ops")
    return trace.filter(step=2), trace.filter(step=3)


def failing(steps, plant, key):
    return gp.compare(steps[0], plant(steps[1])).regressions("5%").filter(by=key)


def test_slower_gemms_are_named(steps):
    assert gp.compare(*steps).regressions("5%").is_empty()
    assert failing(steps, calibration.slower_gemms, "category")["name"].to_list() == ["gemm"]


def test_a_renamed_kernel_is_named_by_its_op(steps):
    ops = failing(steps, calibration.renamed_attention, "op")
    assert ops.select("name", "ratio").row(0) == (
        "aten::_cudnn_attention_backward",
        pytest.approx(1.7, rel=0.05),
    )


def test_a_kernel_that_runs_more_often_is_slower(steps):
    row = failing(steps, calibration.tripled_kernel, "name").row(0, named=True)
    assert (row["note"], row["ratio"]) == ("runs 3 times as often", pytest.approx(3, rel=0.05))


def test_many_slower_kernels_are_not_taken_for_noise(steps):
    result = gp.compare(steps[0], calibration.most_kernels_slower(steps[1]))
    assert result.regressions("5%")["name"][0] == "(total)"
    assert (result.kernels["verdict"] == "slower").mean() > 0.7


def run(*calls, beside=()):
    """100 µs of work 40 times, and then `calls` as (name, duration, blocks). `beside` run on another stream."""
    rows, at = [kernel(name, start, start + ns, stream=8, blocks=1) for name, start, ns in beside], 0
    for name, ns, blocks in [("main", 100_000, 1)] * 40 + list(calls):
        rows.append(kernel(name, at + 1, at + 1 + ns, blocks=blocks))
        at += ns + 100
    return trace_of(*rows)


def names(before, after):
    return gp.compare(before, after).regressions(0.05, gate="any")["name"].to_list()


def test_a_slowdown_must_matter_to_the_total():
    assert names(run(*[("small", 1000, 1)] * 5), run(*[("small", 3000, 1)] * 5)) == []
    assert names(run(*[("small", 10_000, 1)] * 5), run(*[("small", 30_000, 1)] * 5)) == ["small"]


def test_more_calls_that_may_be_noise_are_not_the_same():
    before, after = (run(*[("small", ns, 1) for ns in (5000, 15_000) * pairs]) for pairs in (10, 11))
    row = gp.compare(before, after).kernels.filter(name="small").select("verdict", "note").row(0)
    assert row == ("uncertain", "runs 1.1 times as often")


def test_stalls_do_not_hide_many_more_calls():
    usual, stalled = ("small", 20_000, 1), ("small", 400_000, 1)
    before = run(stalled, *[usual] * 4)
    assert "small" in names(before, run(*[usual, usual, stalled, usual, usual] * 3))
    assert "small" not in names(before, run(usual, stalled, usual, stalled, usual))


def test_a_kernel_that_takes_over_other_shapes_says_so():
    before, after = run(*[("gemm", 50_000, 132)] * 24), run(*[("gemm", 100_000, 132)] * 12)
    row = gp.compare(before, after).kernels.filter(name="gemm").select("verdict", "note").row(0)
    assert row == ("slower", "its calls may now do other work")


def test_one_stalled_call_passes():
    usual = [("small", 10_000, blocks) for blocks in range(1, 6)]
    assert names(run(*usual), run(*usual[:4], ("small", 110_000, 5))) == []


def test_a_kernel_that_is_hidden_beside_others_passes():
    before, after = (run(beside=[("side", 400_000 * n, ns) for n in range(8)]) for ns in (5000, 25_000))
    assert gp.compare(before, after).kernels.filter(name="side")["verdict"].item() == "slower"
    assert names(before, after) == []


def test_waiting_in_a_collective_passes_but_more_collectives_fail():
    def reducing(ns, count):
        return run(*[("ncclDevKernel_AllReduce", ns, 1)] * count)

    waited = gp.compare(reducing(100_000, 4), reducing(200_000, 4))
    assert waited.kernels["note"][0] == "collectives include waiting for other ranks"
    assert waited.regressions(0.05).is_empty()
    assert "ncclDevKernel_AllReduce" in names(reducing(100_000, 4), reducing(100_000, 12))


@pytest.fixture(scope="module")
def processes():
    """Six processes on an H200 whose host was busy."""
    return calibration.recorded(calibration.SUBSET)


@pytest.mark.parametrize("workload", ["encoder", "llama", "resnet"])
def test_separate_processes_fail_only_if_they_were_slowed(processes, workload):
    unchanged, slowed = processes[workload].values()
    for before, after in [(slice(0, 1), slice(5, 6)), (slice(3, 6), slice(0, 3))]:
        assert gp.compare(unchanged[before], unchanged[after]).regressions("5%").is_empty()
        assert gp.compare(unchanged[before], slowed[after]).regressions("5%").height


def test_a_trend_finds_more_work_that_the_noise_of_the_host_hides(processes):
    unchanged, slowed = processes["resnet"].values()
    found = gp.trend([*unchanged[:3], *slowed[3:]])
    assert found.runs["ratio"].count() == 0
    assert re.match(r"GPU work rose at run 4, from 1.8\d ms to 2.0\d ms \(\+10", found.sentences[1])
    assert len(gp.trend(unchanged).sentences) == 2
