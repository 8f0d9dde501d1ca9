"""Follows running Python, and keeps the collector's `Position` up to date."""

from __future__ import annotations

import ast
import linecache
import os
import site
import sys
import sysconfig
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, Protocol

from gpuprof_nb.collector import library

_TOOL_IDS = (4, 3)  # the sys.monitoring ids that CPython reserves for no one


class Cursor(Protocol):
    line: int


class WithBlock:
    """The body of the `with` statement that `frame` is entering. Its lines count from 1."""

    def __init__(self, frame: FrameType, first: int, lines: list[str]) -> None:
        self.frame, self.first, self.count = frame, first, len(lines)
        self.code = textwrap.dedent("".join(lines))

    @classmethod
    def around(cls, frame: FrameType) -> WithBlock | None:
        """None if the source cannot be had, or the frame is not at a `with`."""
        lines = linecache.getlines(frame.f_code.co_filename, frame.f_globals)
        try:
            tree = ast.parse("".join(lines))
        except (SyntaxError, ValueError):
            return None
        for node in ast.walk(tree):
            if isinstance(node, ast.With):
                header_end = max(item.context_expr.end_lineno or 0 for item in node.items)
                if node.lineno <= frame.f_lineno <= header_end:
                    first = min(header_end + 1, node.body[0].lineno)
                    return cls(frame, first, lines[first - 1 : node.end_lineno])
        return None

    def number(self, file_line: int) -> int:
        """0, for no line, outside the block."""
        line = file_line - self.first + 1
        return line if 0 < line <= self.count else 0


def can_monitor() -> bool:
    """Whether one function's lines can be followed without slowing all others."""
    return hasattr(sys, "monitoring") and any(sys.monitoring.get_tool(tool) is None for tool in _TOOL_IDS)


@contextmanager
def monitored_lines(block: WithBlock, cursor: Cursor) -> Iterator[None]:
    monitoring = getattr(sys, "monitoring")  # noqa: B009 (new in Python 3.12)
    tool = next(tool for tool in _TOOL_IDS if monitoring.get_tool(tool) is None)
    numbers = {block.first + index: index + 1 for index in range(block.count)}

    def on_line(code: CodeType, line: int) -> None:
        cursor.line = numbers.get(line, 0)

    cursor.line = 1  # a body on the `with` line itself gives no event
    monitoring.use_tool_id(tool, "gpuprof_nb")
    monitoring.register_callback(tool, monitoring.events.LINE, on_line)
    monitoring.set_local_events(tool, block.frame.f_code, monitoring.events.LINE)
    try:
        yield
    finally:
        monitoring.set_local_events(tool, block.frame.f_code, 0)
        monitoring.register_callback(tool, monitoring.events.LINE, None)
        monitoring.free_tool_id(tool)


def _library_folders() -> tuple[str, ...]:
    paths = sysconfig.get_paths()
    folders = [
        paths["stdlib"],
        paths["purelib"],
        paths["platlib"],
        *site.getsitepackages(),
        Path(__file__).parents[1],
    ]
    return tuple(f"{folder}{os.sep}" for folder in folders)


def file_label(filename: str) -> str:
    path = Path(filename)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name


class Tracer:
    """Follows this thread with `sys.settrace`: the lines of a block, the user's innermost frame, or both."""

    def __init__(
        self, cursor: Cursor, block: WithBlock | None, stacks: bool, label: Callable[[str], str] = file_label
    ) -> None:
        self._cursor, self._block, self._stacks, self._label = cursor, block, stacks, label
        self._position = library.position()
        self._libraries = _library_folders()
        self._is_users: dict[str, bool] = {}
        self._sites: dict[tuple[str, int], int] = {}
        self._callers: list[int] = []

    def __enter__(self) -> None:
        sys.settrace(self._on_call)
        if self._block:
            self._cursor.line = 1
            self._block.frame.f_trace = self._on_event

    def __exit__(self, *exception: object) -> None:
        sys.settrace(None)
        if self._block:
            self._block.frame.f_trace = None

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        if not self._stacks:
            return None
        filename = frame.f_code.co_filename
        is_users = self._is_users.get(filename)
        if is_users is None:
            generated = filename.startswith(("<frozen", "<string", "<eval")) or "torchinductor" in filename
            installed = filename.startswith(self._libraries) or "site-packages" in filename
            is_users = self._is_users[filename] = not (generated or installed)
        if not is_users:
            return None
        self._callers.append(self._position.site)
        self._visit(frame)  # a resumed generator goes on in the middle of a line
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, argument: object) -> Any:
        if event == "line":
            if self._block and frame is self._block.frame:
                self._cursor.line = self._block.number(frame.f_lineno)
            if self._stacks:
                self._visit(frame)
        elif event == "return" and self._callers:
            self._position.site = self._callers.pop()
        return self._on_event

    def _visit(self, frame: FrameType) -> None:
        key = (frame.f_code.co_filename, frame.f_lineno or 0)
        if key not in self._sites:
            text = library.encode(f"{self._label(key[0])}:{key[1]}")
            self._sites[key] = library.native().gpuprof_py_intern(text)
        self._position.site = self._sites[key]
