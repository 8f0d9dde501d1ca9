"""Records the samples that come from gpuprof_nb's own collector. Needs PyTorch and an NVIDIA GPU.

python sample_traces/record.py [FOLDER]
"""

import sys
from pathlib import Path

import polars as pl
from IPython.core.interactiveshell import InteractiveShell

import gpuprof_nb as gp

SETUP = """\
%load_ext gpuprof_nb
import torch
torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, dropout=0, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 2).to("cuda", torch.bfloat16)
optimizer = torch.optim.AdamW(model.parameters())
batches = torch.randn(5, 16, 512, 1024).bfloat16().pin_memory()

big = torch.ones(2**28, device="cuda")
a = torch.randn(8192, 8192, device="cuda", dtype=torch.bfloat16)
single, wide = a[:4096, :4096].float(), torch.randn(2, 2**22, device="cuda")
"""
STEP = """\
for batch in batches:
    inputs = batch.to("cuda", non_blocking=True)
    with gp.range("forward"):
        loss = model(inputs).float().pow(2).mean()
    loss.backward()
    with gp.range("optimizer"):
        optimizer.step()
        optimizer.zero_grad()
"""
KERNELS = """\
big.add_(1)                 # reads and writes 1 GiB
product = a @ a             # 8192 x 8192 x 8192, bfloat16
slow = single @ single      # 4096 x 4096 x 4096, float32
weights = wide.softmax(1)   # two rows of 4 million
"""


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    shell = InteractiveShell.instance(user_ns={"gp": gp})
    shell.run_cell(SETUP).raise_error()

    def profile(flags: str, cell: str) -> gp.Trace:
        shell.run_cell(f"%%gpuprofile -o trace --warmup 2 {flags}\n{cell}").raise_error()
        trace = shell.user_ns["trace"]
        return trace.replace(devices=trace.devices.with_columns(host=pl.lit(None)))

    profile("", STEP).save(folder / "training_step")
    profile("--ops --memory", STEP).save(folder / "training_step_ops")
    # A GPU cannot sample while it replays, so the two kinds of counter come from two runs.
    sampled = profile("--sample 20us", KERNELS)
    counted = profile("--counters memory,roofline,occupancy,cache,stalls,tensor", KERNELS)
    gp.reconcile(sampled, counted).merged().save(folder / "counters")


if __name__ == "__main__":
    main()
