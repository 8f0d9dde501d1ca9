"""What one use of the magic does around the user's code: warm-up, repeats, and the results."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from gpuprof_nb.collector.library import Position
from gpuprof_nb.collector.options import Options
from gpuprof_nb.collector.positions import Cursor
from gpuprof_nb.model.errors import CollectorError
from gpuprof_nb.model.trace import Trace
from gpuprof_nb.profiling.recording import Recording


@dataclass
class Runs:
    """Iterate over it, and run the code once inside each context that it gives."""

    options: Options
    code: str
    label: Callable[[str], str]
    save: Path | None = None
    repeat: int = 1
    warmup: int = 0
    traces: list[Trace] = field(default_factory=list)
    refused: bool = False

    def __iter__(self) -> Iterator[AbstractContextManager[Cursor]]:
        for _ in range(self.warmup):
            yield nullcontext(Position())
        for number in range(1, self.repeat + 1):
            if not self.refused:  # repeats without a profile would only waste time
                yield self._profiled(
                    self.save / f"run-{number}" if self.save and self.repeat > 1 else self.save
                )

    @contextmanager
    def _profiled(self, save: Path | None) -> Iterator[Cursor]:
        try:
            recording = Recording(self.options, save)
        except CollectorError as error:
            print(f"gpuprofile: running without a profile. {error}", file=sys.stderr, flush=True)
            self.refused = True
        if self.refused:
            yield Position()
            return
        try:
            recording.follow(label=self.label)
            yield recording.cursor
        finally:
            if recording.is_ours:
                self.traces.append(recording.stop(self.code))
        if recording.interrupted:
            raise KeyboardInterrupt
