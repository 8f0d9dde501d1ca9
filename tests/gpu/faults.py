"""Faults to plant on a real GPU, each with the cell that follows its finding's advice.

`python -m tests.gpu.faults FOLDER [NAME...]` records both states of each, the healthy workloads, and the
story of the findings notebook. FOLDER/story belongs in sample_traces/findings, and the rest in
tests/analysis/planted.
"""

import sys
import time
from dataclasses import dataclass

SETUP = """
import time, torch
big = torch.randn(2**26, device="cuda")
a = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
"""


@dataclass
class Fault:
    faulty: str
    line: int | None
    mended: str
    setup: str = ""
    flags: str = "--warmup 1"
    mended_flags: str = ""


FAULTS = {
    "launch_bound": Fault(
        setup="rows = list(torch.randn(400, 256, device='cuda')); stacked = torch.stack(rows)",
        faulty="b = a @ a\nfor row in rows:\n    row.mul_(0.5)",
        line=3,
        mended="b = a @ a\nstacked.mul_(0.5);",
    ),
    "host_stall": Fault(
        setup="def prepared(i):\n    time.sleep(0.005)\n    return a\nready = [prepared(i) for i in range(12)]",
        faulty="for i in range(12):\n    batch = prepared(i)\n    b = batch @ a",
        line=3,  # the launch that was late
        mended="for i in range(12):\n    batch = ready[i]\n    b = batch @ a",
    ),
    "sync_in_loop": Fault(
        setup="tall = torch.cat([a] * 8)",
        faulty="total = 0\nfor _ in range(20):\n    loss = (tall @ a).sum()\n"
        "    total += loss.item()\n    sum(range(20000))",
        line=4,
        mended="total = 0\nfor _ in range(20):\n    loss = (tall @ a).sum()\n"
        "    total += loss\n    sum(range(20000))\ntotal.item()",
    ),
    "pageable_copy": Fault(
        setup="host = torch.randn(2**24); pinned = host.pin_memory()",
        faulty="for _ in range(8):\n    batch = host.cuda()\n    b = a @ a",
        line=2,
        mended="for _ in range(8):\n    batch = pinned.cuda(non_blocking=True)\n    b = a @ a",
    ),
    "fusable_run": Fault(
        setup="def gelu(x):\n    return 0.5 * x * (1 + torch.tanh(0.79788 * (x + 0.044715 * x * x * x)))\n"
        "fused = torch.compile(gelu)",
        faulty="for _ in range(4):\n    b = a @ a\n    y = gelu(big)",
        line=3,
        mended="for _ in range(4):\n    b = a @ a\n    y = fused(big)",
    ),
    "small_grid": Fault(
        setup="wide = torch.randn(2, 2**22, device='cuda')",
        faulty="b = a @ a\ny = wide.softmax(1)",
        line=2,
        mended="b = a @ a\ny = (wide - wide.logsumexp(1, keepdim=True)).exp_()",
    ),
    "allocation_in_loop": Fault(
        faulty="for _ in range(12):\n    b = a @ a\n    y = big.repeat(4)\n    del y; torch.cuda.empty_cache()",
        line=4,  # freeing waits for the GPU, so it costs more than allocating
        mended="for _ in range(12):\n    b = a @ a\n    y = big.repeat(4)\n    del y",
    ),
    "warm_up": Fault(
        setup="swish = torch.compile(lambda x: x * x.sigmoid() + 3)",
        faulty="for _ in range(12):\n    b = a @ a\n    y = swish(big)",
        line=3,
        mended="for _ in range(12):\n    b = a @ a\n    y = swish(big)",
        flags="",
        mended_flags="--warmup 1",
    ),
    "throttled": Fault(
        setup="large = torch.randn(16384, 16384, device='cuda', dtype=torch.bfloat16)",
        faulty="for _ in range(150):\n    b = large @ large\ntorch.cuda.synchronize()",
        line=None,
        mended="time.sleep(1.5)\nfor _ in range(10):\n    b = a @ a\n    time.sleep(0.1)",
        flags="",
    ),
    "memory_bound": Fault(
        setup="weights = torch.randn(8192, 8192, device='cuda', dtype=torch.bfloat16); inputs = weights[:1024].clone()",
        faulty="b = a @ a\nys = [row @ weights for row in inputs[:16]]",
        line=2,
        mended="b = a @ a\nys = inputs @ weights",
        flags="--warmup 1 --counters roofline",
    ),
    "no_tensor_cores": Fault(
        setup="single = a.float()",
        faulty="y = big[:4096] * 2\nb = single @ single",
        line=2,
        mended="y = big[:4096] * 2\nwith torch.autocast('cuda', torch.bfloat16):\n    b = single @ single",
        flags="--warmup 1 --counters roofline",
    ),
}


# Each is a setup and a cell.
HEALTHY = {
    "products": ("", "for _ in range(100):\n    b = (a @ a).relu()"),
    "graph": (
        "b = a @ a; graph = torch.cuda.CUDAGraph()\nwith torch.cuda.graph(graph):\n"
        "    for _ in range(5):\n        c = (a @ a).relu()",
        "for _ in range(10):\n    graph.replay()",
    ),
    "streams": (
        "side = torch.cuda.Stream(); staged = torch.randn(2**22).pin_memory()",
        "for _ in range(10):\n    with torch.cuda.stream(side):\n"
        "        batch = staged.cuda(non_blocking=True)\n    torch.cuda.current_stream().wait_stream(side)\n"
        "    for _ in range(4):\n        b = a @ a",
    ),
    "layers": (
        "half = dict(device='cuda', dtype=torch.bfloat16); last = dict(memory_format=torch.channels_last)\n"
        "conv = torch.nn.Conv2d(256, 512, 3, padding=1, bias=False, **half).to(**last)\n"
        "images = torch.randn(128, 256, 56, 56, **half).to(**last).requires_grad_()\n"
        "q = torch.randn(8, 32, 4096, 128, **half).requires_grad_()",
        "for _ in range(4):\n    y = conv(images)\n    torch.autograd.grad(y, [images, conv.weight], y)\n"
        "    y = torch.nn.functional.scaled_dot_product_attention(q, q, q, is_causal=True)\n"
        "    torch.autograd.grad(y, q, y)",
    ),
}

STORY_SETUP = """\
import torch

half = {"device": "cuda", "dtype": torch.bfloat16}
up, down = torch.nn.Linear(4096, 8192, **half), torch.nn.Linear(8192, 4096, **half)
optimizer = torch.optim.SGD([*up.parameters(), *down.parameters()], lr=1e-3)
batches = [torch.randn(8192, 4096).bfloat16()] * 10


def gelu(x):
    return 0.5 * x * (1 + torch.tanh(0.79788 * (x + 0.044715 * x * x * x)))"""
_STORY_LOOP = """\
for batch in {batches}:
    x = batch.cuda({copy})
    hidden = up(x)
    hidden = {gelu}
    loss = torch.nn.functional.mse_loss(down(hidden), x)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()"""
_PINNED = {"batches": "pinned_batches", "copy": "non_blocking=True"}
STORY = {
    "slow": ("", _STORY_LOOP.format(batches="batches", copy="", gelu="gelu(hidden)")),
    "pinned": (
        "pinned_batches = [batch.pin_memory() for batch in batches]",
        _STORY_LOOP.format(**_PINNED, gelu="gelu(hidden)"),
    ),
    "fused": ("", _STORY_LOOP.format(**_PINNED, gelu='torch.nn.functional.gelu(hidden, approximate="tanh")')),
}
_SETTLE = "\nb = a @ a; torch.cuda.synchronize()"


def cells(fault):
    """The cells that leave the two traces in `faulty` and `mended`."""
    yield fault.setup + _SETTLE
    yield f"%%gpuprofile -q -o faulty {fault.flags}\n{fault.faulty}"
    yield f"%%gpuprofile -q -o mended {fault.mended_flags or fault.flags}\n{fault.mended}"


def cells_of_stages(stages, flags=""):
    """The cells that leave a trace in a variable named after each stage."""
    for name, (setup, cell) in stages.items():
        yield setup + _SETTLE
        yield f"%%gpuprofile -q -o {name} --warmup 1 {flags}\n{cell}"


def healthy_cells(name):
    return cells_of_stages({"healthy": HEALTHY[name]}, "--ops" if name == "layers" else "")


def story_cells():
    return [STORY_SETUP, *cells_of_stages(STORY, "--ops")]


def _recordings():
    """A folder, the cells to run, and the variables to save in it. Counters change the process, so go last."""
    yield "story", story_cells(), tuple(STORY)
    for name in HEALTHY:
        yield name, healthy_cells(name), ("healthy",)
    for kind, fault in FAULTS.items():
        yield kind, cells(fault), ("faulty", "mended")


def record(folder, names):
    """Returns the names that failed. One failure does not waste the GPU's time for the rest."""
    from IPython.core.interactiveshell import InteractiveShell

    shell, failed = InteractiveShell.instance(), []
    shell.run_cell("%load_ext gpuprof_nb" + SETUP).raise_error()
    for name, code, states in _recordings():
        if names and name not in names:
            continue
        began = time.monotonic()
        for state in states:
            shell.user_ns.pop(state, None)
        all(shell.run_cell(cell).success for cell in code)
        for state in states:
            if (trace := shell.user_ns.get(state)) is None:
                failed.append(f"{name}/{state}")
                continue
            devices = trace.devices.with_columns(**dict.fromkeys(("host", "uuid", "pci_id")))
            trace.replace(devices=devices).save(f"{folder}/{name}/{state}")
            print(f"{name}/{state}, after {time.monotonic() - began:.1f} s: {trace!r}", flush=True)
    return failed


if __name__ == "__main__":
    if failed := record(sys.argv[1], sys.argv[2:]):
        sys.exit(f"Not recorded: {', '.join(failed)}")
