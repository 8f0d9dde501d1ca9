"""From asking to having a table of counters for one training step: gpuprof_nb beside Nsight Compute.

    python benchmarks/counters.py [PRESETS ...]

Both collect the same counters for the same kernels, with clocks and caches left alone. gpuprof_nb is asked
in the process that already has the model, as in a notebook. ncu cannot be, so its time includes starting one.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gpuprof_nb as gp
import gpuprof_nb.magics  # as `%load_ext` has done by the time one asks

SETUP = """
import torch
layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, dropout=0, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 2).to("cuda", torch.bfloat16)
optimizer, batch = torch.optim.SGD(model.parameters(), 0.01), torch.randn(16, 512, 1024, device="cuda").bfloat16()

def step():
    optimizer.zero_grad()
    model(batch).float().pow(2).mean().backward()
    optimizer.step()
    torch.cuda.synchronize()

step()
"""


def with_ncu(counters: list[str]) -> tuple[float, gp.Trace]:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "ncu.csv")
        command = ["ncu", "--clock-control=none", "--cache-control=none", "--profile-from-start=off", "--csv"]
        command += ["--page=raw", f"--log-file={table}", f"--metrics={','.join(counters)}"]
        began = time.perf_counter()
        script = SETUP + "with torch.cuda.profiler.profile(): step()"
        subprocess.run([*command, sys.executable, "-c", script], check=True)
        return time.perf_counter() - began, gp.load(table)


def main() -> None:
    names: dict = {}
    began = time.perf_counter()
    exec(SETUP, names)
    print(
        f"{names['torch'].cuda.get_device_name()}; starting the program takes {time.perf_counter() - began:.1f} s"
    )
    print("| counters | passes | kernels | gpuprof_nb, s | ncu, s | ratio |\n|---|---|---|---|---|---|")
    for presets in sys.argv[1:] or ["memory", "memory,tensor"]:
        began = time.perf_counter()
        with gp.profile(counters=presets) as profile:
            names["step"]()
        kernels = profile.trace.metrics()["kernel_id"].n_unique()
        ours = time.perf_counter() - began
        theirs, reference = with_ncu(profile.trace.counters["counter"].unique().to_list())
        assert reference.kernels.height == profile.trace.counters["kernel_id"].n_unique() == kernels
        passes = profile.trace.source.details["passes"]
        print(f"| {presets} | {passes} | {kernels} | {ours:.2f} | {theirs:.1f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
