"""Records the runs on which `calibrate_compare.py` measures false alarms and detection. Needs an NVIDIA GPU.

    python benchmarks/record_runs.py FOLDER [--seconds 80]

Each process builds three models with random weights, and records each of them unchanged and with three real
slowdowns, in a random order. Processes warm up together, to save time, and then record one at a time. Each leaves
one trace, in which a range such as "llama +5" holds the steps of one run.
"""

# ruff: noqa: E402
from __future__ import annotations

import argparse
import multiprocessing
import os
import random
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

BEGAN = time.monotonic()
os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # a process cannot fork once it has started CUDA

import torch
import torch._dynamo  # which each process's optimizer would import again
from transformers import LlamaConfig, LlamaForCausalLM, ResNetConfig, ResNetModel

from gpuprof_nb import profile
from gpuprof_nb import range as marked

Step = Callable[[], object]
STEPS, PROCESSES_AT_ONCE, MOST_PROCESSES = 8, 11, 33


def llama() -> dict[int, Step]:
    """Training, limited by the GPU. The slowdown is a larger batch: the same launches, each a little longer."""
    config = LlamaConfig(
        hidden_size=2048, intermediate_size=5632, num_hidden_layers=2,
        num_attention_heads=16, num_key_value_heads=4, vocab_size=4096, use_cache=False,
    )  # fmt: skip
    with torch.device("cuda"):
        model = LlamaForCausalLM(config).to(torch.bfloat16)
        tokens = torch.randint(4096, (67, 128))
    optimizer = torch.optim.AdamW(model.parameters(), 1e-5, fused=True)

    def step(batch: torch.Tensor) -> None:
        model(batch, labels=batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return {percent: partial(step, tokens[:size]) for percent, size in {10: 67, 5: 63, 3: 61, 0: 58}.items()}


def resnet() -> dict[int, Step]:
    """ResNet-101 on a small batch, limited by the host. The slowdown is more launches: some blocks run twice."""
    with torch.device("cuda"):
        model = ResNetModel(ResNetConfig(depths=[3, 4, 23, 3])).eval().half()
        images = torch.randn(8, 3, 224, 224).half().to(memory_format=torch.channels_last)
    model.to(memory_format=torch.channels_last)
    *early, last = model.encoder.stages

    @torch.no_grad()
    def step(repeated: int) -> None:
        x = model.embedder(images)
        for block in [*early, *list(early[-1].layers)[1 : 1 + repeated], last]:
            x = block(x)
        model.pooler(x)

    return {percent: partial(step, blocks) for percent, blocks in {0: 0, 3: 1, 5: 2, 10: 4}.items()}


def encoder() -> dict[int, Step]:
    """A transformer replayed as a CUDA graph. The slowdown is a new kernel: checks for NaN between layers."""
    with torch.device("cuda"):
        layers = [
            torch.nn.TransformerEncoderLayer(768, 12, 3072, 0.0, "gelu", batch_first=True).half()
            for _ in range(16)
        ]
        text = torch.randn(1, 128, 768).half()

    @torch.no_grad()
    def forward(checks: int) -> None:
        x = text
        for number, layer in enumerate(layers):
            x = layer(x)
            for _ in range(number, checks, len(layers)):
                x = x.nan_to_num()

    def captured(checks: int) -> Step:
        forward(checks)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            forward(checks)
        return lambda keep_alive=forward: graph.replay()

    return {percent: captured(checks) for percent, checks in {0: 0, 3: 13, 5: 22, 10: 44}.items()}


def warmed_up() -> dict[str, Step]:
    runs: dict[str, Step] = {}
    for workload in (encoder, resnet, llama):
        try:
            steps = workload()
            for step in steps.values():
                step()
            torch.cuda.synchronize()
            runs |= {f"{workload.__name__} +{percent}": step for percent, step in steps.items()}
        except Exception:
            traceback.print_exc()
    torch.cuda.empty_cache()
    return runs


def record(folder: Path, parent: Connection) -> None:
    torch.set_num_threads(1)
    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles a kernel for each shape
    runs = list(warmed_up().items())
    random.Random(folder.name).shuffle(runs)
    with profile(lines=False, detach="never"):  # loads the collector while the others warm up
        torch.zeros(1, device="cuda")
    parent.send("ready")
    parent.recv()
    with profile(lines=False, detach="never") as recording:
        for name, step in runs:
            step()
            torch.cuda.synchronize()
            with marked(name):
                for number in range(STEPS):
                    with marked(f"step {number}"):
                        step()
                        torch.cuda.synchronize()
    parent.send("recorded")
    recording.trace.save(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=80, help="stop after this long")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    context = multiprocessing.get_context("fork")

    def left() -> float:
        return max(BEGAN + args.seconds - time.monotonic(), 0)

    def answer(child: Connection, patience: float) -> str | None:
        with suppress(EOFError, OSError):
            return str(child.recv()) if child.poll(min(patience, left())) else None
        return None

    for first in range(0, MOST_PROCESSES, PROCESSES_AT_ONCE):
        if left() < 10:
            break
        children = {}
        for number in range(first, first + PROCESSES_AT_ONCE):
            ours, theirs = context.Pipe()
            children[ours] = context.Process(
                target=record, args=(args.folder / f"process-{number:02}", theirs)
            )
            children[ours].start()
            theirs.close()
        ready = [child for child in children if answer(child, left())]
        print(f"{len(ready)} processes are ready, {left():.0f} s left", flush=True)
        for child in ready:
            if left() > 1:
                child.send("record")
                print(f"{answer(child, 10)}, {left():.0f} s left", flush=True)
                time.sleep(0.1)  # a process that ends holds the driver for a moment
        for process in children.values():
            process.join(min(1, left()))
            process.kill()


if __name__ == "__main__":
    main()
