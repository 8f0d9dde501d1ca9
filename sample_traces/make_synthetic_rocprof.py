"""Writes sample_traces/synthetic_rocprof: one imaginary program, as rocprof v1, v2 and v3 would record it.

Usage: python sample_traces/make_synthetic_rocprof.py [FOLDER]

Nothing here was measured. The layouts are those of the real tools, and the numbers come from a fixed seed.
"""

import csv
import random
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

NOTICE = """\
Synthetic data. No GPU ran this program: ../make_synthetic_rocprof.py wrote these files from a fixed seed,
in the layouts of rocprof v1, v2 and v3. While this file is here, every view calls them synthetic.

v1_hip_trace     rocprof --hip-trace: fills and copies are listed as copies; both processes are in one file
v2_kernel_trace  rocprofv2 --kernel-trace: the main process only, with 5 records lost
v3_kernel_trace  rocprofv3 --kernel-trace: a file a process
v1_counters      rocprof -i: FETCH_SIZE and WRITE_SIZE, no timestamps; the smoother has another block size
"""
STEPS, CELLS, LOST_IN_V2 = 24, 2**24, {17, 18, 46, 83, 84}


@dataclass(frozen=True)
class Work:
    gnu_name: str
    typical_ns: int
    items: int = CELLS
    block: int = 256
    shared_bytes: int = 0
    read_kib: int = 0
    written_kib: int = 0
    hip_name: str | None = None
    """What HIP calls the operation, if the runtime does it with a kernel of its own."""
    worker: bool = False

    def name(self, version):
        if version == 2:
            llvm = self.gnu_name.replace("{lambda(float)#2}", "'lambda0'(float)").replace("> >", ">>")
            return f"{llvm} (.kd)" if "(" in llvm else f"{llvm}.kd"
        if version == 1:
            return f"{self.gnu_name} [clone .kd]" if "(" in self.gnu_name else f"{self.gnu_name}.kd"
        return self.gnu_name


GRID_KIB = CELLS * 4 // 1024
INITIALISE = Work("initialise(float*, int)", 61_000, written_kib=GRID_KIB)
FILL = Work("__amd_rocclr_fillBufferAligned", 4_800, items=256, written_kib=1, hip_name="FillBuffer")
HALO = Work(
    "__amd_rocclr_copyBuffer", 6_100, 4096, read_kib=16, written_kib=16, hip_name="CopyDeviceToDevice"
)
STENCIL = Work(
    "void heat::stencil<float, 2>(float const*, float*, int)", 142_000,
    shared_bytes=4100, read_kib=GRID_KIB * 9 // 8, written_kib=GRID_KIB,
)  # fmt: skip
SMOOTH = replace(
    STENCIL, gnu_name=STENCIL.gnu_name.replace("2>", "4>"), typical_ns=231_000, read_kib=GRID_KIB * 2
)
RESIDUAL = Work(
    "void heat::reduce<heat::Sum<heat::solve(int)::{lambda(float)#2}, heat::Tile<256> > >(float*)",
    58_000, shared_bytes=1024, read_kib=GRID_KIB, written_kib=256,
)  # fmt: skip
CHECKSUM = Work(
    "checksum(float const*, unsigned int*)", 47_000, read_kib=GRID_KIB, written_kib=4, worker=True
)


def program(smoother_block=256):
    """A heat solver, and a child process that checks its snapshots."""
    yield INITIALISE
    for step in range(STEPS):
        yield from (STENCIL, HALO, FILL, RESIDUAL)
        if step % 6 == 5:
            yield from (replace(SMOOTH, block=smoother_block), CHECKSUM)


def run(seed, slower=1.0, **options):
    """Each operation of one run: its pid, its number in its process, its start and its end."""
    rng = random.Random(seed)
    now, pid, counts = rng.randrange(10**14, 10**15), 41_000 + 100 * seed, [0, 0]
    for work in program(**options):
        start = now + rng.randrange(4_000, 12_000)
        now = start + round(work.typical_ns * slower * (0.98 + 0.04 * rng.random()))
        yield work, pid + work.worker, counts[work.worker], start, now
        counts[work.worker] += 1


def write_csv(path, header, rows, quoting=csv.QUOTE_MINIMAL):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=quoting, lineterminator="\n").writerows([header.split(), *rows])


def rounded_lds(work):
    return -(-work.shared_bytes // 512) * 512


def write_v1_trace(folder):
    path = folder / "results.db"
    folder.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    operation = 'BeginNs, EndNs, "dev-id", "queue-id", Name, pid, tid, "stream-id", "Index", DurationNs'
    calls = {None: "hipLaunchKernel", "FillBuffer": "hipMemsetAsync", "CopyDeviceToDevice": "hipMemcpyAsync"}
    with closing(sqlite3.connect(path)) as database, database:
        database.execute('CREATE TABLE HIP (BeginNs, EndNs, pid, tid, Name, args, "Index")')
        for table in ("OPS", "COPY"):
            database.execute(f"CREATE TABLE {table} ({operation})")
        for work, pid, number, start, end in run(1):
            call = start - 3_500, start - 900, pid, pid, calls[work.hip_name], "", number + 1
            database.execute("INSERT INTO HIP VALUES (?, ?, ?, ?, ?, ?, ?)", call)
            row = start, end, 2, 0, work.hip_name or work.gnu_name, pid, pid, 0, number + 1, end - start
            table = "COPY" if work.hip_name else "OPS"
            database.execute(f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def write_v2_trace(folder):
    header = """Dispatch_ID GPU_ID Queue_ID PID TID Grid_Size Workgroup_Size LDS_Per_Workgroup
        Scratch_Per_Workitem Arch_VGPR Accum_VGPR SGPR Wave_Size Kernel_Name Start_Timestamp End_Timestamp
        Correlation_ID"""
    rows = [
        (
            number,
            2,
            1,
            pid,
            pid,
            work.items,
            work.block,
            rounded_lds(work),
            0,
            24,
            0,
            32,
            64,
            work.name(2),
            *times,
            0,
        )
        for work, pid, number, *times in run(2, slower=1.03)
        if not work.worker and number not in LOST_IN_V2
    ]
    write_csv(folder / f"results_{rows[0][3]}.csv", header, rows)


def write_v3_trace(folder):
    header = """Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name Correlation_Id
        Start_Timestamp End_Timestamp LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count
        Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z"""
    files, kernel_ids = {}, {}
    for work, pid, number, start, end in run(3, slower=1.01):
        kernel_id = kernel_ids.setdefault(work.gnu_name, len(kernel_ids) + 1)
        identity = "KERNEL_DISPATCH", "Agent 2", 1, 0, pid, number + 1, kernel_id, work.name(3), number + 1
        launch = work.shared_bytes, 0, 24, 0, 32, work.block, 1, 1, work.items, 1, 1
        files.setdefault(pid, []).append((*identity, start, end, *launch))
    for pid, rows in files.items():
        write_csv(folder / f"{pid}_kernel_trace.csv", header, rows, csv.QUOTE_NONNUMERIC)


def write_v1_counters(folder):
    header = """Index KernelName gpu-id queue-id queue-index pid tid grd wgr lds scr arch_vgpr accum_vgpr sgpr
        wave_size sig obj FETCH_SIZE WRITE_SIZE"""
    rng, rows = random.Random(5), []
    for work, pid, number, _, _ in run(4, smoother_block=512):
        launch = work.items, work.block, rounded_lds(work), 0, 24, 0, 32, 64, "0x0", "0x7f0000000000"
        moved = (f"{kib * (1 + 0.02 * rng.random()):.4f}" for kib in (work.read_kib, work.written_kib))
        rows.append((number, work.name(1), 2, 0, number, pid, pid, *launch, *moved))
    write_csv(folder / "results.csv", header, sorted(rows, key=lambda row: row[5]))


def main(folder):
    write_v1_trace(folder / "v1_hip_trace")
    write_v2_trace(folder / "v2_kernel_trace")
    write_v3_trace(folder / "v3_kernel_trace")
    write_v1_counters(folder / "v1_counters")
    (folder / "SYNTHETIC").write_text(NOTICE)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("synthetic_rocprof"))
