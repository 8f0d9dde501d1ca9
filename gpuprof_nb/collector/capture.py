"""One run of the native collector."""

from __future__ import annotations

import atexit
import os
import time
from collections.abc import Mapping
from pathlib import Path

from gpuprof_nb.collector import library
from gpuprof_nb.model.errors import CollectorError

_SLICE_MS = 50  # Python sees an interrupt only between native calls
_EXIT_WAIT_S = 3


class Capture:
    """Records into `folder` from its creation until `stop()`, or until Python exits."""

    def __init__(self, folder: Path, settings: Mapping[str, object]) -> None:
        library.announce(str(settings.get("backend", "")))
        if library.native().gpuprof_start(os.fsencode(folder.absolute()), library.option_list(settings)):
            raise library.last_error()
        self.folder = folder
        self.status: bytes | None = None
        """The finished capture's capture.json, which a full disk keeps from the folder."""
        self.error: CollectorError | None = None
        """Why not everything could be written."""
        self._pid = os.getpid()
        atexit.register(self.stop, exiting=True)

    @property
    def is_ours(self) -> bool:
        """False in a forked child, where the capture is still the parent's."""
        return os.getpid() == self._pid

    def stop(self, *, exiting: bool = False) -> None:
        """Wait for the launched work, and close the files. An interrupt ends the wait, not the closing."""
        if self.status is not None or not self.is_ours:
            return
        native = library.native()
        deadline = time.monotonic() + _EXIT_WAIT_S
        try:
            while not native.gpuprof_py_settle(_SLICE_MS) and not (exiting and time.monotonic() > deadline):
                pass
        finally:
            atexit.unregister(self.stop)
            if native.gpuprof_py_finish(exiting):
                self.error = library.last_error()
            self.status = native.gpuprof_py_status()
