"""Loads the ranks of a large job on several cores. Decoding holds the GIL, so that takes processes."""

from __future__ import annotations

import multiprocessing
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from gpuprof_nb.model import partitioned
from gpuprof_nb.model.errors import TraceError
from gpuprof_nb.model.tables import SCHEMAS
from gpuprof_nb.model.trace import Trace
from gpuprof_nb.readers.input import progress
from gpuprof_nb.readers.input.batches import stacked
from gpuprof_nb.readers.units import Unit

MOST_PROCESSES = 4
"""Each holds one rank in memory, so more are for the user to ask for."""
WORTH_A_PROCESS_BYTES = 128 << 20
"""About a second of decoding, and twice the time that a process takes to start."""
_USUAL_COMPRESSION = 10
_BATCH_ROWS = 1 << 16

Reader = Callable[[Unit], Trace]


def cores() -> int:
    """Those that this process may use, which in a container are fewer than the machine's."""
    import loky

    return int(loky.cpu_count())


def processes_for(units: Sequence[Unit]) -> int:
    if len(units) < 2 or multiprocessing.current_process().daemon:  # a daemon may have no children
        return 1
    files = [file for unit in units for file in unit.files if file.path.is_file()]
    size = sum(file.size * (_USUAL_COMPRESSION if file.is_packed else 1) for file in files)
    worthwhile = min(size // WORTH_A_PROCESS_BYTES, len(units), MOST_PROCESSES)
    return min(worthwhile, cores()) if worthwhile > 1 else 1


@contextmanager
def pool_of(workers: int, sharers: int) -> Iterator[Executor]:
    """Processes that each get one of `sharers` shares of the cores, and that end with the block."""
    # Unlike the standard library's pool, loky does not run the user's script again in each worker.
    import loky

    threads = str(max(1, cores() // sharers))
    pool = loky.ProcessPoolExecutor(workers, env={"POLARS_MAX_THREADS": threads, "OPENBLAS_NUM_THREADS": "1"})
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def load_all(units: Sequence[Unit], read: Reader) -> list[Trace]:
    """`read` of each unit. Whatever another process fails at is done again here, where its errors belong."""
    loaded: dict[int, Trace] = {}
    with suppress(OSError):  # no room for scratch files or processes
        if (others := processes_for(units) - 1) > 0:
            with tempfile.TemporaryDirectory(prefix="gpuprof-") as scratch:
                for at in _share_out(units, read, others, Path(scratch), loaded):
                    loaded[at] = _in_memory(partitioned.open_part(Path(scratch, str(at))))
    return [loaded[at] if at in loaded else read(unit) for at, unit in enumerate(units)]


def _share_out(
    units: Sequence[Unit], read: Reader, others: int, scratch: Path, loaded: dict[int, Trace]
) -> list[int]:
    """This process reads from the front into `loaded`, and the others from the back. Returns theirs."""
    waiting, written = deque(range(len(units))), []

    def feed(pool: Executor) -> None:
        with suppress(IndexError, BrokenExecutor, TraceError, RuntimeError):
            while True:
                at = waiting.pop()
                pool.submit(_write, read, units[at], scratch / str(at)).result()
                written.append(at)

    with ThreadPoolExecutor(others) as threads, pool_of(others, others + 1) as pool:
        feeders = [threads.submit(feed, pool) for _ in range(others)]
        for at in _drained(waiting):
            loaded[at] = read(units[at])
        for feeder in feeders:
            feeder.exception()
    progress.advance(sum(file.size for at in written for file in units[at].files))
    return written


def _drained(waiting: deque[int]) -> Iterator[int]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _write(read: Reader, unit: Unit, folder: Path) -> None:
    partitioned.write_part(read(unit), folder, [], compression="lz4")


def _in_memory(part: Trace) -> Trace:
    tables = {}
    for table in SCHEMAS:
        if part.height(table):
            frame = partitioned.without_nulls(part.scan(table))
            tables[table] = stacked(frame.iter_slices(_BATCH_ROWS))
    return Trace(tables, part.source, part.health)
