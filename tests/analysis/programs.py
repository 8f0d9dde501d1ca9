"""Synthetic programs: a host that launches, and a GPU that runs each stream's work in order."""

import json

from tests.readers.files import event, kineto, write
from tests.traces import call, copy, kernel, row, span, trace_of

US, MS = 1_000, 1_000_000
LAUNCH_NS = 5 * US
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL"


class Program:
    """`now` is the host's clock. Each call takes 5 µs, and work starts at its end if the stream is free."""

    def __init__(self, **everywhere):
        self.now, self.rows, self._free_at, self._everywhere = 0, [], {}, everywhere

    def _call(self, name, end, line, **columns):
        self.rows.append(call(name, self.now, end, **columns, **self._everywhere))
        if line:
            self.rows.append(span(f"line {line}", self.now, end, "line", line=line, **self._everywhere))
        self.now = end

    def _submit(self, make, name, api, ns, line, stream, blocks_host, columns):
        start = max(self.now + LAUNCH_NS, self._free_at.get(stream, 0))
        self._free_at[stream], ids = start + ns, {"correlation_id": len(self.rows) + 1}
        self.rows.append(make(name, start, start + ns, stream=stream, **ids, **columns, **self._everywhere))
        self._call(api, start + ns if blocks_host else self.now + LAUNCH_NS, line, **ids)

    def launch(self, name, ns, line=None, stream=7, **columns):
        self._submit(kernel, name, "cudaLaunchKernel", ns, line, stream, False, columns)

    def copy(self, kind, ns, line=None, stream=7, blocks_host=False, **columns):
        self._submit(copy, kind, "cudaMemcpyAsync", ns, line, stream, blocks_host, columns)

    def synchronize(self, line=None):
        self._call("cudaStreamSynchronize", max([self.now, *self._free_at.values()]) + US, line)

    def block(self, name, ns, line=None):
        self._call(name, self.now + ns, line)

    def think(self, ns):
        self.now += ns

    def mark(self, name, since, kind="user"):
        self.rows.append(span(name, since, self.now, kind, **self._everywhere))

    def trace(self, *more, **source):
        return trace_of(*self.rows, row("devices", device=0, compute_units=100), *more, **source)


def job(ranks=4, steps=10, slow=None, clock=lambda rank, ns: ns, **columns):
    """Each step computes for 1 ms (the `slow` rank for 1.5), then all-reduces: 100 µs once all are there."""
    rows, now = [], 0
    for step in range(steps):
        # Steps differ in length, as real ones do, so that one cannot be taken for another.
        ready = [
            now + MS + (step * step * 37) % 200 * US + (rank == slow) * 500 * US for rank in range(ranks)
        ]
        done = max(ready) + 100 * US
        for rank in range(ranks):
            at, own = [clock(rank, ns) for ns in (now, ready[rank], done)], {"rank": rank, "device": rank}
            rows += [kernel("gemm", *at[:2], **own), kernel(ALL_REDUCE, *at[1:], **own, **columns)]
        now = done
    return rows


def write_job(folder, ranks=4, steps=6, slow=None):
    """The same job as PyTorch's profiler writes it, a file a rank, with ops and step markers."""
    kernels = [values for _, values in job(ranks, steps, slow)]
    for rank in range(ranks):
        events, host = [], {"pid": 50 + rank, "tid": 50 + rank}
        for number, values in enumerate(one for one in kernels if one["rank"] == rank):
            name, start, end = (
                values["raw_name"],
                values["start_ns"] // US + 100,
                values["end_ns"] // US + 100,
            )
            if name == "gemm":
                issued = start - 50
                events.append(event("user_annotation", f"ProfilerStep#{number // 2}", issued, 40, **host))
            at, op = issued + 1 + number % 2 * 20, "aten::mm" if name == "gemm" else "c10d::allreduce_"
            events += [
                event("cpu_op", op, at, 10, **host),
                event("cuda_runtime", "cudaLaunchKernel", at + 1, 5, **host, correlation=number + 1),
                event("kernel", name, start, end - start, device=0, stream=7, correlation=number + 1),
            ]
        about = {"backend": "nccl", "rank": rank, "world_size": ranks}
        write(folder / f"rank-{rank}.json", kineto(events, distributedInfo=about))
    return folder


def op(name, start, end, shapes=None, dtype=None, scalars=None, **columns):
    lists = {"shapes": shapes, "dtypes": dtype and [dtype], "scalars": scalars}
    return span(name, start, end, "op", **{k: v and json.dumps(v) for k, v in lists.items()}, **columns)


def launched(name, at, start, end, correlation_id, tid=1, **columns):
    """A kernel, and the call of 1 ns that launched it."""
    process = {key: value for key, value in columns.items() if key in ("rank", "pid")}
    return (
        call(start=at, correlation_id=correlation_id, tid=tid, **process),
        kernel(name, start, end, correlation_id=correlation_id, **columns),
    )
