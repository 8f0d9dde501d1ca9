import json

import polars as pl
import pytest

from gpuprof_nb import reconcile
from gpuprof_nb.analysis.attribution import attribute
from tests.corpus import CORPUS, SAMPLES, needs_corpus

AMD = CORPUS / "amd"


def same_work():
    manifest = AMD / "manifest.json"
    listed = json.loads(manifest.read_text()) if manifest.exists() else []
    cases = listed["cases"] if isinstance(listed, dict) else listed
    return sorted({tuple(sorted((c["path"], c["same_work_as"]))) for c in cases if "same_work_as" in c})


@needs_corpus
@pytest.mark.parametrize(("a", "b"), same_work())
def test_recordings_of_the_same_work_leave_nothing_unexplained(a, b):
    result = reconcile(AMD / a, AMD / b)
    assert result.matched == min(trace.summary()["calls"].sum() for trace in result.traces)
    assert "unexplained" not in result.differences["cause"]


@needs_corpus
def test_fills_are_kernels_to_one_tool():
    result = reconcile(
        AMD / "rocprof-v1/ck-gemm-hip-trace/results.db", AMD / "rocprof-compute/ck-gemm-mi100-run1"
    )
    assert result.matched == 12
    assert result.differences.select("trace", "count", "cause").rows() == [(1, 3, "runtime_kernel")]
    assert set(result.unmatched["copy_id"]) == set(result.traces[0].copies.filter(kind="memset")["copy_id"])


@needs_corpus
def test_triton_chose_another_configuration():
    result = reconcile(
        AMD / "rocprof-v3/torch-matmul-kernel-trace", AMD / "rocprof-compute/torch-matmul-mi325x-v1"
    )
    assert result.matched == 70
    assert result.matches.filter("config_differs")["name"].to_list() == ["matmul_kernel"] * 12
    assert result.merged().counters["kernel_id"].n_unique() == 58


@needs_corpus
def test_no_name_alike_and_random_grids():
    result = reconcile(
        AMD / "rocprof-v2/fmla-kernel-trace", AMD / "rocprof-compute/fmla-mi308x/timestamps.csv"
    )
    assert (result.matched, result.matches["config_differs"].sum()) == (187, 129)


@needs_corpus
def test_the_join_of_replay_passes_dropped_them():
    result = reconcile(AMD / "rocprof-v2/fmla-kernel-trace", AMD / "rocprof-compute/fmla-mi308x")
    assert result.matched == 58
    assert result.unmatched["cause"].to_list() == ["replay_pass"] * 129


@needs_corpus
def test_counters_land_on_a_timeline():
    result = reconcile(
        AMD / "rocprof-v1/laplacian/results.csv", AMD / "rocprof-v1/laplacian/data_movement.csv"
    )
    merged = result.merged()
    fetched = merged.counters.filter(counter="FETCH_SIZE").join(merged.kernels, on="kernel_id")
    assert result.matched == fetched["start_ns"].count() == 1004
    assert fetched["value"].sum() == pytest.approx(1987916104.75)


@needs_corpus
def test_two_files_of_one_run_share_a_clock():
    result = reconcile(AMD / "rocprof-v3/matmul-sys-trace", AMD / "perfetto/matmul-rocprofv3")
    assert result.clocks["offset_ns"].to_list() == [0]


@pytest.mark.parametrize("ncu", ["ncu-raw.csv*", "ncu-details.csv*"])
def test_three_nvidia_tools(ncu):
    patterns = "kineto-a.json*", "proton.chrome_trace*", ncu
    result = reconcile([next((SAMPLES / "transformer").glob(pattern)) for pattern in patterns])
    assert result.matched == result.matches.height == 182
    assert not result.matches["config_differs"].any()
    assert not result.clocks["same_run"].any()
    merged = result.merged()
    ops = merged.kernels.with_columns(attribute(merged, "op"))
    read = merged.counters.filter(counter="dram__bytes_read.sum").join(ops, on="kernel_id")
    assert read.filter(pl.col("op").is_not_null())["value"].sum() == pytest.approx(1.9656e9, rel=1e-4)
