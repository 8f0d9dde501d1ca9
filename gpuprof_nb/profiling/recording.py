"""A capture together with everything that Python adds to it, from start to `Trace`."""

from __future__ import annotations

import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from gpuprof_nb.collector import library, positions
from gpuprof_nb.collector.capture import Capture
from gpuprof_nb.collector.options import Options
from gpuprof_nb.model import store
from gpuprof_nb.model.errors import CollectorError, TraceError
from gpuprof_nb.model.health import Note
from gpuprof_nb.model.trace import Trace
from gpuprof_nb.profiling import pytorch
from gpuprof_nb.profiling.memory import MemoryWatcher
from gpuprof_nb.profiling.offered import counter_settings
from gpuprof_nb.readers.capture import holds_only_capture, read_capture
from gpuprof_nb.readers.capture_status import STATUS


def save_among(trace: Trace, folder: Path) -> None:
    """Save into a folder that holds other files. It loads as before until the manifest comes, which is last."""
    saved = trace.save(folder / ".saved")
    for file in sorted(saved.iterdir(), key=lambda file: file.name == store.MANIFEST):
        file.rename(folder / file.name)
    saved.rmdir()


class Destination:
    """Where a capture streams to, and where it ends up.

    With a path to save to, it streams there, so that the user finds it after a crash. An earlier trace
    at that path steps aside, and comes back unless the new capture starts.
    """

    def __init__(self, save: Path | None) -> None:
        self._save = save = save and save.expanduser().resolve()
        self._earlier: Path | None = None
        if save and not holds_only_capture(save):
            store.check_destination(save)
        try:
            self.folder = save or Path(tempfile.mkdtemp(prefix="gpuprof-"))
            if save and save.exists() and any(save.iterdir()):
                self._earlier = save.rename(self._beside(save))
        except OSError as error:
            raise CollectorError(f"There is nowhere to write the capture: {error}") from error

    @staticmethod
    def _beside(path: Path) -> Path:
        return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")

    def started(self) -> None:
        if self._earlier:
            shutil.rmtree(self._earlier, ignore_errors=True)

    def abandon(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        if self._earlier:
            self._earlier.rename(self.folder)

    def keep(self, trace: Trace) -> None:
        """Replace the raw capture by `trace`, which has more in it. If that fails, the capture stays."""
        if not self._save:
            shutil.rmtree(self.folder, ignore_errors=True)
            return
        save_among(trace, self.folder)
        for file in [self.folder / STATUS, *self.folder.glob("*.arrows")]:
            file.unlink()


class Recording:
    """Captures from its creation until `stop()`. Raises CollectorError if it cannot start."""

    def __init__(self, options: Options, save: Path | None = None) -> None:
        library.announce(options.backend)
        pytorch.refuse_inside_profiler()
        self._options = options
        self._position = library.position()
        self.cursor: positions.Cursor = self._position
        """Whoever runs the user's code stores the running line here."""
        self.interrupted = False
        """The user interrupted the wait for the GPU. The caller raises that again once the trace is safe."""
        self._memory: MemoryWatcher | None = None
        self._following = ExitStack()
        library.query("backend", **options.native())  # without a GPU, fail before anything is touched
        settings, self._notes = counter_settings(options)
        with ExitStack() as around, ExitStack() as on_failure:
            self._notes += pytorch.follow(around, options.ops)
            if options.memory:
                self.cursor = self._memory = around.enter_context(MemoryWatcher(self._position))
            self._destination = Destination(save)
            on_failure.callback(self._destination.abandon)
            self._capture = Capture(self._destination.folder, {**options.native(), **settings})
            on_failure.pop_all()
            self._around = around.pop_all()
        self._destination.started()

    def follow(
        self, block: positions.WithBlock | None = None, label: Callable[[str], str] = positions.file_label
    ) -> None:
        """Follow this thread until `stop()`: the lines of `block`, and the user's frames if asked for."""
        if block and positions.can_monitor():
            self._following.enter_context(positions.monitored_lines(block, self.cursor))
            block = None
        if (block or self._options.stacks) and sys.gettrace():
            self._notes.append(
                Note("no_stacks", "Lines and frames cannot be followed under a debugger or coverage.")
            )
        elif block or self._options.stacks:
            self._following.enter_context(positions.Tracer(self.cursor, block, self._options.stacks, label))

    @property
    def is_ours(self) -> bool:
        """False in a forked child."""
        return self._capture.is_ours

    def stop(self, code: str | None = None) -> Trace:
        """End the capture. Whatever went wrong on the way is in the trace's health."""
        try:
            with self._around:
                self._following.close()
                self.cursor.line = self._position.site = 0
                self._capture.stop()
        except KeyboardInterrupt:
            self._capture.stop()
            self.interrupted = True
        except RuntimeError as error:  # after a fault on the GPU, a framework's own calls fail too
            self._notes.append(Note("collector_error", f"Ops or memory may be missing: {error}"))
        levels = None
        if self._memory:
            levels = self._memory.levels()
            self._notes += self._memory.notes
        trace = read_capture(self._capture.folder, status=self._capture.status, code=code, memory=levels)
        trace = trace.replace(replace(trace.source, paths=()), trace.health.with_notes(*self._notes))
        try:
            self._destination.keep(trace)
        except (TraceError, OSError) as error:
            return trace.replace(health=trace.health.with_notes(Note("not_saved", str(error))))
        return trace
