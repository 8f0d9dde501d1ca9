"""The report: one HTML file that needs no network."""

from __future__ import annotations

import os
import re
import uuid
from dataclasses import replace
from pathlib import Path, PurePath

import polars as pl

from gpuprof_nb.model.errors import TraceError
from gpuprof_nb.model.trace import PathLike, Trace
from gpuprof_nb.views import summary
from gpuprof_nb.views.notebook import static_view
from gpuprof_nb.views.page import document

TOP_KERNELS = 50


def write_report(result: object, path: PathLike, *, source: bool = True, hosts: bool = True) -> Path:
    """Write a trace, a comparison or a reconciliation as a page.

    `source=False` leaves out a trace's code and file names; `hosts=False`, what identifies its machines.
    """
    if isinstance(result, Trace):
        shared = result if source else _without_source(result)
        shared = shared if hosts else _without_hosts(shared)
        page = document("GPU profile", summary.html(shared, TOP_KERNELS))
    else:
        page = document(f"GPU profile {type(result).__name__.lower()}", static_view(result).html(result))
    return write_whole(Path(path), page)


def write_whole(path: Path, text: str) -> Path:
    """Write a file whole or not at all, so that a full disk cannot spoil an earlier one."""
    path = path.expanduser()
    if path.is_dir():
        raise TraceError(f"{path}: this is a folder. Name a file to write.")
    content = text.encode("utf-8", "backslashreplace")
    try:
        if path.exists() and not path.is_file():  # a pipe or a terminal cannot be replaced
            path.write_bytes(content)
            return path
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        staging = target.with_name(f".{uuid.uuid4().hex[:8]}.partial")
        try:
            staging.write_bytes(content)
            os.replace(staging, target)
        finally:
            staging.unlink(missing_ok=True)
    except OSError as error:
        raise TraceError(f"{path}: cannot write the file: {error.strerror or error}.") from error
    return path


def _without_source(trace: Trace) -> Trace:
    ranges = trace.scan("ranges").with_columns(
        name=pl.when(pl.col("kind").ne_missing("line")).then("name"), file=None
    )
    return trace.replace(source=replace(trace.source, code=None), ranges=ranges)


def _without_hosts(trace: Trace) -> Trace:
    hosts = trace.devices["host"].drop_nulls().unique(maintain_order=True)
    aliases = {host: f"host {number}" for number, host in enumerate(hosts) if host}
    aliases |= {str(PurePath(path).parent): "…" for path in trace.source.paths if PurePath(path).parent.name}
    notes = trace.health.notes
    if aliases:
        names = "|".join(map(re.escape, sorted(aliases, key=len, reverse=True)))
        private = re.compile(rf"(?<![^\W_])(?:{names})(?![^\W_])")
        notes = tuple(
            replace(note, message=private.sub(lambda found: aliases[found[0]], note.message))
            for note in notes
        )
    return trace.replace(
        source=replace(trace.source, paths=(), details={}),
        health=replace(trace.health, notes=notes),
        devices=trace.devices.with_columns(pl.col("host").replace(aliases), uuid=None, pci_id=None),
    )
