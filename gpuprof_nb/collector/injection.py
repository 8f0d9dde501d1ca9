"""Runs a command with the collector inside it and inside all its children."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from gpuprof_nb.collector import library
from gpuprof_nb.model.errors import CollectorError

_RELAYED = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")


def injection_variables(
    folder: Path, settings: Mapping[str, object], delay_s: float = 0, duration_s: float | None = None
) -> dict[str, str]:
    """The environment variables that make each process capture itself into a folder below `folder`."""
    collector = library.library_path()
    if "libgpuprof" not in (other := os.environ.get("CUDA_INJECTION64_PATH") or "libgpuprof"):
        raise CollectorError(
            f"Another profiler is injected already ({other}), and a GPU serves one at a time."
        )
    settings = {"search": library.search_folders(), "run_id": uuid.uuid4().hex, **settings}
    from_ns = time.time_ns() + round(delay_s * 1e9)
    variables = {
        "CUDA_INJECTION64_PATH": str(collector),
        "NVTX_INJECTION64_PATH": str(collector),
        "GPUPROF_RUN_FOLDER": str(folder.absolute()),
        "GPUPROF_RUN_OPTIONS": "\x1f".join(f"{key}={value}" for key, value in settings.items()),
        "GPUPROF_RUN_FROM_NS": str(from_ns if delay_s else 0),
        "GPUPROF_RUN_UNTIL_NS": str(0 if duration_s is None else from_ns + round(duration_s * 1e9)),
    }
    hook = str(collector.with_name("libgpuprof_exit.so"))
    if not {" ", ":"} & set(
        hook
    ):  # LD_PRELOAD has no quoting; without the hook, a capture says that it was cut
        variables["LD_PRELOAD"] = ":".join(filter(None, [os.environ.get("LD_PRELOAD"), hook]))
    return variables


def run_command(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """Run `command` on our own streams, passing signals on. A negative status is the signal that ended it."""
    environment = {**os.environ, **variables}
    if sys.platform != "linux":
        return subprocess.call(command, env=environment)
    relayed = {getattr(signal, name) for name in _RELAYED}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {*relayed, signal.SIGCHLD})
    try:
        restored = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these
        child = os.posix_spawnp(command[0], command, environment, setsigmask=before, setsigdef=restored)
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            arrived = signal.sigtimedwait({*relayed, signal.SIGCHLD}, 0.2)
            # A terminal's signals have no sender, and have reached the command already.
            if arrived and arrived.si_signo in relayed and arrived.si_pid:
                os.kill(child, arrived.si_signo)
        return os.waitstatus_to_exitcode(ended[1])
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
