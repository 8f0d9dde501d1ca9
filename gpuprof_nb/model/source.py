"""Where a trace came from, and how its tool saw the GPU."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Method = Literal["runtime", "interception", "replay", "unknown"]


@dataclass(frozen=True)
class Source:
    format: str
    """"gpuprof", or the other profiler's format: "kineto", "rocprof-v3", "nsys" and so on."""
    tool: str | None = None
    tool_version: str | None = None
    method: Method = "unknown"
    """How kernels were seen: told by the runtime (a memset is a copy), by intercepting queues (a memset
    is one of the runtime's kernels), or by replaying each kernel (durations, but no timeline)."""
    clock: str | None = None
    """What time zero is: "epoch", "boot", "monotonic" or "relative". None without timestamps."""
    paths: tuple[str, ...] = ()
    synthetic: bool = False
    """The data is made up, and every view says so."""
    serialized: bool = False
    """Counter collection ran kernels one at a time or repeatedly, so gaps and overlap mean nothing."""
    code: str | None = None
    """The profiled cell, whose lines the `line` ranges count from 1."""
    window_ns: tuple[int, int] | None = None
    """When recording began and ended, on the trace's clock, where that is known."""
    details: dict[str, Any] = field(default_factory=dict)
    """Other facts, as JSON values. Never an environment or a command line."""
