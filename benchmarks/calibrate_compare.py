"""How often `compare` raises a false alarm, and how often it finds a slowdown.

python benchmarks/calibrate_compare.py runs FOLDER      # separate processes, as record_runs.py leaves them
python benchmarks/calibrate_compare.py trend FOLDER     # series of them
python benchmarks/calibrate_compare.py steps TRACE...   # pairs of single steps of any traces
python benchmarks/calibrate_compare.py subset FOLDER    # rewrites the part of those processes that the tests use
"""

from __future__ import annotations

import argparse
import random
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import gpuprof_nb as gp
from gpuprof_nb.analysis.compare.change_points import levels, work_levels
from gpuprof_nb.analysis.compare.steady_steps import RunSteps, compared, timeline_of
from gpuprof_nb.analysis.compare.step_time import idle_noise, parts_of
from gpuprof_nb.analysis.compare.verdicts import MOVED

LIMIT, TIGHT_LIMIT = 0.05, 0.02
_MATTERS = 0.02  # a planted slowdown counts if it adds this share to the kernel time outside collectives
REPEATS = (1, 3, 5)
SUBSET = Path(__file__).parents[1] / "tests/analysis/compare/processes"
Variants = dict[int, list[gp.Trace]]
"""A workload's run in each process, by the slowdown in percent that was aimed at. 0 is unchanged."""


def recorded(folder: Path) -> dict[str, Variants]:
    workloads: dict[str, Variants] = defaultdict(lambda: defaultdict(list))
    for process in map(gp.load, sorted(folder.glob("process-*"))):
        for name in sorted(process.ranges["name"].unique()):
            if run := re.fullmatch(r"(\w+) \+(\d+)", name):
                workloads[run[1]][int(run[2])].append(process.filter(range=name))
    return {name: dict(sorted(variants.items())) for name, variants in workloads.items()}


def write_subset(folder: Path) -> None:
    """Four steps of each unchanged run and largest slowdown, in six processes."""
    for path in sorted(folder.glob("process-*"))[:6]:
        process = gp.load(path)
        kept = process.filter(range=re.compile(r" \+(0|10)$")).filter(range=re.compile("^step [0-3]$"))
        # No work is missing between the steps of a run, so the filters are not recorded.
        kept.replace(replace(process.source, paths=())).save(SUBSET / path.name)


def _steady_steps(run: gp.Trace) -> RunSteps:
    return compared([timeline_of(run)], by_steps=True)[0]


def describe(variants: Variants) -> Iterator[dict[str, Any]]:
    """The median step and its GPU work, and their relative standard deviations between processes."""
    for percent, runs in variants.items():
        parts = np.array([parts_of(_steady_steps(run)).mean(axis=0) for run in runs])
        row: dict[str, Any] = {"aimed_at": percent}
        for name, ns in {"step": parts.sum(axis=1), "work": parts[:, 0]}.items():
            row |= {f"{name}_ms": np.median(ns) / 1e6, f"{name}_variation": ns.std(ddof=1) / ns.mean()}
        yield row


def outcome(before: Sequence[gp.Trace], after: Sequence[gp.Trace]) -> dict[str, bool]:
    result = gp.compare(before, after)
    step = result.step_time.row(0, named=True)
    return {
        "step_slower": step["verdict"] == "slower",
        "step_faster": step["verdict"] == "faster",
        "interval_holds_1": step["low"] <= 1 <= step["high"],
        "total_slower": result.total["verdict"][0] == "slower",
        "any_kernel_moved": result.kernels.filter(MOVED).height > 0,
        "fails_gate": result.regressions(LIMIT).height > 0,
        "fails_step_gate": result.regressions(LIMIT, gate="step").height > 0,
        "fails_tight_gate": result.regressions(TIGHT_LIMIT).height > 0,
    }


def calibrate_runs(variants: Variants, trials: int) -> Iterator[dict[str, Any]]:
    """The share of comparisons with each outcome. All runs in a comparison come from different processes."""
    base = variants[0]
    for (percent, changed), repeats in product(variants.items(), REPEATS):
        rng, outcomes = random.Random(0), []
        for _ in range(trials if percent else 4 * trials):  # false alarms are rare, so they need more trials
            chosen = rng.sample(range(len(base)), 2 * repeats)
            sides = [base[n] for n in chosen[:repeats]], [changed[n] for n in chosen[repeats:]]
            outcomes.append(outcome(*sides))
        yield {"aimed_at": percent, "runs": repeats, **pl.DataFrame(outcomes).mean().row(0, named=True)}


def calibrate_trend(variants: Variants, trials: int) -> Iterator[dict[str, Any]]:
    """Series of 20 runs from different processes, of which the last 8 have the slowdown."""
    rng, base = random.Random(0), list(map(_steady_steps, variants[0]))
    for percent, runs in variants.items():
        changed, found = list(map(_steady_steps, runs)), []
        for _ in range(trials):
            chosen = rng.sample(range(len(changed)), 20)
            series = [base[n] for n in chosen[:12]] + [changed[n] for n in chosen[12:]]
            points, marks = [[parts_of(run)] for run in series], {}
            for part, stretches in (
                ("step", levels(points, idle_noise(series))),
                ("work", work_levels(points)),
            ):
                starts = [level[0] for level in stretches[1:]]
                marks |= {f"{part}_changed": bool(starts), f"{part}_at_the_right_run": starts == [12]}
            found.append(marks)
        yield {"aimed_at": percent, **pl.DataFrame(found).mean().row(0, named=True)}


def step_pairs(trace: gp.Trace, most: int) -> list[tuple[gp.Trace, ...]]:
    """Ordered pairs of single steps that launch the same number of kernels. Warm-up is left out."""
    rng, table = random.Random(0), trace.steps()
    counts = table.group_by("step").agg(pl.sum("kernels"), pl.col("warm_up").any()).filter(~pl.col("warm_up"))
    numbers = counts.filter(pl.col("kernels") == pl.col("kernels").mode().max())["step"].sort().to_list()
    steps = [trace.filter(step=number) for number in rng.sample(numbers, min(len(numbers), most))]
    pairs = list(permutations(steps, 2))
    return rng.sample(pairs, min(len(pairs), most))


def _altered(trace: gp.Trace, factor: pl.Expr, *columns: pl.Expr) -> gp.Trace:
    """A synthetic copy in which kernels take `factor` times as long. `factor` may use `category`."""
    categories = trace.work().drop_nulls("kernel_id").select("kernel_id", "category")
    kernels = trace.kernels.join(categories, on="kernel_id", maintain_order="left")
    duration = (pl.col("duration_ns") * factor).round().cast(pl.Int64)
    kernels = kernels.with_columns(*columns, duration_ns=duration, end_ns=pl.col("start_ns") + duration)
    return trace.replace(kernels=kernels.select(trace.kernels.columns))


def _is(category: str) -> pl.Expr:
    return pl.col("category") == category


def slower_gemms(trace: gp.Trace) -> gp.Trace:
    return _altered(trace, pl.when(_is("gemm")).then(1.3).otherwise(1))


def renamed_attention(trace: gp.Trace) -> gp.Trace:
    names = (
        pl.when(_is("attention")).then("v2_" + pl.col(name).cast(pl.String)).otherwise(pl.col(name).cast(pl.String))
        .cast(pl.Categorical).alias(name)
        for name in ("name", "raw_name", "short_name")
    )  # fmt: skip
    return _altered(trace, pl.when(_is("attention")).then(1.7).otherwise(1), *names)


def tripled_kernel(trace: gp.Trace) -> gp.Trace:
    """The kernel with the third most time, collectives aside, is launched three times as often."""
    ranked = trace.summary(["name", "category"]).filter(~_is("communication"))["name"].cast(pl.String)
    again = trace.kernels.filter(pl.col("name") == ranked.head(3)[-1])
    kernels = pl.concat([trace.kernels, again, again]).sort("start_ns")
    return trace.replace(kernels=kernels.with_columns(kernel_id=pl.int_range(pl.len())))


def most_kernels_slower(trace: gp.Trace) -> gp.Trace:
    """Each kernel has its own factor, from 1 to 2.5."""
    names = trace.kernels["name"].cast(pl.String).unique()
    factors = {name: 1 + 1.5 * zlib.crc32(name.encode()) / 2**32 for name in names}
    return _altered(trace, pl.col("name").cast(pl.String).replace_strict(factors))


PLANTED: tuple[Callable[[gp.Trace], gp.Trace], ...] = (
    slower_gemms, renamed_attention, tripled_kernel, most_kernels_slower,
)  # fmt: skip


def _own_ns(trace: gp.Trace) -> int:
    return trace.summary("category").filter(~_is("communication"))["total_ns"].sum()


def calibrate_steps(trace: gp.Trace, most: int) -> str:
    pairs = step_pairs(trace, most)

    def failing(tried: Sequence[Sequence[gp.Trace]]) -> str:
        return f"{sum(gp.compare(*pair).regressions(LIMIT).height > 0 for pair in tried)} of {len(tried)}"

    figures = [f"unchanged {failing(pairs)}"]
    for plant in PLANTED:
        changed = [(a, c) for a, b in pairs[:10] if _own_ns(c := plant(b)) > (1 + _MATTERS) * _own_ns(b)]
        figures += [f"{plant.__name__} {failing(changed)}"] if changed else []
    return ", ".join(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=("runs", "trend", "steps", "subset"))
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=100, help="comparisons for each figure")
    args = parser.parse_args()
    for path in args.paths:
        if args.kind == "subset":
            write_subset(path)
        elif calibrate := {"runs": calibrate_runs, "trend": calibrate_trend}.get(args.kind):
            for workload, variants in recorded(path).items():
                tables = map(pl.DataFrame, (describe(variants), calibrate(variants, args.trials)))
                print(
                    workload, *(table.write_csv(float_precision=3) for table in tables), sep="\n", flush=True
                )
        else:
            print(
                f"{path}: pairs that fail the gate: {calibrate_steps(gp.load(path), args.trials)}", flush=True
            )


if __name__ == "__main__":
    main()
