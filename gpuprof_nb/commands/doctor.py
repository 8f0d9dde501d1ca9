"""`gpuprof-nb doctor`."""

from __future__ import annotations

import argparse
from pathlib import Path

from gpuprof_nb import __version__, collector
from gpuprof_nb.collector import library
from gpuprof_nb.collector.known_work import CudaWork
from gpuprof_nb.model.errors import CollectorError

_KNOWN_WORK = {"cupti": CudaWork}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--self-test",
        action="store_true",
        help="launch known work and check its capture; exit 1 if that fails",
    )
    add("--counters", metavar="REGEX", nargs="?", const="", help="list the counters that the GPU offers")
    add("--build-flags", action="store_true", help="print the compiler flags for embedding the collector")


def run(args: argparse.Namespace) -> int:
    if args.build_flags:
        include = next(path for root in collector.__path__ if (path := Path(root, "native/include")).is_dir())
        folder = library.library_path().parent
        print(f"-I{include} -L{folder} -Wl,-rpath,{folder} -lgpuprof")
        return 0
    if args.counters is not None:
        from gpuprof_nb.profiling.offered import list_counters

        for name, kind, _, description in list_counters(args.counters).rows():
            print(f"{name}  ({kind})  {description}")
        return 0
    print(f"gpuprof-nb {__version__}")
    try:
        print(f"collector: {library.library_path()}")
        usable = [name for name in library.query("backends") if _describe(name)]
    except CollectorError as error:
        print(f"collector: unusable. {error}")
        usable = []
    if not usable:
        print("\nNothing can be captured here. Traces can still be loaded, compared and viewed.")
    if args.self_test and not usable:
        print("self-test: not run, since there is no GPU to launch work on.")
    return int(args.self_test and not (usable and _self_test(usable[0])))


def _describe(backend: str) -> bool:
    try:
        found = library.query("backend", backend=backend)
        devices = library.query("devices", backend=backend)
        if not devices:
            raise CollectorError("The driver sees no GPU.")
    except CollectorError as error:
        print(f"\n{backend}: unusable. {str(error).removeprefix('No GPU can be profiled here. ')}")
        return False
    print(f"\n{backend}: {found['library']}")
    for device in devices:
        print(f"  device {device['ordinal']}: {device['name']} ({device['arch']}) {device['uuid']}")
    try:
        library.query("permission", backend=backend)
        print("  counters: permitted")
    except CollectorError as error:
        print(f"  counters: unavailable. {error}")
    return True


def _self_test(backend: str) -> bool:
    from gpuprof_nb.profiling.self_test import self_test

    print(f"\nself-test of {backend}:")
    try:
        checks = list(self_test(_KNOWN_WORK[backend](), backend))
    except CollectorError as error:
        checks = [("known work runs and is captured", False, str(error))]
    for expected, held, seen in checks:
        print(f"  {'ok    ' if held else 'FAILED'} {expected}: {seen}")
    return all(held for _, held, _ in checks)
