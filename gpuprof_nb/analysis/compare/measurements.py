"""The calls and time of each run in each group of kernels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from gpuprof_nb.analysis import attribution
from gpuprof_nb.analysis.categories import communicates
from gpuprof_nb.analysis.compare.runs import Runs
from gpuprof_nb.analysis.group_keys import key_column
from gpuprof_nb.analysis.ranks.collectives import collectives
from gpuprof_nb.analysis.summary import summary, totals_only
from gpuprof_nb.model import vocabulary
from gpuprof_nb.model.arrays import Flags, Reals, name_matches
from gpuprof_nb.model.table_set import TableSet

_SIZE = ("blocks", "threads_per_block")
_LIKE = ["key", "kernel", *_SIZE]
_LANE = ("rank", "device", "pid", "stream", "queue")
_OF_OP = ("shapes", "dtypes")
# All calls of a kernel can be this much longer in one run than in the next. Tools that intercept the queue
# also time a varying part of the dispatch.
_OFFSET_NS, _INTERCEPTED_OFFSET_NS = 50, 400
_BOUND = 2.5  # in standard errors
_UNKNOWN_SPREAD = 0.05  # assumed of a kernel's calls where there are too few to tell


@dataclass(frozen=True)
class LogTimes:
    """The logarithm of the time of one call or execution, and its variance from the spread of calls."""

    values: Reals
    sampling: Reals


@dataclass(frozen=True)
class Measurements:
    """Arrays have one row per group and one column per run. Amounts are divided by `Runs.divisors`."""

    keys: pl.Series
    calls: Reals
    total_ns: Reals
    waiting_ns: Reals
    """The part of `total_ns` in which collectives waited for other ranks, or may have."""
    overlapped_ns: Reals
    """The part of `total_ns` in which kernels of other streams ran on the same GPU."""
    stall_ns: Reals
    """For each group, the most that one call can have added to the time after the change. 0 if that has repeats."""
    units: Reals
    """How often the group ran: its calls, or its executions if it is `reworked`."""
    steady: LogTimes
    """Times with rare long calls capped."""
    plain: LogTimes
    whole: LogTimes
    """The time of all calls together, with rare long calls capped."""
    whole_capped: LogTimes
    """As `whole`, but long calls are capped even if they are much of the time."""
    recounted: Flags
    """The same kernels ran, but not equally often."""
    reworked: Flags
    """The two sides ran different kernels."""
    resized: Flags
    """Both the number and the sizes of calls changed, so no comparable calls remain."""
    members: pl.DataFrame
    """The `ns` of each `kernel` in each `run` and `row` of the arrays."""

    @property
    def waits(self) -> Flags:
        """The groups with collectives."""
        return np.asarray(self.waiting_ns.any(axis=1))


def key_of(runs: Runs, run: int, by: list[str]) -> pl.Expr:
    """Each row's group as one value: a struct for several keys, and null if all of them are unknown."""
    trace = runs.traces[run]

    def column(key: str) -> pl.Expr:
        if key == "name":
            return runs.number(run).alias(key)
        values = pl.col(key) if totals_only(trace) else key_column(trace, key)
        if key in ("op", "shapes") and not totals_only(trace) and (paired := runs.op_pairing).ops:
            op, values = key_column(trace, "op").cast(pl.String), values.cast(pl.String)
            shared = values.replace(paired.ops if key == "op" else paired.shapes)
            return pl.when(op.is_in(list(paired.ops))).then(shared).otherwise(values).alias(key)
        return values.cast(pl.String) if key in ("op", "range", "category", *_OF_OP) else values

    columns = [column(key) for key in by]
    known = pl.any_horizontal(column.is_not_null() for column in columns)
    return (pl.when(known).then(pl.struct(columns)) if len(by) > 1 else columns[0]).alias("key")


def _waiting_ns(trace: TableSet) -> pl.Expr:
    """For each kernel, how long it waited for other ranks. Without their traces, that may be all of its time."""
    if not (collective := communicates(trace)).any():
        return pl.lit(0.0)
    known = collectives(trace).drop_nulls("wait_ns")
    waited = pl.col("kernel_id").replace_strict(
        known["kernel_id"], known["wait_ns"], default=pl.col("duration_ns"), return_dtype=pl.Float64
    )
    return pl.when(pl.lit(pl.Series(collective))).then(waited).otherwise(0.0)


def _overlapped_ns() -> pl.Expr:
    """For kernels in order of their starts, roughly how long each ran beside an earlier or the next one."""
    start, end = pl.col("start_ns"), pl.col("end_ns")
    earlier = pl.min_horizontal(end, end.cum_max().shift().fill_null(start)) - start
    return pl.max_horizontal(earlier, pl.min_horizontal(end, end.shift(-1)) - start.shift(-1), 0)


def _keyed(runs: Runs, run: int, by: list[str], sized: bool) -> pl.LazyFrame:
    trace = runs.traces[run]
    size = [pl.col(name) if sized else pl.lit(None, pl.Int64).alias(name) for name in _SIZE]
    shapes, overlap = key_column(trace, "shapes").to_physical(), _overlapped_ns()
    return (
        trace.scan("kernels")
        .with_columns(key_of(runs, run, by), waiting=_waiting_ns(trace), inputs=shapes, run=run, steps=runs.divisors[run])
        .select("key", runs.number(run), *size, "inputs", "run", "steps", "waiting", *_LANE, "start_ns", "end_ns",
                plain=pl.col("duration_ns").cast(pl.Float64))
        .sort("start_ns", maintain_order=True)
        .with_columns(overlapped=(overlap.over("rank", "device") - overlap.over(_LANE)).clip(0).cast(pl.Float64))
        .drop("stream", "queue", "start_ns", "end_ns")
    )  # fmt: skip


def _dispatch_strata(calls: pl.LazyFrame) -> pl.LazyFrame:
    """Sums for each run and stratum: the calls of one kernel, at one launch size, in one group."""
    # A persistent kernel has one launch size for any input, so calls are alike only if their inputs are too.
    own, time = [*_LIKE, "inputs", "run"], pl.col("plain")
    in_process = [*own, "rank", "pid", "device"]  # processes interleave differently in each run
    ceiling = pl.col("middle") + pl.max_horizontal(6 * pl.col("deviation"), 0.05 * pl.col("middle"))
    numbered = (
        calls.drop_nulls("key")
        .with_columns(
            middle=time.median().over(own),
            nth=pl.int_range(pl.len()).over(in_process),
            of=pl.len().over(in_process),
        )
        .with_columns(deviation=(time - pl.col("middle")).abs().median().over(own))
        .with_columns(steady=time.clip(upper_bound=ceiling))
    )
    # A kernel's third call may be long in every run. Only variation that the runs do not share is noise.
    place, spreads = [*_LIKE, "inputs", "of", "nth"], []
    each = pl.when(pl.col("of") % pl.col("steps") == 0).then(pl.col("of") // pl.col("steps")).otherwise("of")
    numbered = numbered.with_columns(of=each, nth=pl.col("nth") % each)
    numbered = numbered.with_columns(peers=time.count().over(place))
    for name in ("plain", "steady"):
        shape, rest, peers = pl.col(f"{name}_shape"), pl.col(f"{name}_rest"), pl.col("peers")
        numbered = numbered.with_columns(
            (pl.col(name) / pl.col(name).mean().over(own)).alias(f"{name}_shape")
        )
        unshared = (shape - shape.mean().over(place)) * (peers / (peers - 1)).sqrt()
        numbered = numbered.with_columns(pl.when(peers > 1).then(unshared).alias(f"{name}_rest"))
        paired = pl.min_horizontal(shape.var(), rest.var())
        spreads += [paired.fill_nan(None).alias(f"{name}_spread"), pl.col(name).sum()]
    counts = pl.len().cast(pl.Float64).alias("calls"), time.count().cast(pl.Float64).alias("timed")
    alike = numbered.group_by(own).agg(*counts, *spreads, pl.sum("waiting", "overlapped"), longest=time.max())
    pooled = []
    for name in ("plain", "steady"):
        weight = pl.col(name).filter(pl.col(f"{name}_spread").is_not_null())
        pooled.append((pl.col(f"{name}_spread").drop_nulls().dot(weight) / weight.sum()).fill_nan(None))
    return alike.group_by(*_LIKE, "run").agg(
        pl.sum("calls", "timed", "plain", "steady", "waiting", "overlapped"), pl.max("longest"), *pooled
    )


def _totals_strata(runs: Runs, run: int, by: list[str]) -> pl.LazyFrame:
    rows = summary(runs.traces[run], [*by, "name"])
    time, calls = pl.col("total_ns").cast(pl.Float64), pl.col("calls").cast(pl.Float64)
    collective = pl.lit(pl.Series(name_matches(rows["name"], vocabulary.is_collective)))
    return rows.lazy().select(
        key_of(runs, run, by), runs.number(run), *(pl.lit(None, pl.Int64).alias(name) for name in _SIZE), calls,
        run=run, timed=calls * time.is_not_null(), plain=time, steady=time, waiting=time * collective,
        overlapped=pl.lit(0.0), longest=time / calls,
        plain_spread=pl.lit(None, pl.Float64), steady_spread=pl.lit(None, pl.Float64),
    )  # fmt: skip


def _strata(runs: Runs, by: list[str]) -> pl.DataFrame:
    sized = all(t.height("kernels") and not t.kernels["blocks"].null_count() for t in runs.traces)
    summed = [run for run, trace in enumerate(runs.traces) if totals_only(trace)]
    frames = [_totals_strata(runs, run, by) for run in summed]
    if single := [_keyed(runs, run, by, sized) for run in range(len(runs.traces)) if run not in summed]:
        frames.append(_dispatch_strata(pl.concat(single).collect().lazy()))
    return pl.concat(frames, how="diagonal").drop_nulls("key").collect(engine="in-memory")


def executed_keys(runs: Runs, by: list[str]) -> list[str]:
    """The kinds of range whose executions can be counted for a group."""
    keys = dict.fromkeys("op" if key in _OF_OP else key for key in by)
    return [] if any(map(totals_only, runs.traces)) else [key for key in keys if key in attribution.KEYS]


def _executions(runs: Runs, by: list[str], keys: pl.Series) -> Reals:
    """How often each op, range or line ran and launched something. Other groups run once in a run or step."""
    counts = np.ones((len(keys), 1)) * runs.divisors
    if not (ranges := executed_keys(runs, by)):
        return counts
    for run, trace in enumerate(runs.traces):
        ids = pl.struct(attribution.enclosing(trace, key).alias(key) for key in ranges)
        seen = trace.scan("kernels").select(key_of(runs, run, by), id=ids).collect()
        tally = seen.group_by("key").agg(pl.col("id").n_unique())
        found = keys.to_frame().join(tally, on="key", how="left", maintain_order="left")
        counts[:, run] = found["id"].fill_null(1).to_numpy()
    return counts


def measure(runs: Runs, by: list[str]) -> Measurements:
    strata = _strata(runs, by)
    index = strata.select(_LIKE).unique().sort(_LIKE).with_row_index("row")
    strata = strata.join(index, on=_LIKE, nulls_equal=True)
    keys = index["key"].unique(maintain_order=True)
    group_of = index["key"].rle_id().to_numpy()
    kernel_of = index.select(pl.struct("key", "kernel").rle_id()).to_series().to_numpy()

    def grid(column: str) -> Reals:
        cells = np.zeros((index.height, len(runs.traces)))
        np.add.at(
            cells,
            (strata["row"].to_numpy(), strata["run"].to_numpy()),
            strata[column].fill_null(0).to_numpy(),
        )
        return cells

    def by_key(cells: Reals) -> Reals:
        return _summed(cells, group_of)

    calls, timed, plain = grid("calls"), grid("timed"), grid("plain")
    total = np.where((by_key(calls) > 0) & (by_key(timed) == 0), np.nan, by_key(plain))
    ran = _summed(calls, kernel_of) > 0
    one_sided = np.not_equal(ran[:, : runs.split].any(axis=1), ran[:, runs.split :].any(axis=1))
    reworked = by_key(one_sided[kernel_of, None].astype(float))[:, 0] > 0
    present = by_key(timed) > 0
    divisors = np.array(runs.divisors, float)
    rates = timed / divisors
    fewest = np.where(present[group_of], _summed(rates, kernel_of)[kernel_of], np.inf).min(axis=1)
    uneven = _summed(rates, kernel_of)[kernel_of].max(axis=1) > fewest * (1 + 1e-9)
    recounted = (by_key(uneven[:, None].astype(float))[:, 0] > 0) & ~reworked

    # Where counts changed, weight all runs by the same mix of calls, so that a new mix does not look like a
    # change of speed.
    common = np.where(present[group_of], rates, rates.max(axis=1, keepdims=True)).min(axis=1, keepdims=True)
    covered = by_key(plain * (common > 0)) >= 0.5 * by_key(plain)
    fixed = recounted & covered.all(axis=1)
    weights = np.where(fixed[group_of, None], common * present[group_of], rates)
    executions = _executions(runs, by, keys) / divisors
    shared_by = np.where(reworked[:, None], executions, by_key(weights))
    weights = weights / np.where(shared_by > 0, shared_by, 1)[group_of]

    # Neighbouring calls meet the same clocks and the same other work, so many calls count as fewer.
    independent = np.maximum(np.minimum(timed, 2 * np.sqrt(timed)), 1)

    intercepted = [trace.source.method == "interception" for trace in runs.traces]
    offset_ns = np.where(intercepted, _INTERCEPTED_OFFSET_NS, _OFFSET_NS)

    def level(name: str, weights: Reals) -> LogTimes:
        mean = grid(name) / np.maximum(timed, 1)
        spread = _call_spread(grid(f"{name}_spread"), timed)
        value = by_key(weights * mean)
        value = np.where(value > 0, value, np.nan)
        relative = by_key(weights**2 * (mean**2 * spread / independent + offset_ns**2)) / value**2
        return LogTimes(np.log(value), _log_variance(relative))

    capped = "plain" if any(map(totals_only, runs.traces)) else "steady"
    exact, steady = level("plain", weights), level(capped, weights)
    # Long calls that make up much of every run are real work, so they are not capped.
    long = exact.values - steady.values > 0.2
    keep = np.any([side.all(axis=1, keepdims=True) for side in np.hsplit(long, [runs.split])], axis=0)

    def chosen(uncapped: LogTimes, other: LogTimes) -> LogTimes:
        return LogTimes(
            np.where(keep, uncapped.values, other.values), np.where(keep, uncapped.sampling, other.sampling)
        )

    whole_capped = level(capped, rates)
    counts, longest, stall = by_key(calls) / divisors, grid("longest"), np.zeros(len(keys))
    if len(runs.after) == 1:
        others = (plain[:, -1] - longest[:, -1]) / np.maximum(timed[:, -1] - 1, 1)
        usual = np.maximum(others, longest[:, :-1].mean(axis=1))
        np.maximum.at(stall, group_of, (longest[:, -1] - usual) / divisors[-1])
    return Measurements(
        keys=keys, calls=counts, total_ns=total / divisors, waiting_ns=by_key(grid("waiting")) / divisors,
        overlapped_ns=by_key(grid("overlapped")) / divisors, stall_ns=stall,
        units=np.where(reworked[:, None], executions, counts),
        steady=chosen(exact, steady), plain=exact, whole=chosen(level("plain", rates), whole_capped),
        whole_capped=whole_capped, recounted=recounted, reworked=reworked, resized=recounted & ~fixed,
        members=strata.select("kernel", "run", row=group_of[strata["row"].to_numpy()].astype(np.int64), ns="plain"),
    )  # fmt: skip


def _log_variance(relative: Reals) -> Reals:
    """The variance of a logarithm that gives the right lower bound. A mean of a few long calls may be near zero."""
    variance: Reals = (np.log(np.maximum(1 - _BOUND * np.sqrt(relative), 0.05)) / _BOUND) ** 2
    return np.maximum(variance, relative)


def _summed(cells: Reals, group: np.ndarray) -> Reals:
    sums = np.zeros((int(group.max()) + 1 if len(group) else 0, cells.shape[1]))
    np.add.at(sums, group, cells)
    return sums


def _call_spread(relative: Reals, calls: Reals) -> Reals:
    """The relative variance of single calls. With few calls, it is pulled towards that of the other kernels."""
    df = np.where(relative > 0, calls - 1, 0)
    typical = float(np.median(relative[df >= 3])) if (df >= 3).sum() >= 4 else _UNKNOWN_SPREAD**2
    spread: Reals = (df * relative + 2 * typical) / (df + 2)
    return spread
