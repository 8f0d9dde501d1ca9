"""A capture's counters and samples."""

from __future__ import annotations

import polars as pl

from gpuprof_nb.counters.names import unit_of
from gpuprof_nb.model.health import Note
from gpuprof_nb.model.units import counted, format_ns

DURATION_COUNTER = "gpu__time_duration.sum"
MEMORY_COUNTER = "memory_allocated"


def _unit(frame: pl.DataFrame) -> pl.Expr:
    units = {name: unit_of(name) for name in frame["counter"].unique()}
    return (
        pl.col("counter").cast(pl.String).replace_strict(units, return_dtype=pl.String).cast(pl.Categorical)
    )


def attach(
    kernels: pl.DataFrame, values: pl.DataFrame, calls: pl.DataFrame, notes: list[Note]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The kernels, and the counters tied to them.

    CUPTI gives no times for a kernel that it replays. Its duration is then the counter that the same
    run measured, and it is placed at its launch, inside which it ran.
    """
    if values.is_empty():
        return kernels, values
    ids = kernels.select("kernel_id", "correlation_id").unique("correlation_id", keep="none")
    counters = (
        values.join(ids, on="correlation_id", maintain_order="left")
        .with_columns(pl.col("value").fill_nan(None), unit=_unit(values), source=pl.lit("gpuprof"))
    )  # fmt: skip
    durations = counters.filter(pl.col("counter") == DURATION_COUNTER).select("kernel_id", measured="value")
    launches = calls.group_by("correlation_id").agg(launch_ns=pl.col("start_ns").max())
    replayed = (pl.col("end_ns") == 0) & pl.col("measured").is_not_null()
    measured = pl.col("measured").round().cast(pl.Int64)
    kernels = (
        kernels.join(durations, on="kernel_id", how="left", maintain_order="left")
        .join(launches, on="correlation_id", how="left", maintain_order="left")
        .with_columns(
            start_ns=pl.when(replayed).then("launch_ns").otherwise("start_ns"),
            end_ns=pl.when(replayed).then(pl.col("launch_ns") + measured).otherwise("end_ns"),
            duration_ns=pl.when(replayed).then(measured).otherwise(pl.col("end_ns") - pl.col("start_ns")),
        )
    )
    count = counters["kernel_id"].n_unique()
    message = (
        f"{counted(count, 'kernel')} ran alone, replayed for counters. Their durations are measured, but the "
        "timeline is distorted: gaps, overlap and wall time are not the program's own."
    )
    notes.append(Note("replay", message, count, "info"))
    if unread := counters["value"].null_count():
        notes.append(
            Note(
                "counters_unread",
                f"The GPU gave no value for {counted(unread, 'counter reading')}.",
                unread,
                "info",
            )
        )
    return kernels, counters


def with_units(samples: pl.DataFrame, memory: pl.DataFrame | None) -> pl.DataFrame:
    """The samples, and the memory level as one more series: each value holds until the next."""
    if samples.height:
        samples = samples.with_columns(
            pl.col("value").fill_nan(None), pl.col("unit").fill_null(_unit(samples))
        )
    if memory is None:
        return samples
    levels = memory.select(
        "device", "start_ns", "value",
        end_ns=pl.col("start_ns").shift(-1).over("device").fill_null(pl.col("start_ns")),
        counter=pl.lit(MEMORY_COUNTER, pl.Categorical), unit=pl.lit("byte", pl.Categorical),
    )  # fmt: skip
    return pl.concat([samples, levels], how="diagonal_relaxed")


def sampling_gaps(samples: pl.DataFrame, work: pl.DataFrame) -> list[Note]:
    """A warning if the GPU ran `work` at times that no sample covers."""
    if samples.is_empty():
        return []
    since = pl.col("end_ns").shift().over("device", "counter")
    gaps = samples.select("device", since=since, until="start_ns").filter(
        pl.col("until") - pl.col("since") > 1000
    )
    busy = work.sort("start_ns").with_columns(busy_until=pl.col("end_ns").cum_max().over("device"))
    missed = (
        gaps.unique()
        .sort("until")
        .join_asof(busy, left_on="until", right_on="start_ns", by="device", check_sortedness=False)
        .filter(pl.col("busy_until") > pl.col("since"))
    )
    if missed.is_empty():
        return []
    lost = format_ns(int((missed["until"] - missed["since"]).sum()))
    message = f"Sampling missed {lost} in {counted(missed.height, 'gap')} with work in them, so sampled totals are too low."
    return [Note("samples_lost", message, missed.height)]
