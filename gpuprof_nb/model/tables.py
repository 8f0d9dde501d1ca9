"""The declaration of every table. A new table needs an entry in `TABLES` and an attribute on `TableSet`."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate

import polars as pl

from gpuprof_nb.model.errors import TraceError

INT, REAL, TEXT, NAME = pl.Int64(), pl.Float64(), pl.String(), pl.Categorical()


@dataclass(frozen=True)
class TableSpec:
    """Combining, filtering and storing traces all follow from this. Columns that a file lacks load as null."""

    columns: dict[str, pl.DataType]
    id: str | None = None
    """The column that numbers the rows uniquely within a trace."""
    references: dict[str, str] = field(default_factory=dict)
    """Each column that holds ids of a table, with the name of that table."""
    owner: str | None = None
    """The reference that a row belongs to. A filter that drops the owner drops the row as well."""


def _ints(*names: str) -> dict[str, pl.DataType]:
    return dict.fromkeys(names, INT)


_TIMES = _ints("start_ns", "end_ns", "duration_ns")
_PROCESS = _ints("rank", "pid")
# Times that cannot be right are null. `time_flag` says why, and the other two keep the recorded values.
_FLAGGED = {"time_flag": NAME, **_ints("flagged_start_ns", "flagged_duration_ns")}
# Why a sampled warp did not issue an instruction; `selected` means that it did. The names are CUPTI's, and the
# last three exist only on AMD.
STALL_REASONS = (
    "long_scoreboard", "short_scoreboard", "barrier", "membar", "math_pipe_throttle", "mio_throttle", "lg_throttle",
    "tex_throttle", "wait", "drain", "branch_resolving", "no_instruction", "imc_miss", "dispatch_stall", "sleeping",
    "gmma", "misc", "not_selected", "selected", "waitcnt", "alu_dependency", "pipe_busy",
)  # fmt: skip
STALL_COLUMNS = tuple(f"stall_{reason}" for reason in STALL_REASONS)
INSTRUCTION_COUNTS = (
    "executed", "threads", "sectors", "ideal_sectors", "local_sectors", "shared_wavefronts", "ideal_shared_wavefronts",
)  # fmt: skip

TABLES = {
    "kernels": TableSpec({
        **_ints("kernel_id", "dispatch_id"),
        "name": NAME, "raw_name": NAME, "short_name": NAME, "origin": NAME,
        **_TIMES,
        **_ints("device", "stream", "queue", "correlation_id", "graph_id", "graph_node_id"),
        **_ints("grid_x", "grid_y", "grid_z", "block_x", "block_y", "block_z", "blocks", "threads_per_block"),
        **_ints("registers", "accum_registers", "scalar_registers", "shared_bytes", "scratch_bytes"),
        **_PROCESS,
        "range_id": INT,  # for sources that name the enclosing range but not the launch
        "attribution": NAME,  # for a graph's work, how `range_id` was found: graph_build or matched
        "collective": NAME, "process_group": NAME, **_ints("group_size", "collective_bytes"),
        **_FLAGGED,
    }, id="kernel_id", references={"range_id": "ranges"}),
    "copies": TableSpec({
        "copy_id": INT, "kind": NAME, "bytes": INT, "pageable": pl.Boolean(),
        **_TIMES,
        **_ints("device", "peer_device", "stream", "queue", "correlation_id", "graph_id", "graph_node_id"),
        **_PROCESS,
        "range_id": INT, "attribution": NAME, "raw_name": NAME,
        **_FLAGGED,
    }, id="copy_id", references={"range_id": "ranges"}),
    "api_calls": TableSpec({
        "call_id": INT, "name": NAME, **_TIMES, **_ints("tid", "correlation_id"), "args": TEXT, **_PROCESS,
        "autograd": pl.Boolean(),  # true if the thread's name says that PyTorch runs backward passes on it
    }, id="call_id"),
    "ranges": TableSpec({
        **_ints("range_id", "parent_id"), "name": NAME, "kind": NAME, **_TIMES,
        "tid": INT, "file": NAME, "line": INT,
        "shapes": NAME, "strides": NAME, "dtypes": NAME,  # JSON lists, one item per input
        "scalars": NAME,  # likewise: the values of inputs that are not tensors (padding, flags)
        **_PROCESS,
        "forward_id": INT,  # a backward op's forward op
        "external_id": INT,  # the caller's own id
        "all_threads": pl.Boolean(),  # true if it also holds what the process's other threads launch
    }, id="range_id", references={"parent_id": "ranges", "forward_id": "ranges"}),
    "counters": TableSpec({
        "kernel_id": INT, "counter": NAME, "section": NAME, "value": REAL, "unit": NAME,
        **_ints("instance", "pass"), "source": NAME,
        "estimated": pl.Boolean(),  # true if the value was copied from a like launch, not measured
    }, references={"kernel_id": "kernels"}, owner="kernel_id"),
    # One row per instruction of each kernel, summed over the kernel's launches.
    "instructions": TableSpec({
        "name": NAME, "raw_name": NAME, "short_name": NAME,
        "offset": INT, "instruction": TEXT, "file": NAME, "line": INT, "code": TEXT,
        **_ints("samples", *STALL_COLUMNS, *INSTRUCTION_COUNTS),
        "device": INT, **_PROCESS,
    }),
    "samples": TableSpec({
        "device": INT, "counter": NAME, **_ints("start_ns", "end_ns"), "value": REAL, "unit": NAME,
        **_PROCESS,
    }),
    "totals": TableSpec({
        "name": NAME, **_ints("calls", "total_ns", "min_ns", "max_ns"), "scope": NAME,
        "raw_name": NAME, "short_name": NAME, "origin": NAME,
        "kind": NAME,  # kernel, copy, api, op or other; only kernels count in a summary
        "device": INT, **_PROCESS,
    }),
    "devices": TableSpec({
        "device": INT, "host": TEXT, **_ints("ordinal", "source_device"),
        "name": TEXT, "vendor": TEXT, "arch": TEXT, "uuid": TEXT, "pci_id": TEXT,
        # A compute unit is an SM or a CU, and a warp is also a wavefront.
        **_ints("compute_units", "dies", "warp_size", "max_threads_per_unit", "max_blocks_per_unit"),
        **_ints("registers_per_unit", "shared_bytes_per_unit", "memory_bytes", "l2_bytes"),
        **_ints("clock_hz", "memory_clock_hz", "memory_bus_bits"),
    }),
    # Peaks that the source measured: "bandwidth", "l2_bandwidth" (byte/s), "fp32", "matrix_bf16" (FLOP/s)...
    "peaks": TableSpec({"device": INT, "name": NAME, "value": REAL, "unit": NAME}),
    # Synchronisation as the GPU runtime saw it. A wait is not work.
    "waits": TableSpec({
        # device, stream or event (the host waits); stream_event (`stream` waits for `other_stream`)
        "kind": NAME,
        **_TIMES, **_ints("device", "stream", "other_stream", "correlation_id"), **_PROCESS,
    }),
    # The launch that was captured into each node of a graph. A copy of a node has its own row and id.
    "graph_nodes": TableSpec({**_ints("graph_node_id", "correlation_id"), "raw_name": NAME, **_PROCESS}),
}  # fmt: skip

SCHEMAS = {name: pl.Schema(spec.columns) for name, spec in TABLES.items()}
ID_COLUMNS = {name: spec.id for name, spec in TABLES.items() if spec.id}
DEVICE_COLUMNS = ("device", "peer_device")
"""In any table, these columns are keys into `devices`."""
WORK_TABLES = ("kernels", "copies")


def schema_of(table: str) -> pl.Schema:
    if table not in SCHEMAS:
        raise TraceError(f"There is no table {table!r}. The tables are: {', '.join(SCHEMAS)}.")
    return SCHEMAS[table]


def with_aligned_columns(frame: pl.DataFrame, *columns: pl.Series | pl.Expr) -> pl.DataFrame:
    """Like `with_columns`, but splits the new columns into the same chunks as the existing ones.

    polars copies a whole table as soon as its columns are chunked differently.
    """
    lengths = frame.to_series().chunk_lengths() if frame.width else []
    starts = list(accumulate(lengths, initial=0))
    added = {}
    for column in columns:
        if isinstance(column, pl.Expr):
            column = frame.with_columns(column)[column.meta.output_name()]
        if len(lengths) > 1 and column.chunk_lengths() != lengths:
            whole = column.rechunk()
            column = pl.concat(
                [whole.slice(*piece) for piece in zip(starts, lengths, strict=False)], rechunk=False
            )
        added[column.name] = column
    return pl.DataFrame(list(({column.name: column for column in frame} | added).values()))


@cache
def _empty(table: str) -> pl.LazyFrame:
    return pl.LazyFrame(schema=SCHEMAS[table])


def conform(table: str, frame: pl.DataFrame | pl.LazyFrame | None) -> pl.LazyFrame:
    """`frame` with exactly the table's columns. Absent ones are null, and take no memory until collected."""
    schema = schema_of(table)
    if frame is None:
        return _empty(table)
    present = frame.collect_schema()
    if present == schema:
        return frame.lazy()
    columns = [
        pl.col(name).cast(dtype) if name in present else pl.lit(None, dtype).alias(name)
        for name, dtype in schema.items()
    ]
    return frame.lazy().with_columns(columns).select(schema.names())
