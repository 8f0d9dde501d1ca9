"""Time to reconcile two large traces, beside the time to load them.

Usage: python benchmarks/reconcile.py [DISPATCHES...]

The traces are synthetic rocprofv3 kernel traces of a training loop on two streams. The second lacks 0.5%
of the first, has 0.5% of its own, and numbers its dispatches afresh, so that ids give nothing away.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import gpuprof_nb as gp

KERNELS, STEP = 200, 1500


def write(path, kernel, start, duration, suffix):
    names = pl.Series(
        [f"void model::kernel_{n}<float, {n % 7}>(float*, int){suffix}" for n in range(2 * KERNELS)]
    )
    ids, stream = np.arange(1, len(kernel) + 1), 1 + (kernel % 5 == 0)
    columns = {
        "Kind": "KERNEL_DISPATCH", "Agent_Id": "Agent 2", "Queue_Id": stream, "Stream_Id": stream,
        "Thread_Id": 100, "Dispatch_Id": ids, "Kernel_Id": kernel, "Kernel_Name": names.gather(kernel),
        "Correlation_Id": ids, "Start_Timestamp": start, "End_Timestamp": start + duration,
        "LDS_Block_Size": 0, "Scratch_Size": 0, "VGPR_Count": 32, "Accum_VGPR_Count": 0, "SGPR_Count": 32,
        "Workgroup_Size_X": 256, "Workgroup_Size_Y": 1, "Workgroup_Size_Z": 1,
        "Grid_Size_X": 256 * (1 + kernel), "Grid_Size_Y": 1, "Grid_Size_Z": 1,
    }  # fmt: skip
    pl.DataFrame(columns).write_csv(path, quote_style="non_numeric")


def write_pair(folder, count, one_run):
    """Returns how many dispatches the two have in common."""
    rng = np.random.default_rng(count)
    kernel = np.resize(rng.integers(0, KERNELS, STEP), count)

    def times():
        duration = ((2000 + 100 * kernel) * rng.lognormal(0, 0.03, count)).astype(np.int64)
        return 10**15 + np.cumsum(duration + rng.integers(500, 3000, count)) - duration, duration

    start, duration = times()
    write(folder / "a.csv", kernel, start, duration, "")
    if one_run:
        start = start + 3 * 10**9 + ((start - start[0]) * 50e-6).astype(np.int64)
    else:
        start, duration = times()
    fate = rng.random(count)
    rows = np.sort(np.concatenate([np.flatnonzero(fate > 0.005), np.flatnonzero(fate > 0.995)]))
    extra = np.append(False, np.diff(rows) == 0)
    kernel = np.where(extra, rng.integers(0, 2 * KERNELS, len(rows)), kernel[rows])
    start = start[rows] + extra * (duration[rows] + 100)
    write(folder / "b.csv", kernel, start, np.where(extra, 200, duration[rows]), " [clone .kd]")
    return int((fate > 0.005).sum())


def fastest(work):
    timings = []
    for _ in range(3):
        began = time.perf_counter()
        result = work()
        timings.append(time.perf_counter() - began)
    return min(timings), result


def measure(folder, count, one_run):
    common = write_pair(folder, count, one_run)
    load_s, traces = fastest(lambda: [gp.load(folder / name) for name in ("a.csv", "b.csv")])
    reconcile_s, result = fastest(lambda: gp.reconcile(*(trace.replace() for trace in traces)))
    print(
        f"| {count:,} | {'one run' if one_run else 'separate runs'} | {load_s:.2f} s | {reconcile_s:.2f} s "
        f"| {reconcile_s / load_s:.1f} | {result.matched:,} of {common:,} |",
        flush=True,
    )


def main():
    print("| Dispatches | Recordings of | Load both | Reconcile | Ratio | Matched, of planted |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for count in map(int, sys.argv[1:] or (250_000, 1_000_000)):
            for one_run in (False, True):
                measure(Path(folder), count, one_run)


if __name__ == "__main__":
    main()
