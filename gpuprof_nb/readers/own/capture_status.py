"""capture.json: who recorded a capture, and what was lost."""

from __future__ import annotations

from pathlib import Path

import msgspec

from gpuprof_nb.model.health import Note
from gpuprof_nb.model.source import Method
from gpuprof_nb.model.storage.manifest import read_description
from gpuprof_nb.model.tables import WORK_TABLES
from gpuprof_nb.model.units import counted

STATUS = "capture.json"
CAPTURE_VERSION = 1


class Status(msgspec.Struct):
    gpuprof_capture_version: int
    tool_version: str
    backend: str
    library: str
    method: Method
    host: str
    pid: int
    rank: int | None
    run_id: str
    api: str
    kernel_filter: str
    opened_ns: int
    start_ns: int
    stop_ns: int | None
    closed_ns: int | None
    missing: int
    vendor_dropped: int
    passes: int
    rows: dict[str, int]
    over_limit: dict[str, int]
    unwritten: dict[str, int]
    write_error: str
    notes: list[Note]
    autograd_threads: tuple[int, ...] = ()

    @property
    def dropped(self) -> int:
        """Kernels and copies that were launched and are not in the files."""
        ours = sum(lost.get(table, 0) for lost in (self.over_limit, self.unwritten) for table in WORK_TABLES)
        return ours + max(self.missing, self.vendor_dropped)  # what the vendor dropped is also missing

    def losses(self) -> list[Note]:
        notes = []
        if self.stop_ns is None:
            message = (
                f"Process {self.pid} was killed or is still running, so up to its last second is missing."
            )
            notes.append(Note("unfinished", message))
        if self.write_error:
            message = (
                f"{self.write_error} Lost: {_listed(self.unwritten)}. Free some space, or save elsewhere."
            )
            notes.append(Note("write_error", message, sum(self.unwritten.values())))
        if self.over_limit:
            message = f"Records came faster than they could be written. Lost: {_listed(self.over_limit)}."
            notes.append(Note("over_limit", f"{message} Raise `max_memory`.", sum(self.over_limit.values())))
        if self.vendor_dropped:
            message = f"The GPU's tracer ran out of buffer space and dropped {counted(self.vendor_dropped, 'record')}."
            notes.append(Note("vendor_dropped", message, self.vendor_dropped))
        if (unexplained := self.missing - self.vendor_dropped) > 0:
            message = f"No record came for {counted(unexplained, 'launch', 'launches')}."
            notes.append(Note("missing", message, unexplained))
        return notes


def _listed(rows: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {table.replace('api_', 'API ')}" for table, count in rows.items())


def read_status(file: Path, text: bytes | None = None) -> Status:
    return read_description(file, Status, CAPTURE_VERSION, "capture", text)
