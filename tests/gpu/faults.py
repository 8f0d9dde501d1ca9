"""Faults to plant on a real GPU, each with the cell that follows its finding's advice.

`python -m tests.gpu.faults FOLDER` records both states of each, as tests/analysis/planted holds them.
"""

import sys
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
        faulty="for _ in range(12):\n    b = a @ a\n    y = big * 2\n    del y; torch.cuda.empty_cache()",
        line=None,  # the allocation and the freeing are on different lines
        mended="for _ in range(12):\n    b = a @ a\n    y = big * 2\n    del y",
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


def cells(fault):
    """The cells that leave the two traces in `faulty` and `mended`."""
    yield fault.setup + "\nb = a @ a; torch.cuda.synchronize()"
    yield f"%%gpuprofile -q -o faulty {fault.flags}\n{fault.faulty}"
    yield f"%%gpuprofile -q -o mended {fault.mended_flags or fault.flags}\n{fault.mended}"


if __name__ == "__main__":
    import polars as pl
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    shell.run_cell("%load_ext gpuprof_nb" + SETUP).raise_error()
    for kind, fault in FAULTS.items():
        for cell in cells(fault):
            shell.run_cell(cell).raise_error()
        for state in ("faulty", "mended"):
            trace = shell.user_ns[state]
            trace.replace(devices=trace.devices.with_columns(host=pl.lit(None))).save(
                f"{sys.argv[1]}/{kind}/{state}"
            )
