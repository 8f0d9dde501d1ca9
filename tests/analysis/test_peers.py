"""What HolisticTraceAnalysis and TraceLens report for real files, from the corpus's manifests."""

import json

import polars as pl
import pytest

import gpuprof_nb as gp
from gpuprof_nb.analysis import attribution
from tests.corpus import CORPUS, needs_corpus


def per_rank(trace, expected):
    table = trace.breakdown().select(
        "rank",
        span_us=pl.col("span_ns") / 1000,
        idle_us=pl.col("idle_ns") / 1000,
        compute_us=pl.col("compute_ns") / 1000,
        non_compute_us=(pl.col("exposed_communication_ns") + pl.col("exposed_memory_ns")) / 1000,
        overlap_percent=(100 * pl.col("overlap")).round(2),
    )
    assert table.to_dicts() == expected


def rank_0_launches(trace, expected):
    own = trace.launches().filter(rank=0)
    sums = [own[name].sum() / 1000 for name in ("call_ns", "duration_ns", "delay_ns")]
    assert [own.height, *sums] == [expected[key] for key in ("pairs", "cpu_us", "gpu_us", "launch_delay_us")]
    row = trace.breakdown().row(0, named=True)
    assert (row["launches"], row["launch_delay_ns"]) == (own.height, 1000 * expected["launch_delay_us"])


def values_ms(trace, expected):
    ours = {
        "computation_time": "compute_ns", "exposed_comm_time": "exposed_communication_ns",
        "exposed_memcpy_time": "exposed_memory_ns", "busy_time": "busy_ns", "idle_time": "idle_ns",
        "total_time": "span_ns", "total_comm_time": "communication_ns", "total_memcpy_time": "memory_ns",
    }  # fmt: skip
    (row,) = trace.breakdown().to_dicts()
    assert {key: row[ours[key]] / 1e6 for key in expected} == pytest.approx(expected, rel=1e-3)


def op_gpu_time_us(trace, expected):
    ops = trace.ops().filter(pl.col("self_calls") > 0)
    assert dict(ops.select("op", "self_calls").rows()) == {op: one["calls"] for op, one in expected.items()}
    times = {op: 1000 * one["us"] for op, one in expected.items()}
    assert dict(ops.select("op", "self_ns").rows()) == pytest.approx(times, rel=1e-3)


def values(trace, expected):
    sixth = trace.kernels.row(5, named=True)
    assert trace.kernels.height == expected["rows"]
    assert expected["sixth_name_contains"] in sixth["name"]
    adds = trace.counters.filter(
        pl.col("counter").cast(str).str.contains("op_fadd"), kernel_id=sixth["kernel_id"]
    )
    assert adds["value"].to_list() == [expected["sixth_fadd"]]
    assert attribution.attribute(trace, "op")[5] == expected["sixth_inner_op"]
    assert sixth["kernel_id"] in trace.filter(range=expected["sixth_outer_op"]).kernels["kernel_id"]


CHECKS = {check.__name__: check for check in (per_rank, rank_0_launches, values_ms, op_gpu_time_us, values)}
CASES = [
    pytest.param(manifest.parent / case["path"], key, value, id=f"{case['path'].split('/')[1]}-{key}")
    for manifest in sorted(CORPUS.glob("*/manifest.json"))
    for case in json.loads(manifest.read_text())
    for peer in case.get("peer_values", ())
    for key, value in peer.items()
    if key not in ("tool", "source", "definition")
]


@needs_corpus
def test_the_corpus_has_values_of_peers():
    assert len(CASES) >= 6


@pytest.mark.parametrize(("path", "key", "expected"), CASES)
def test_a_peers_result_is_reproduced(path, key, expected):
    CHECKS[key](gp.load(path), expected)
