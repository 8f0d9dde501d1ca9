"""The folder that our collector writes: capture.json, and one Arrow IPC stream a table."""

from __future__ import annotations

from pathlib import Path

import polars as pl
import pyarrow as pa

from gpuprof_nb.model.build import build_trace
from gpuprof_nb.model.errors import TraceError
from gpuprof_nb.model.health import Health, Note
from gpuprof_nb.model.source import Source
from gpuprof_nb.model.table_set import TableSet
from gpuprof_nb.model.tables import WORK_TABLES
from gpuprof_nb.model.units import counted
from gpuprof_nb.readers.own import capture_counters, capture_ranges
from gpuprof_nb.readers.own.capture_counters import DURATION_COUNTER as DURATION_COUNTER
from gpuprof_nb.readers.own.capture_estimates import too_few_launches, with_estimates
from gpuprof_nb.readers.own.capture_instructions import instructions
from gpuprof_nb.readers.own.capture_status import STATUS, Status, read_status

TABLES = ("devices", "kernels", "copies", "api_calls", "ranges", "waits", "counters", "samples")
# Version 0.1 wrote none of these.
_OPTIONAL_TABLES = ("graph_nodes", "launch_groups", "instructions", "instruction_text")
_CLOCK_SLACK_NS = 5_000_000


def is_capture(path: Path) -> bool:
    try:
        with (path / STATUS).open("rb") as file:
            return b'"gpuprof_capture_version"' in file.read(256)
    except OSError:
        return False


def holds_only_capture(path: Path) -> bool:
    ours = {STATUS, f".{STATUS}", *(f"{table}.arrows" for table in (*TABLES, *_OPTIONAL_TABLES))}
    return is_capture(path) and all(entry.name in ours for entry in path.iterdir())


def read_capture(
    path: Path, *, status: bytes | None = None, code: str | None = None, memory: pl.DataFrame | None = None
) -> TableSet:
    """A capture, whole or cut short. The keywords add what only the profiled Python knows."""
    info = read_status(path / STATUS, status)
    notes = list(info.notes)
    optional = [
        table for table in _OPTIONAL_TABLES if table in info.rows or (path / f"{table}.arrows").exists()
    ]
    raw = {table: _read_stream(path / f"{table}.arrows", info, notes) for table in (*TABLES, *optional)}
    tables = _tables(raw, code, memory, notes)
    notes += too_few_launches(tables["kernels"], raw.get("launch_groups", pl.DataFrame()), info.passes)
    serialized = not raw["counters"].is_empty()
    work = pl.concat(raw[table].select("device", "start_ns", "end_ns") for table in WORK_TABLES)
    notes += capture_counters.sampling_gaps(raw["samples"], work)
    notes += _clock_check(tables["kernels"], info)
    process = {"pid": pl.lit(info.pid, pl.Int64), "rank": pl.lit(info.rank, pl.Int64)}
    for table in tables:
        if table not in ("devices", "counters") and tables[table].height:
            tables[table] = tables[table].with_columns(**process)
    if info.autograd_threads:
        tables["api_calls"] = tables["api_calls"].with_columns(
            autograd=pl.when(pl.col("tid").is_in(info.autograd_threads)).then(True)
        )
    tables["devices"] = tables["devices"].with_columns(host=pl.lit(info.host))
    recorded = tables["kernels"].height + tables["copies"].height
    if recorded == 0 and not info.dropped:
        cause = "" if tables["devices"].height else " The program has not started using a GPU."
        notes.append(Note("empty", f"No kernel, copy or memset was launched.{cause}", level="info"))
    elif info.api == "none" and code:
        notes.append(
            Note("no_lines", "Without API calls, work cannot be tied to lines or ranges.", level="info")
        )
    details = {
        "backend": info.backend, "library": Path(info.library.split(" (")[0]).name, "api": info.api,
        "run_id": info.run_id, "passes": info.passes, "counter_filter": info.kernel_filter,
    }  # fmt: skip
    source = Source(
        "gpuprof", "gpuprof_nb", info.tool_version, info.method, "epoch", (str(path),), serialized=serialized, code=code,
        window_ns=_window(work, info),
        details={key: value for key, value in details.items() if value},
    )  # fmt: skip
    # What a killed process launched last is unknown.
    launched, dropped = (
        (recorded + info.dropped, info.dropped) if info.stop_ns else (None, info.dropped or None)
    )
    return build_trace(tables, source, Health(launched, recorded, dropped, notes=(*info.losses(), *notes)))


def measured_instructions(path: Path) -> pl.DataFrame:
    return _read_stream(path / "instructions.arrows", read_status(path / STATUS), [])


def write_instruction_text(path: Path, texts: pl.DataFrame) -> None:
    texts.write_ipc_stream(path / "instruction_text.arrows")


def _read_stream(file: Path, info: Status, notes: list[Note]) -> pl.DataFrame:
    batches: list[pa.RecordBatch] = []
    schema = None
    try:
        with pa.OSFile(str(file)) as stream, pa.ipc.open_stream(stream) as reader:
            schema = reader.schema
            for batch in reader:
                batch.validate(full=True)
                batches.append(batch)
    except (OSError, ValueError, pa.ArrowException) as error:
        if schema is None:
            raise TraceError(f"{file}: this table of the capture is missing or damaged: {error}") from error
        if info.stop_ns and not info.write_error:  # otherwise a cut is expected, and explained
            rows = counted(sum(batch.num_rows for batch in batches), "row")
            notes.append(Note("truncated", f"{file.name} is damaged after {rows}; the rest is lost."))
    frame = pl.DataFrame(pa.Table.from_batches(batches, schema))
    if file.stem in info.rows and frame.height < info.rows[file.stem]:
        notes.append(
            Note("truncated", f"{file.name} has {frame.height:,} of its {info.rows[file.stem]:,} rows.")
        )
    return frame


def _in_order(frame: pl.DataFrame, column: str) -> pl.DataFrame:
    return frame if frame[column].is_sorted() else frame.sort(column, maintain_order=True, nulls_last=True)


def _tables(
    raw: dict[str, pl.DataFrame], code: str | None, memory: pl.DataFrame | None, notes: list[Note]
) -> dict[str, pl.DataFrame]:
    raw = dict.fromkeys(_OPTIONAL_TABLES, pl.DataFrame()) | raw
    calls = _in_order(raw["api_calls"], "start_ns")
    kernels = _in_order(raw["kernels"], "correlation_id").with_row_index("kernel_id")
    kernels, counters = capture_counters.attach(kernels, raw["counters"], calls, notes)
    counters = with_estimates(counters, kernels, raw["launch_groups"], notes)
    samples = capture_counters.with_units(raw["samples"], memory)
    used = {
        *kernels["device"].unique(),
        *raw["copies"]["device"].unique(),
        *raw["copies"]["peer_device"].unique(),
    }
    used |= set(samples["device"].unique())
    devices = raw["devices"].with_columns(device="ordinal")
    if used - {None}:
        devices = devices.filter(pl.col("device").is_in(list(used - {None})))
    return {
        "kernels": kernels,
        "copies": _in_order(raw["copies"], "correlation_id"),
        "api_calls": _with_arguments(calls),
        "ranges": capture_ranges.all_ranges(raw["ranges"], calls, code, memory),
        "waits": raw["waits"].with_columns(kind=pl.lit("stream_event")),
        "counters": counters,
        "samples": samples,
        "devices": devices,
        "graph_nodes": raw["graph_nodes"],
        "instructions": instructions(raw["instructions"], raw["instruction_text"]),
    }


def _with_arguments(calls: pl.DataFrame) -> pl.DataFrame:
    parts = [pl.format(f"{name}={{}}", name) for name in ("stream", "bytes") if calls[name].count()]
    if calls["args"].count():
        parts.append(pl.col("args").cast(pl.String))
    calls = (
        calls.with_columns(args=pl.concat_str(parts, separator=", ", ignore_nulls=True).replace("", None))
        if parts
        else calls.drop("args")
    )
    return calls.drop("line", "site", "stream", "bytes")


def _window(work: pl.DataFrame, info: Status) -> tuple[int, int] | None:
    """From the start until both the program and the work that it launched were done."""
    if not info.stop_ns or not info.closed_ns:
        return None
    done_ns = work.select(pl.col("end_ns").max()).item() or 0
    return info.start_ns, min(max(info.stop_ns, done_ns), info.closed_ns)


def _clock_check(kernels: pl.DataFrame, info: Status) -> list[Note]:
    """Work cannot start before the capture, nor long after the wait for it ended."""
    starts = kernels["start_ns"].filter(kernels["start_ns"] != 0)
    outside = starts < info.opened_ns - _CLOCK_SLACK_NS
    if info.closed_ns:
        outside |= starts > info.closed_ns + _CLOCK_SLACK_NS
    if not (count := int(outside.sum())):
        return []
    message = (
        f"{counted(count, 'kernel')} lie outside the time of the capture, so the GPU's times are on another clock "
        "than the host's. They are kept, but their place on the timeline, and perhaps their durations, are off."
    )
    return [Note("foreign_clock", message, count)]
