"""How often `compare` is wrong, on simulated programs whose truth is known.

Usage: python benchmarks/calibrate_compare.py [--trials N] [--seed S]
"""

import argparse
from dataclasses import dataclass

import numpy as np
import polars as pl

from gpuprof_nb import compare
from gpuprof_nb.model.build import build_trace
from gpuprof_nb.model.source import Source


@dataclass(frozen=True)
class Machine:
    """Standard deviations between runs: of all kernels together, and of each by itself."""

    kernels: int
    shared: float
    own: float


MACHINES = {
    "1 kernel, 2% a run": Machine(1, 0.02, 0.0),
    "30 kernels, 2% a run": Machine(30, 0.02, 0.005),
    "300 kernels, 2% a run": Machine(300, 0.02, 0.005),
    "30 kernels, 2% each": Machine(30, 0.0, 0.02),
    "300 kernels, 2% each": Machine(300, 0.0, 0.02),
}


class Program:
    """Kernels of 3 us to 1 ms, with 20 to 100 calls each."""

    def __init__(self, machine, rng):
        self.machine, self.rng = machine, rng
        self.typical_ns = np.exp(rng.uniform(np.log(3e3), np.log(1e6), machine.kernels))
        self.kernel = np.repeat(np.arange(machine.kernels), rng.integers(20, 101, machine.kernels))
        self.names = pl.Series([f"k{n}" for n in range(machine.kernels)], dtype=pl.Categorical)

    def run(self, slowdown=1.0):
        """One trace. `slowdown` applies to the kernel `k0`."""
        rng, machine, calls = self.rng, self.machine, len(self.kernel)
        speed = np.exp(rng.normal(0, machine.shared) + rng.normal(0, machine.own, machine.kernels))
        speed[0] *= slowdown
        # Student's t with 3 degrees of freedom; and 1 call in 50 stalls, by a factor of infinite variance.
        jitter = np.exp(0.02 * rng.standard_t(3, calls).clip(-50, 50))
        stalls = np.where(rng.random(calls) < 0.02, 1 + rng.pareto(1.5, calls), 1)
        durations = ((self.typical_ns * speed)[self.kernel] * jitter * stalls).astype(np.int64)
        kernels = pl.DataFrame({"name": self.names.gather(self.kernel), "duration_ns": durations})
        return build_trace({"kernels": kernels}, Source("gpuprof", synthetic=True))


def trial(machine, runs, slowdown, rng):
    """Whether any kernel or the total got a verdict; and the row of `k0`."""
    program = Program(machine, rng)
    result = compare([program.run() for _ in range(runs)], [program.run(slowdown) for _ in range(runs)])
    verdicts = pl.concat([result.kernels["verdict"], result.total["verdict"]])
    return verdicts.is_in(["faster", "slower"]).any(), result.kernels.filter(name="k0").row(0, named=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("| Program | Any false verdict, 1 run | 3 runs | 10% found, 3 runs | Interval holds the truth |")
    print("|---|---|---|---|---|")
    for name, machine in MACHINES.items():
        rng = np.random.default_rng(args.seed)
        false = [np.mean([trial(machine, runs, 1.0, rng)[0] for _ in range(args.trials)]) for runs in (1, 3)]
        slowed = [trial(machine, 3, 1.1, rng)[1] for _ in range(args.trials)]
        found = np.mean([row["verdict"] == "slower" for row in slowed])
        covered = np.mean([row["low"] <= 1.1 <= row["high"] for row in slowed])
        print(f"| {name} | {false[0]:.1%} | {false[1]:.1%} | {found:.1%} | {covered:.1%} |", flush=True)


if __name__ == "__main__":
    main()
