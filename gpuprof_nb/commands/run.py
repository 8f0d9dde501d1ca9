"""`gpuprof-nb run -o DIR -- COMMAND`."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from gpuprof_nb.collector.injection import injection_variables, run_command
from gpuprof_nb.collector.options import Options, add_capture_flags, seconds
from gpuprof_nb.model.errors import CollectorError, TraceError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s -o DIR [options] -- COMMAND [ARGUMENT ...]"
    add = parser.add_argument
    add("-o", "--output", metavar="DIR", type=Path, required=True, help="gets a capture for each process")
    add("--delay", metavar="TIME", default="0", help="start capturing this long after the command starts")
    add("--duration", metavar="TIME", help="stop capturing after this long; the command goes on")
    add("command", nargs=argparse.REMAINDER, help="the program and its arguments")
    add_capture_flags(parser)


def _warn(message: str) -> None:
    print(f"gpuprof-nb: {message}", file=sys.stderr, flush=True)


def _counter_settings(options: Options) -> tuple[dict[str, object], list[str]]:
    from gpuprof_nb.profiling.offered import counter_settings

    settings, notes = counter_settings(options)
    return settings, [note.message for note in notes]


def _settings(options: Options) -> dict[str, object]:
    if not options.counters:
        return options.native()
    # In another process, so that this one holds no GPU, and has no threads to take the command's signals.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        settings, warnings = pool.submit(_counter_settings, options).result()
    for message in warnings:
        _warn(message)
    return {**options.native(), **settings}


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise CollectorError("There is no command to run. Write it after `--`.")
    options = Options.from_arguments(args)
    window = (
        seconds("--delay", args.delay),
        None if args.duration is None else seconds("--duration", args.duration),
    )
    if any(args.output.glob("*/capture.json")):
        raise TraceError(
            f"{args.output} holds the captures of an earlier run. Remove them, or choose another folder."
        )
    args.output.mkdir(parents=True, exist_ok=True)
    variables, reason = (
        {},
        "no process used a GPU" + (" in that window." if args.duration or window[0] else "."),
    )
    try:
        variables = injection_variables(args.output, _settings(options), *window)
    except CollectorError as error:
        reason = str(error)
    try:
        status = run_command(command, variables)
    except OSError as error:
        _warn(f"cannot run {command[0]}: {error.strerror}.")
        return 127 if isinstance(error, FileNotFoundError) else 126
    if count := len(list(args.output.glob("*/capture.json"))):
        _warn(f"captured {count} process{'es' * (count > 1)}. See `gpuprof-nb summary {args.output}`.")
    else:
        _warn(
            f"warning: nothing was captured: {reason} `gpuprof-nb doctor` shows what this machine can profile."
        )
    if status < 0:  # end as the command did
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return status
