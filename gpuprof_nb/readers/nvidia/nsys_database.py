"""The SQLite export of Nsight Systems. Any table may be absent, and columns move between versions."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import polars as pl

from gpuprof_nb.model.source import Source
from gpuprof_nb.model.table_set import TableSet
from gpuprof_nb.model.vocabulary import AUTOGRAD_THREAD
from gpuprof_nb.readers.assemble.builder import UNKNOWN_GRAPH, TraceBuilder, add_missing_devices
from gpuprof_nb.readers.assemble.copy_kinds import per_distinct
from gpuprof_nb.readers.assemble.recognised import RecognisedFile
from gpuprof_nb.readers.io.database import Database, open_database, table_names
from gpuprof_nb.readers.io.file import InputFile
from gpuprof_nb.readers.nvidia.nsys_stats import run_of

_ACTIVITY = "CUPTI_ACTIVITY_KIND_"
_TIMES = {"start_ns": "start", "end_ns": "end"}
_ON_GPU = {
    **_TIMES,
    "device": "deviceId",
    "stream": "streamId",
    "correlation_id": "correlationId",
    "global": "globalPid",
}
_GRAPH = {"node": "graphNodeId", "graph_id": "graphId"}
_KERNELS = {
    **_ON_GPU,
    **_GRAPH,
    "raw_name": "demangledName",
    "registers": "registersPerThread",
    "static": "staticSharedMemory",
    "dynamic": "dynamicSharedMemory",
    "scratch_bytes": "localMemoryPerThread",
    **{f"{size}_{axis}": f"{size}{axis.upper()}" for size in ("grid", "block") for axis in "xyz"},
}
_COPIES = {
    **_ON_GPU,
    **_GRAPH,
    "bytes": "bytes",
    "code": "copyKind",
    "from": "srcKind",
    "to": "dstKind",
    "source": "srcDeviceId",
    "target": "dstDeviceId",
}
_COPY_KINDS = {
    1: "h2d",
    2: "d2h",
    3: "h2d",
    4: "d2h",
    5: "d2d",
    6: "d2d",
    7: "d2d",
    8: "d2d",
    9: "h2h",
    10: "p2p",
    11: "h2d",
    12: "d2h",
    13: "d2d",
}
_WAIT_KINDS = {1: "event", 2: "stream_event", 3: "stream", 4: "device"}
_PAGEABLE, _PINNED, _NO_STREAM = 0, 1, 2**32 - 1
_GPU_LIMITS = {
    "device": "id", "compute_units": "smCount", "warp_size": "threadsPerWarp", "warps": "maxWarpsPerSm",
    "max_blocks_per_unit": "maxBlocksPerSm", "registers_per_unit": "maxRegistersPerSm",
    "shared_bytes_per_unit": "maxShmemPerSm", "memory_bytes": "totalMemory", "l2_bytes": "l2CacheSize",
    "clock_hz": "clockRate", "major": "computeMajor", "minor": "computeMinor",
}  # fmt: skip
_WARNING, _ERROR, _MOST_DIAGNOSTICS = 2, 3, 4
_ABOUT_US = re.compile(r"CUDA|CUPTI|NVTX|(?i:buffer overflow|events? (were|was) (lost|dropped))")
_LOSS = re.compile(
    r"(?i)not all|lost|dropped|incomplete|overflow|missing|fail|CUPTI_ERROR|not (have )?been started"
)
# PyTorch's emit_nvtx writes "aten::mm, seq = 3, op_id = 7, sizes = [[2, 3], [3, 4]]".
_TORCH_RANGE = r", (seq|op_id|sizes|stashed seq) = .*$"


def recognise(file: InputFile) -> RecognisedFile | None:
    return (
        RecognisedFile(file, read, "nsys", run_of(file), detail=6)
        if "StringIds" in table_names(file)
        else None
    )


def read(inputs: Sequence[RecognisedFile]) -> TableSet:
    with open_database(inputs[0].file) as database:
        return read_database(database)


def read_database(database: Database) -> TableSet:
    export, builder = _Export(database), TraceBuilder()
    kernels = export.named(export.events(_ACTIVITY + "KERNEL", _KERNELS), "raw_name")
    builder.add("kernels", kernels.with_columns(shared_bytes=pl.col("static") + pl.col("dynamic")))
    _add_copies(builder, export)
    # Class 67 rows are backtraces, which repeat a call.
    columns = {
        **_TIMES,
        "global": "globalTid",
        "correlation_id": "correlationId",
        "name": "nameId",
        "class": "eventClass",
    }
    calls = export.named(
        export.events(_ACTIVITY + "RUNTIME", columns).filter(pl.col("class").fill_null(0) <= 1), "name"
    )
    plain = pl.col("name").cast(pl.String).str.replace(r"_v\d{4,}$", "").cast(pl.Categorical).alias("plain")
    threads = export.named(database.read("ThreadNames", {"global": "globalTid", "name": "nameId"}), "name")
    own = threads.filter(pl.col("name").cast(pl.String).str.starts_with(AUTOGRAD_THREAD))["global"]
    autograd = pl.when(pl.col("global").is_in(own.implode())).then(True)
    builder.add("api_calls", per_distinct(calls, "name", plain).with_columns(name="plain", autograd=autograd))
    _add_ranges(builder, export)
    _add_waits(builder, export)
    _add_graphs(builder, export)
    _add_samples(builder, export)
    _add_devices(builder, export)
    _note_diagnostics(builder, database)
    if not {"kernels", "totals"} & set(builder.frames):
        was_traced = bool(builder.notes or calls.height)
        advice = "" if was_traced else " If the program used a GPU, record with --trace=cuda."
        builder.note("no_gpu_events", f"The report has no CUDA kernels.{advice}", warning=False)
    meta = pl.concat(
        database.read(table, texts={"name": "name", "value": "value"})
        for table in ("META_DATA_EXPORT", "EXPORT_META_DATA")
    )
    version = dict(meta.rows()).get("EXPORT_PRODUCT_VERSION")
    return builder.finish(
        Source("nsys", "nsys", version, "runtime", "epoch" if export.origin else "relative")
    )


def _note_diagnostics(builder: TraceBuilder, database: Database) -> None:
    """Passes on what nsys itself says about missing CUDA and NVTX events."""
    rows = database.read("DIAGNOSTIC_EVENT", {"severity": "severity"}, {"text": "text"}).drop_nulls()
    said = [
        " ".join(text.split())[:200]
        for severity, text in rows.unique(maintain_order=True).rows()
        if severity in (_WARNING, _ERROR)
        and _ABOUT_US.search(text)
        and (severity == _ERROR or _LOSS.search(text))
    ]
    for text in said[:_MOST_DIAGNOSTICS]:
        builder.note("lost_events", f"Nsight Systems says: {text}")


class _Export:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.strings = database.read("StringIds", {"id": "id"}, {"string": "value"}).unique("id")
        starts = database.read("TARGET_INFO_SESSION_START_TIME", {"ns": "utcEpochNs"})["ns"].drop_nulls()
        self.origin: int = starts[0] if len(starts) else 0
        # Events number GPUs as their process saw them, which CUDA_VISIBLE_DEVICES changes.
        self.gpus = database.read(
            "TARGET_INFO_CUDA_DEVICE", {"pid": "pid", "device": "cudaId", "gpu": "gpuId"}
        ).unique(["pid", "device"])

    def events(
        self, table: str, columns: Mapping[str, str], texts: Mapping[str, str] | None = None
    ) -> pl.DataFrame:
        rows = self.database.read(table, columns, texts).with_columns(
            pid=pl.col("global") // 2**24 % 2**24, tid=pl.col("global") % 2**24
        )
        if "start_ns" in rows.columns:  # a zero means no time, and must stay one
            timed = pl.col("end_ns").ne_missing(0)
            rows = rows.with_columns(pl.col("start_ns", "end_ns") + self.origin * timed.cast(pl.Int64))
        for name in {"device", "source", "target"} & set(rows.columns):
            rows = rows.join(
                self.gpus,
                left_on=["pid", name],
                right_on=["pid", "device"],
                how="left",
                maintain_order="left",
            )
            rows = rows.with_columns(pl.coalesce("gpu", name).alias(name)).drop("gpu")
        if "node" in rows.columns:
            rows = rows.with_columns(
                graph_id=pl.when(pl.col("node") > 0).then(pl.col("graph_id").fill_null(UNKNOWN_GRAPH))
            )
        return rows

    def named(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        joined = rows.join(self.strings, left_on=column, right_on="id", how="left", maintain_order="left")
        return joined.drop(column).rename({"string": column})


def _add_copies(builder: TraceBuilder, export: _Export) -> None:
    kind = pl.col("code").replace_strict(_COPY_KINDS, default="unknown", return_dtype=pl.String)
    ends = pl.min_horizontal("from", "to")
    copies = export.events(_ACTIVITY + "MEMCPY", _COPIES).with_columns(
        kind=kind,
        pageable=pl.when(ends <= _PINNED).then(ends == _PAGEABLE),
        peer_device=pl.when(kind == "p2p").then(
            pl.when(pl.col("target") == pl.col("device")).then("source").otherwise("target")
        ),
    )
    builder.add("copies", copies)
    memsets = export.events(_ACTIVITY + "MEMSET", {**_ON_GPU, **_GRAPH, "bytes": "bytes"})
    builder.add("copies", memsets.with_columns(kind=pl.lit("memset")))


def _add_ranges(builder: TraceBuilder, export: _Export) -> None:
    columns = {**_TIMES, "global": "globalTid", "type": "eventType", "registered": "textId"}
    rows = export.named(export.events("NVTX_EVENTS", columns, {"text": "text"}), "registered")
    text = pl.coalesce("text", "registered").cast(pl.String)
    is_op = text.str.contains(r", (seq|op_id) = \d") & text.str.contains(r"^\w+::|^\w+Backward\d*,")
    builder.add(
        "ranges",
        rows.filter(
            pl.col("type").is_in([34, 59, 60, 70, 71])
        ).with_columns(  # marks, push/pop and start/end ranges
            name=text.str.replace(_TORCH_RANGE, ""),
            kind=pl.when(is_op).then(pl.lit("op")).otherwise(pl.lit("user")),
            shapes=text.str.extract(r", sizes = (\[[\[\]\d, ]*\])"),
            all_threads=pl.when(pl.col("type").is_in([60, 71])).then(True),
            end_ns=pl.when(pl.col("type") == 34).then("start_ns").otherwise("end_ns"),
        ),
    )


def _add_waits(builder: TraceBuilder, export: _Export) -> None:
    waits = export.events(_ACTIVITY + "SYNCHRONIZATION", {**_ON_GPU, "type": "syncType", "event": "eventId"})
    columns = {
        "global": "globalPid",
        "event": "eventId",
        "other_stream": "streamId",
        "correlation_id": "correlationId",
    }
    recorded = export.events(_ACTIVITY + "CUDA_EVENT", columns).select(
        "pid", "event", "other_stream", "correlation_id"
    )
    # A wait is for the latest earlier record of its event.
    waits = waits.sort("correlation_id").join_asof(
        recorded.drop_nulls().sort("correlation_id"),
        on="correlation_id",
        by=["pid", "event"],
        check_sortedness=False,
    )
    kind = pl.col("type").replace_strict(_WAIT_KINDS, default=None, return_dtype=pl.String)
    stream = pl.when(pl.col("stream").is_between(0, _NO_STREAM - 1)).then("stream")
    builder.add("waits", waits.with_columns(stream, kind=kind).sort("start_ns"))


def _add_graphs(builder: TraceBuilder, export: _Export) -> None:
    graphs = export.events(_ACTIVITY + "GRAPH_TRACE", _ON_GPU)
    duration = pl.col("end_ns") - pl.col("start_ns")
    totals = graphs.group_by("pid", "device").agg(
        calls=pl.len(), total_ns=duration.sum(), min_ns=duration.min(), max_ns=duration.max()
    )
    builder.add("totals", totals.with_columns(raw_name=pl.lit("[CUDA graph]"), kind=pl.lit("other")))
    builder.note(
        "hidden_kernels",
        f"{graphs.height:,} graph launches ({totals['total_ns'].sum():,} ns) were "
        "recorded whole, so their kernels "
        "are in no kernel total. Record with --cuda-graph-trace=node to see them.",
        graphs.height,
    )


def _add_samples(builder: TraceBuilder, export: _Export) -> None:
    keys = {"type": "typeId", "metric": "metricId"}
    metrics = export.database.read("TARGET_INFO_GPU_METRICS", keys, {"counter": "metricName"}).unique(
        list(keys)
    )
    samples = export.database.read("GPU_METRICS", {**keys, "at": "timestamp"}, reals={"value": "value"})
    end = pl.col("at") + export.origin  # a sample sums up the period that it ends
    builder.add(
        "samples",
        samples.join(metrics, on=list(keys))
        .sort("type", "metric", "at")
        .with_columns(
            device=pl.col("type") % 256,
            start_ns=end.shift().over("type", "metric").fill_null(end),
            end_ns=end,
            unit=pl.when(pl.col("counter").cast(pl.String).str.contains("%", literal=True)).then(pl.lit("%")),
        ),
    )


def _add_devices(builder: TraceBuilder, export: _Export) -> None:
    gpus = export.database.read(
        "TARGET_INFO_GPU", _GPU_LIMITS, {"name": "name", "uuid": "uuid", "pci_id": "busLocation"}
    )
    ordinals = export.gpus.select(device="gpu", ordinal="device").unique().unique("device", keep="none")
    builder.add(
        "devices",
        gpus.drop_nulls("device")
        .unique("device", keep="first")
        .join(ordinals, on="device", how="left")
        .with_columns(
            source_device="device",
            vendor=pl.lit("nvidia"),
            arch=pl.format("sm_{}{}", "major", "minor"),
            max_threads_per_unit=pl.col("warps") * pl.col("warp_size"),
        ),
    )
    add_missing_devices(builder, vendor="nvidia")
