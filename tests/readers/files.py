"""Small synthetic files in the layouts of real profilers."""

import json
import sqlite3
from contextlib import closing

T0 = 1_248_665_784_854_170
GEMM = "void gemm<float, 4>(float*, int)"
V3_KERNELS = (
    '"Kind","Agent_Id","Queue_Id","Stream_Id","Thread_Id","Dispatch_Id","Kernel_Id",'
    '"Kernel_Name","Correlation_Id",'
    '"Start_Timestamp","End_Timestamp","Workgroup_Size_X","Workgroup_Size_Y","Workgroup_Size_Z",'
    '"Grid_Size_X","Grid_Size_Y","Grid_Size_Z"\n'
)
V3_COUNTERS = (
    '"Correlation_Id","Dispatch_Id","Agent_Id","Process_Id","Grid_Size","Kernel_Name","Workgroup_Size",'
    '"Counter_Name","Counter_Value","Start_Timestamp","End_Timestamp"\n'
)
V3_AGENTS = (
    '"Node_Id","Logical_Node_Id","Agent_Type","Cu_Count","Wave_Front_Size","Name","Product_Name"\n'
    '0,0,"CPU",64,0,"EPYC","EPYC"\n1,1,"CPU",64,0,"EPYC","EPYC"\n2,2,"GPU",304,64,'
    '"gfx942","AMD Instinct MI300X"\n'
)


def v3_kernels(durations=(1000, 2001, 3002), start=T0, name=GEMM):
    rows = [
        f'"KERNEL_DISPATCH","Agent 2",1,0,77,{n},5,"{name}",{n},{start + n * 10_000},'
        f"{start + n * 10_000 + ns},256,1,1,1000,2,1\n"
        for n, ns in enumerate(durations, 1)
    ]
    return V3_KERNELS + "".join(rows)


def v3_counters(values, agent='"Agent 2"', pid=77, dispatches=3):
    rows = [
        f'{n},{n},{agent},{pid},2048,"{GEMM}",256,"{counter}",{value:.6f},'
        f"{T0 + n * 10_000},{T0 + n * 10_000 + pid}\n"
        for n in range(1, dispatches + 1)
        for counter, value in values.items()
    ]
    return V3_COUNTERS + "".join(rows)


def event(cat, name, ts, dur, pid=0, tid=7, **args):
    return {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args}


def kineto(events=None, **about):
    if events is None:
        events = [
            one
            for n in range(1, 4)
            for one in (
                event("cpu_op", "aten::mm", 100 * n, 20, pid=50, tid=50),
                event("cuda_runtime", "cudaLaunchKernel", 100 * n + 5, 5, pid=50, tid=50, correlation=n),
                event("kernel", GEMM, 100 * n + 30, 1.001 * n, device=0, stream=7, correlation=n),
            )
        ]
    return json.dumps({"schemaVersion": 1, **about, "traceEvents": events}, indent=1)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def database(path, **tables):
    """Each table is a list of rows, as dicts."""
    with closing(sqlite3.connect(path)) as connection, connection:
        for name, rows in tables.items():
            columns = ", ".join(f'"{column}"' for column in rows[0])
            connection.execute(f'CREATE TABLE "{name}" ({columns})')
            marks = ", ".join("?" * len(rows[0]))
            connection.executemany(
                f'INSERT INTO "{name}" VALUES ({marks})', [list(row.values()) for row in rows]
            )
    return path


def durations(trace):
    return trace.kernels["duration_ns"].to_list()


def warnings(trace):
    return {note.kind for note in trace.health.notes if note.level == "warning"}
