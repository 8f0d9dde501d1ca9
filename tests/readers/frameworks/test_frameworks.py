import json

import pytest

import gpuprof_nb as gp
from tests.corpus import SAMPLES
from tests.readers.files import durations, event, kineto, warnings, write


def load(tmp_path, text):
    return gp.load(write(tmp_path / "t.json", text))


@pytest.mark.parametrize(
    "ts", ["1712195495519695.801", "8796093022207.999", "8796093022208.001", "7315083402928.279"]
)
def test_kineto_times_are_exact(tmp_path, ts):
    trace = load(tmp_path, kineto([event("kernel", "k", 111, 0.007)]).replace("111", ts))
    assert trace.kernels.select("start_ns", "duration_ns").row(0) == (int(ts.replace(".", "")), 7)


def test_the_base_time_may_follow_the_events(tmp_path):
    text = json.dumps(
        {"traceEvents": [event("kernel", "k", 1.5, 1)], "baseTimeNanoseconds": 1790857026000000000}
    )
    trace = load(tmp_path, text)
    assert (trace.kernels["start_ns"][0], trace.source.clock) == (1790857026000001500, "epoch")


def test_syncs_and_annotations_on_gpu_rows_are_not_work(tmp_path):
    events = [
        event("kernel", "k", 100, 1000),
        event("cuda_sync", "Stream Wait Event", 50, 10_000, stream=7, wait_on_stream=9),
        event("gpu_user_annotation", "step", 50, 10_000),
    ]
    trace = load(tmp_path, kineto(events))
    assert trace.summary(copies=True)["total_ns"].to_list() == [1_000_000]
    assert trace.waits.select("kind", "stream", "other_stream").rows() == [("stream_event", 7, 9)]


def test_a_kernel_that_covers_its_stream_is_flagged_and_neighbours_may_overlap(tmp_path):
    events = [event("kernel", "k", 10 * n, 12) for n in range(1, 21)]
    events[2]["dur"] = 10**7
    trace = load(tmp_path, kineto(events))
    assert trace.summary()["total_ns"].sum() == 19 * 12_000
    assert warnings(trace) == {"implausible"}


def test_graphs_collectives_and_pageable_copies(tmp_path):
    collective = {
        "Collective name": "allreduce",
        "In msg nelems": 10,
        "Out msg nelems": 10,
        "dtype": "BFloat16",
        "Group size": 8,
    }
    events = [
        event("cuda_runtime", "cudaGraphLaunch", 1, 1, pid=5, correlation=1),
        event("kernel", "k", 10, 1, correlation=1),
        event("kernel", "ncclDevKernel", 20, 1, correlation=2, **collective),
        event("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 30, 1, bytes=64),
    ]
    trace = load(tmp_path, kineto(events))
    assert trace.kernels.select("graph_id", "collective", "collective_bytes", "group_size").rows() == [
        (0, None, None, None), (None, "allreduce", 20, 8),
    ]  # fmt: skip
    assert trace.copies.select("kind", "pageable", "bytes").rows() == [("h2d", True, 64)]


def test_rocm_grids_are_in_blocks(tmp_path):
    sizes = {"grid": [1024, 1, 1], "block": [256, 1, 1]}
    events = [
        event("cuda_runtime", "hipExtModuleLaunchKernel", 1, 1, correlation=1, **sizes),
        event("kernel", "k", 5, 1, correlation=1),
    ]
    assert load(tmp_path, kineto(events)).kernels["blocks"].to_list() == [4]
    swapped = [event("kernel", "k", 5, 1, grid=[256, 1, 1], block=[524288, 1, 1])]
    trace = load(tmp_path, kineto(swapped, **{"rocprofiler-sdk_version": 1.0}))
    assert trace.kernels.select("blocks", "threads_per_block").row(0) == (2048, 256)


def test_a_real_kineto_trace_links_backward_ops_and_keeps_shapes():
    trace = gp.load(SAMPLES / "transformer/kineto-a.json.gz")
    pairs = trace.ranges.join(trace.ranges, left_on="forward_id", right_on="range_id")
    assert set(pairs.filter(name="AddmmBackward0")["name_right"]) == {"aten::addmm"}
    assert json.loads(trace.ranges.filter(name="aten::addmm")["dtypes"][0])[0] == "c10::BFloat16"
    assert trace.devices.select("name", "arch", "compute_units").rows() == [("NVIDIA H200", "sm_90", 132)]
    assert (trace.kernels.height, sum(durations(trace))) == (182, 1_787_574)


def test_proton_keeps_scopes_in_both_forms():
    for name, total in (("proton.hatchet.gz", 1_789_151), ("proton.chrome_trace.gz", 1_792_979)):
        summary = gp.load(SAMPLES / "transformer" / name).summary(by="range")
        assert (summary["calls"].sum(), summary["total_ns"].sum()) == (182, total)
        assert "step0" in summary["range"]


def test_onnx_runtime_kernels_lie_under_their_ops(tmp_path):
    node = event("Node", "fc1_kernel_time", 10, 50, op_name="MatMul", input_type_shape=[{"float": [1, 128]}])
    work = {"pid": -1, "tid": -1, "op_name": "MatMul", "parent_name": "fc1_kernel_time", "stream": "7"}
    events = [
        node,
        event("Kernel", "sgemm", 90, 4, grid_x="8", **work),
        event("Kernel", "MemcpyDeviceToHost", 95, 2, **work),
    ]
    trace = load(tmp_path, json.dumps(events))
    assert trace.summary(by="op").select("op", "total_ns").rows() == [("MatMul", 4000)]
    assert (trace.copies["kind"].to_list(), trace.ranges["shapes"][0]) == (["d2h"], "[[1, 128]]")


def test_jax_counts_only_stream_lines(tmp_path):
    def label(kind, name, tid=None):
        return {"ph": "M", "pid": 1, "tid": tid, "name": f"{kind}_name", "args": {"name": name}}

    kernel = event(None, "fusion", 5, 2.5, pid=1, tid=14, kernel_details="regs:18 grid:4,2,1 block:128,1,1")
    kernel["args"]["name"] = "jit(f)/dense/dot_general"
    events = [
        label("process", "/device:GPU:0"),
        label("thread", "Stream #14(Compute)", 14),
        label("thread", "XLA Ops", 15),
    ]
    trace = load(tmp_path, json.dumps({"traceEvents": [*events, kernel, {**kernel, "tid": 15}]}))
    assert trace.summary(by=["range", "op", "blocks"]).row(0)[:5] == ("dense", "dot_general", 8, 1, 2500)
