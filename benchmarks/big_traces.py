"""Large synthetic files in the layouts of Kineto and rocprofv3, for benchmarks/load.py."""

from __future__ import annotations

import random
from pathlib import Path

START_NS = 7_315_083_402_928_279
EVENTS_PER_LAUNCH = 7
LAUNCHES_PER_STEP = 1_000
_OPS = ("add", "mul", "gelu", "copy", "silu", "div", "neg", "exp", "sum", "mean", "max", "fill")
_TYPES = ("float", "c10::BFloat16", "c10::Half", "long")
NAMES = [
    f"void at::native::elementwise_kernel<128, {width}, "
    f"at::native::gpu_kernel_impl_nocast<at::native::{op}_kernel_cuda("
    f"at::TensorIteratorBase&)::{{lambda()#3}}::operator()() "
    f"const::{{lambda({dtype})#1}}>(at::TensorIteratorBase&, "
    f"at::native::BinaryFunctor<{dtype}> const&)::{{lambda(int)#1}}>(int, std::array<char*, 3ul>)"
    for op in _OPS
    for dtype in _TYPES
    for width in (2, 4)
]
_HEADER = (
    "Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name "
    "Correlation_Id Start_Timestamp "
    "End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count Workgroup_Size_X "
    "Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z"
)


def write_rocprof(path: Path, dispatches: int) -> int:
    """Returns the total kernel time."""
    rng, now, total = random.Random(0), START_NS, 0
    with path.open("w") as out:
        out.write(",".join(f'"{name}"' for name in _HEADER.split()) + "\n")
        for number in range(1, dispatches + 1):
            kernel, duration = rng.randrange(len(NAMES)), rng.randrange(1_500, 60_000)
            start = now + rng.randrange(1_000, 12_000)
            now, total = start + duration, total + duration
            out.write(
                f'"KERNEL_DISPATCH","Agent 2",{1 + kernel % 2},{kernel % 2},4242,{number},'
                f'{kernel},"{NAMES[kernel]}",'
                f"{number},{start},{now},{kernel % 5 * 4096},0,{16 + kernel},0,48,{128 << kernel % 3},1,1,"
                f"{512 * (kernel + 1)},{1 + kernel % 4},1\n"
            )
    return total


def _us(ns: int) -> str:
    return f"{ns // 1000}.{ns % 1000:03}"


def _span(category: str, name: str, lane: str, start: int, duration: int, args: str) -> str:
    return (
        f'\n  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", {lane},\n'
        f'    "ts": {_us(start)}, "dur": {_us(duration)},\n    "args": {{\n      {args}\n    }}\n  }},'
    )


def _flow(phase: str, number: int, lane: str, at: int) -> str:
    return (
        f'\n  {{\n    "ph": "{phase}", "id": {number}, {lane}, "ts": {_us(at)},\n    '
        f'"cat": "ac2g", "name": "ac2g"\n  }},'
    )


def write_kineto(path: Path, events: int) -> int:
    """Three ops, a launch, a kernel and two arrows at a time. Returns the total kernel time."""
    host, gpu = '"pid": 4242, "tid": 4242', '"pid": 0, "tid": 7'
    launches, total = events // EVENTS_PER_LAUNCH, 0
    with path.open("w") as out:
        out.write('{\n  "schemaVersion": 1,\n  "distributedInfo": {"rank": 0},\n  "traceEvents": [')
        for number in range(launches):  # Kineto writes all ops first
            at, ids = START_NS + number * 70_000, f'"Record function id": 0, "Ev Idx": {number}'
            if number % LAUNCHES_PER_STEP == 0:
                step = f"ProfilerStep#{number // LAUNCHES_PER_STEP + 1}"
                out.write(
                    _span("user_annotation", step, host, at - 500, LAUNCHES_PER_STEP * 70_000 - 100, ids)
                )
            shapes = (
                '"Concrete Inputs": ["", ""], "Input type": ["c10::BFloat16", "c10::BFloat16"], '
                '"Input Strides": [[4096, 1], [4096, 1]], "Input Dims": '
                f"[[{number % 96 + 1}, 4096], [4096, 4096]]"
            )
            op = f"aten::{_OPS[number % len(_OPS)]}"
            out.write(
                _span("cpu_op", op, host, at, 15_000, f'"External id": {3 * number + 1}, {shapes}, {ids}')
            )
            for inner, name in enumerate(("aten::empty", "aten::as_strided"), 2):
                out.write(
                    _span(
                        "cpu_op",
                        name,
                        host,
                        at + inner * 1_001,
                        903,
                        f'"External id": {3 * number + inner}, {ids}',
                    )
                )
        rng = random.Random(0)
        for number in range(launches):
            at, kernel, duration = (
                START_NS + number * 70_000 + 5_000,
                rng.randrange(len(NAMES)),
                rng.randrange(1_500, 50_000),
            )
            total += duration
            ids = f'"External id": {3 * number + 1}, "correlation": {number + 1}'
            details = (
                f'{ids}, "queued": 0, "device": 0, "context": 1, "stream": 7, "registers '
                f'per thread": {16 + kernel}, '
                f'"shared memory": 0, "blocks per SM": {kernel / 1.32:.6f}, "warps per '
                f'SM": {kernel / 0.33:.6f}, '
                f'"grid": [{kernel + 1}, 1, 1], "block": [128, 1, 1], "est. achieved occupancy %": {kernel}'
            )
            out.write(_span("kernel", NAMES[kernel], gpu, at + 9_000, duration, details))
            out.write(_flow("f", number + 1, gpu, at + 9_000))
            out.write(_span("cuda_runtime", "cudaLaunchKernel", host, at, 6_007, f'{ids}, "cbid": 211'))
            out.write(_flow("s", number + 1, host, at))
        out.write(
            f'\n  {{"name": "Record Window End", "ph": "i", "s": "g", "pid": "", "tid": '
            f'"", "ts": {_us(at)}}}\n  ]\n}}'
        )
    return total
