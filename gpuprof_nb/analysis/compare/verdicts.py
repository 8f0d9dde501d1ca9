"""Turns estimated changes into verdicts."""

from __future__ import annotations

import numpy as np
import polars as pl

from gpuprof_nb.analysis.compare.noise import Estimate

SMALLEST_CHANGE = 0.01  # below this, a change gets no verdict, however certain it is
CLOSE, _RULED_OUT = 0.02, 0.10

VERDICT = pl.col("verdict")
MOVED, ONE_SIDED = VERDICT.is_in(["faster", "slower"]), VERDICT.is_in(["added", "removed"])


def verdict_columns(found: Estimate) -> pl.DataFrame:
    """`verdict`, `ratio`, `low` and `high`."""
    size = np.abs(found.change)
    close = (size < SMALLEST_CHANGE) | ((size < CLOSE) & (size <= found.margin))
    changed = found.significant & (size >= SMALLEST_CHANGE) & (size > found.margin)
    verdict = np.select(
        [changed & (found.change > 0), changed, close & (size + found.margin <= np.log1p(_RULED_OUT))],
        ["slower", "faster", "same"],
        "uncertain",
    )
    logs = {"ratio": found.change, "low": found.change - found.margin, "high": found.change + found.margin}
    ratios = (
        pl.Series(name, np.exp(values.clip(-700, 700)), nan_to_null=True) for name, values in logs.items()
    )
    return pl.DataFrame([pl.Series("verdict", verdict, pl.String), *ratios])


def withheld(table: pl.DataFrame, *reasons: tuple[pl.Expr, str]) -> pl.DataFrame:
    """Turns verdicts that the numbers do not support into "uncertain", with the first reason as `note`."""
    note = pl.coalesce(pl.when(condition).then(pl.lit(text)) for condition, text in reasons)
    noted = table.with_columns(note=pl.when(~ONE_SIDED).then(note))
    return noted.with_columns(
        verdict=pl.when(pl.col("note").is_null()).then(VERDICT).otherwise(pl.lit("uncertain"))
    )
