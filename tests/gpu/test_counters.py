"""Hardware counters against known answers. These need the GPU to themselves."""

import shutil
import sys

import polars as pl
import pytest

import gpuprof_nb as gp

pytestmark = pytest.mark.gpu

GIB = 2**30
LARGE = """
alone()
big = torch.ones(2**28, device="cuda")
a = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
def large():
    big.add_(1); a @ a
large(); torch.cuda.synchronize()
"""


def test_known_traffic_and_operations_are_counted_and_results_are_unchanged(gpu, record_property):
    trace = gpu.trace(
        LARGE + "with gp.profile(counters='memory,tensor') as p: large()\nassert big[5].item() == 3"
    )
    read = trace.metrics("read_bytes")["value"][0]
    operations = trace.metrics("flops_matrix_bf16")["value"][1]
    record_property("read, operations", (read / GIB, operations / (2 * 8192**3)))
    assert read == pytest.approx(GIB, rel=0.02)
    assert operations == pytest.approx(2 * 8192**3, rel=0.03)
    assert (trace.health.ok, trace.source.serialized) == (True, True)


def test_many_dispatches_a_filter_a_graph_and_every_preset(gpu):
    gpu.run("""
        alone()
        sizes = [torch.ones(2**20 * (1 + n % 7), device="cuda") for n in range(80)]
        graph = graph_of(x.neg_)
        with gp.profile(counters="sm__ctas_launched.sum") as p:
            for tensor in sizes:
                tensor.add_(1)
            graph.replay()
        counted = p.trace.counters.filter(counter="sm__ctas_launched.sum")
        assert counted["value"].to_list() == p.trace.kernels["blocks"][:80].to_list(), p.trace.health
        assert p.trace.health.ok and p.trace.health.counts["not_replayed"] == 1
        with gp.profile(counters="memory compute tensor occupancy cache stalls roofline", kernel="add", launches="1:2") as p:
            x.add_(1); x.neg_(); sizes[6].add_(1); x.add_(1)
        assert p.trace.counters["kernel_id"].unique().to_list() == [2] and p.trace.health.ok, p.trace.health
        assert len(by_torch_profiler(x.neg_)) == 1
        assert "dram__bytes_read" in gp.list_counters("dram")["name"]
    """)


@pytest.mark.parametrize("seconds", [0.2, 4])
def test_sampled_bytes_sum_to_the_traffic_and_peak_under_their_kernels(gpu, seconds, record_property):
    code = f"with gp.profile(sample='20us') as p:\n    for _ in range(20):\n        big.add_(1); time.sleep({seconds / 20})"
    trace = gpu.trace(LARGE + code)
    reads = trace.samples.filter(counter="dram__bytes_read.sum")
    record_property("read", (reads["value"].sum() / (20 * GIB), reads.height, trace.health.messages))
    assert reads["value"].sum() == pytest.approx(20 * GIB, rel=0.05)
    peaks = reads.filter(pl.col("value") > pl.col("value").max() / 4)
    under = peaks.join_asof(
        trace.kernels.select("start_ns", until="end_ns"), left_on="end_ns", right_on="start_ns"
    )
    assert (under["start_ns"] < under["until"]).fill_null(False).all()
    assert trace.metrics("read_bytes")["value"].to_list() == pytest.approx([GIB] * 20, rel=0.05)


def test_values_agree_with_nsight_compute_s(gpu, record_property):
    if not shutil.which("ncu"):
        pytest.skip("ncu is not installed")
    names = "dram__bytes_read.sum,dram__bytes_write.sum,sm__inst_executed.sum,gpu__time_duration.sum"
    ours = gpu.trace(LARGE + f"with gp.profile(counters={names!r}) as p: large()")
    script = gpu.script(LARGE + "with torch.cuda.profiler.profile(): large()")
    settings = [
        "--clock-control",
        "none",
        "--cache-control",
        "none",
        "--profile-from-start",
        "off",
        "--print-units",
        "base",
    ]
    gpu.execute(
        "ncu",
        *settings,
        "--metrics",
        names,
        "--csv",
        "--page",
        "raw",
        "--log-file",
        "ncu.csv",
        "--export",
        "report",
        sys.executable,
        script,
    )
    both = ours.counters.join(gp.load(gpu.folder / "ncu.csv").counters, on=["kernel_id", "counter"])
    ratios = (both["value"] / both["value_right"]).round(4).to_list()
    record_property("ratios", list(zip(both["kernel_id"], both["counter"], ratios, strict=True)))
    assert ratios == pytest.approx([1] * 8, abs=0.05)
    exported = gp.load(gpu.folder / "report.ncu-rep").counters
    again = exported.join(both, on=["kernel_id", "counter"], suffix="_ours")
    assert again["value"].to_list() == pytest.approx(again["value_right"].to_list())
    assert again.height == 8
