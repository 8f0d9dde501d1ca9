"""Rules that need hardware counters."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from gpuprof_nb.analysis.findings.scene import Finding, Place, Scene, called
from gpuprof_nb.analysis.findings.work import MOST_OF_A_KIND
from gpuprof_nb.counters.metrics import metrics
from gpuprof_nb.counters.peaks import peak
from gpuprof_nb.counters.roofline import roofline
from gpuprof_nb.model.arrays import matching
from gpuprof_nb.model.units import format_bytes, format_ns, format_share

_PRODUCT = re.compile(r"(?i)gemm|matmul|mat_?mult|conv(?!ert)|cijk_|nvjet|[fdw]grad|fprop")
_IDLE_PERCENT = 1.0


def _located(scene: Scene, name: str | None) -> tuple[int, Place]:
    """The lane's time in this kernel, and where it comes from."""
    rows = scene.kernels[scene.work.kernels["name"].eq_missing(name).to_numpy()[scene.kernels]]
    time = scene.work.duration[rows]
    return int(time.sum()), scene.place_of_source(rows, time) if len(rows) else Place()


def _kernel_ns(scene: Scene) -> int:
    return max(int(scene.work.duration[scene.kernels].sum()), 1)


def memory_bound(scene: Scene) -> Iterator[Finding]:
    kernels, whole = roofline(scene.trace), _kernel_ns(scene)
    bound = kernels.filter(pl.col("device").eq_missing(scene.lane.device), verdict="memory-bound")
    for row in bound.head(MOST_OF_A_KIND).iter_rows(named=True):
        time, place = _located(scene, row["name"])
        time = min(time, row["total_ns"])
        # With no traffic at all, the arithmetic would remain.
        saving = time * (1 - min(row["compute_share"] or 0, 1))
        if saving >= 0.2 * whole and scene.matters(saving, 0):
            rate = f" ({format_bytes(row['bandwidth'])}/s)" if row["bandwidth"] else ""
            compute = (
                f", and {format_share(row['compute_share'])} of peak compute" if row["compute_share"] else ""
            )
            yield scene.finding(
                "memory_bound", saving, place,
                message=f"{called(row['short_name'])} is limited by memory bandwidth",
                evidence=f"It took {format_ns(time)} of {format_ns(whole)} of kernel time, at "
                f"{format_share(row['memory_share'])} of peak bandwidth{rate}{compute}.",
                advice="Move fewer bytes: batch the inputs that share weights, fuse it with its neighbours, "
                "or store the data in a narrower type. Faster arithmetic will not help.",
                kernel=row["short_name"], whole_ns=whole,
            )  # fmt: skip


def no_tensor_cores(scene: Scene) -> Iterator[Finding]:
    trace, device, whole = scene.trace, scene.lane.device, _kernel_ns(scene)
    products = matching(scene.work.kernels["name"], _PRODUCT.search)
    rows = scene.kernels[products[scene.kernels]]
    if not len(rows):
        return
    values = metrics(trace, ["matrix_utilization", "flops_matrix"], strict=False)
    kernels = trace.scan("kernels").select("kernel_id", "name", "short_name", "duration_ns").collect()[rows]
    used = values.group_by("kernel_id").agg(used=(pl.col("value") >= _IDLE_PERCENT).any())
    idle = kernels.join(used.filter(~pl.col("used")), on="kernel_id").group_by("name", "short_name")
    vector, matrix = peak(trace, device, "fp32"), peak(trace, device, "matrix_fp16")
    longest = idle.agg(pl.sum("duration_ns")).sort("duration_ns", descending=True).head(MOST_OF_A_KIND)
    for name, short_name, time in longest.rows():
        saving = time * (1 - np.clip(vector / matrix, 0, 1) if vector and matrix else 1)
        if saving >= 0.1 * whole and scene.matters(saving, 0):
            ratio = (
                f" Their 16-bit peak is {matrix / vector:.0f} times the float32 peak."
                if vector and matrix
                else ""
            )
            yield scene.finding(
                "no_tensor_cores", saving, _located(scene, name)[1],
                message=f"{called(short_name)} multiplies matrices without the tensor cores",
                evidence=f"It took {format_ns(time)} of {format_ns(whole)} of kernel time, and the counters "
                f"show the matrix units idle.{ratio}",
                advice="Use bfloat16 or float16 (torch.autocast), or allow TF32 with "
                'torch.set_float32_matmul_precision("high"). Keep the dimensions multiples of 8.',
                kernel=short_name, whole_ns=whole,
            )  # fmt: skip


RULES = (memory_bound, no_tensor_cores)
