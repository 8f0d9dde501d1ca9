"""The paragraphs and tables that describe a comparison."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from gpuprof_nb.analysis.compare import ComparisonResult
from gpuprof_nb.analysis.compare.verdicts import MOVED, ONE_SIDED
from gpuprof_nb.analysis.compare.wording import interval
from gpuprof_nb.model.arrays import name_matches
from gpuprof_nb.model.units import (
    UNKNOWN,
    counted,
    format_change,
    format_count,
    format_ns,
    format_quantity,
    format_share,
    signed,
)
from gpuprof_nb.model.vocabulary import step_marker
from gpuprof_nb.views.content.difference_page import Page, Row, Table, warnings_of
from gpuprof_nb.views.content.difference_tables import has_counters, labelled
from gpuprof_nb.views.content.labels import clipped

TITLES = {
    "name": "Kernel", "line": "Line", "category": "Category", "op": "Op", "shapes": "Op and shapes",
    "range": "Range", "module": "Module", "stack": "Call site",
}  # fmt: skip
"""The keys that get a table, in the order shown."""
_SIDES = ("before", "after")
_METRICS_PER_KERNEL = 5


def comparison_page(result: ComparisonResult, top: int) -> Page:
    sides = {"Before": result.before, "After": result.after}
    sources = [
        f"{side}: {runs[0].source.label}{f', {len(runs)} runs' if len(runs) > 1 else ''}"
        for side, runs in sides.items()
    ]
    warnings = warnings_of((side, trace) for side, runs in sides.items() for trace in runs)
    page = Page(sources, [*warnings, *(("Caution", caveat) for caveat in result.caveats)], [result.sentences])
    if not top:
        return page
    for key in ordered_keys(result):
        page.blocks.extend(_times(result, key, top))
    if has_counters(result):
        page.blocks.extend([*_metrics(result, top), *_counters(result, top)])
    return page


def ordered_keys(result: ComparisonResult) -> list[str]:
    """Kernels come first, unless the sides share few of them, as on GPUs of different vendors."""
    keys = [key for key in TITLES if key in result.keys]
    time = pl.sum_horizontal("before_ns", "after_ns")
    if "op" in keys and result.kernels.select(time.filter(ONE_SIDED).sum() > time.sum() / 2).item():
        keys.sort(key=lambda key: key not in ("category", "op", "shapes"))
    return keys


def _times(result: ComparisonResult, key: str, top: int) -> Iterator[Table]:
    table = labelled(result, key).with_row_index()
    changed = MOVED | ONE_SIDED
    if key == "range":  # single steps would only repeat the step time
        table = table.filter(~name_matches(table["range"].cast(pl.Categorical), step_marker))
    if key not in ("name", "line"):
        # Ranges and modules may be numbered, so one that only one side has is rarely news.
        news = changed if key in ("category", "op") else MOVED
        if (table.height < 2 and key != "op") or table.filter(news).is_empty():
            return
        table, top = table.filter(changed), top if key in ("op", "shapes") else max(top // 2, 1)
    if table.is_empty():
        return
    # Rows that changed come first, so that larger unchanged rows cannot push them out of the table.
    shown = table.sort(~changed, "index").head(top).sort("line" if key == "line" else "index")
    title = TITLES[key]
    codes = {trace.source.code for trace in (*result.before, *result.after)}
    if key == "line" and (len(codes) > 1 or not any(codes)):
        title += " (paired by number)"
    header = [title, "Calls", "Before", "After", "Effect", "Change", "95% interval", "Verdict"]
    yield Table(header, list(map(_time_row, shown.to_dicts())), (0, 7), table.height - shown.height)
    if key == ("shapes" if "shapes" in result.keys else "op"):
        yield from _other_kernels(table, title, top)


def _time_row(row: dict[str, Any]) -> Row:
    calls = " → ".join(dict.fromkeys(format_count(row[f"calls_{side}"]) for side in _SIDES))
    times = [format_ns(row[f"{side}_ns"]) if row[f"calls_{side}"] else UNKNOWN for side in _SIDES]
    verdict = f"{row['verdict']} ({row['note']})" if row["note"] else row["verdict"]
    change = [signed(row["effect_ns"]), format_change(row["ratio"]), interval(row), verdict]
    return Row([row["label"], calls, *times, *change], row.get("name", row["label"]), row["verdict"])


def peak_text(row: dict[str, Any], side: str) -> str:
    """The share of the peak that an op came closer to."""
    shares = {"compute": row[f"peak_share_{side}"], "bandwidth": row[f"bandwidth_share_{side}"]}
    known = [(share, peak) for peak, share in shares.items() if share is not None]
    return f"{format_share(max(known)[0])} of {max(known)[1]}" if known else UNKNOWN


def _other_kernels(ops: pl.DataFrame, title: str, top: int) -> Iterator[Table]:
    """What each side ran for the ops that changed, where that differs."""
    differing = ops.filter(MOVED, pl.col("kernels_before") != pl.col("kernels_after"))
    shown, rows = differing.head(max(top // 2, 1)), []
    for row in shown.iter_rows(named=True):
        for label, side in zip((row["label"], ""), _SIDES, strict=True):
            time, kernels = format_ns(row[f"{side}_ns"]), clipped(row[f"kernels_{side}"], 72)
            rows.append(Row([label, side, time, peak_text(row, side), kernels], label))
    if rows:
        yield Table(
            [title, "Side", "Time", "Share of peak", "Kernels"],
            rows,
            (0, 1, 4),
            differing.height - shown.height,
        )


def _value_row(row: dict[str, Any], column: str, *more: str) -> Row:
    values = (format_quantity(row[side], row["unit"]) for side in _SIDES)
    return Row([row["label"], row[column], *values, format_change(row["ratio"]), *more], row["name"])


def _metrics(result: ComparisonResult, top: int) -> Iterator[Sequence[str] | Table]:
    changed = pl.col("name").is_in(result.kernels.filter(MOVED | ONE_SIDED)["name"].to_list())
    moved = labelled(result, "metrics").drop_nulls("direction").filter(changed)
    if moved.height:
        each = max(_METRICS_PER_KERNEL, top // moved["name"].n_unique())
        shown = moved.filter(pl.int_range(pl.len()).over("name") < each).head(top)
        yield ["These metrics moved most in the kernels that changed."]
        rows = [_value_row(row, "metric") for row in shown.iter_rows(named=True)]
        yield Table(["Kernel", "Metric", "Before", "After", "Change"], rows, (0, 1), moved.height - len(rows))


def _counters(result: ComparisonResult, top: int) -> Iterator[Sequence[str] | Table]:
    both = labelled(result, "counters").filter(~ONE_SIDED)
    moved, varying = both.drop_nulls("direction"), both.filter("varies")["counter"].n_unique()
    if both.is_empty():
        if result.metrics.is_empty():
            yield ["No kernel has the same counter on both sides."]
        return
    said = [
        f"Of {counted(both.height, 'counter value')} on both sides, {moved.height:,} changed "
        f"and {(both['verdict'] == 'uncertain').sum():,} are uncertain."
    ]
    if varying:
        said.append(f"{counted(varying, 'counter varies', 'counters vary')} between identical runs.")
    yield said
    rows = [
        _value_row(row, "counter", interval(row), row["direction"] + (" (varies)" if row["varies"] else ""))
        for row in moved.head(top).iter_rows(named=True)
    ]
    if rows:
        header = ["Kernel", "Counter", "Before", "After", "Change", "95% interval", "Verdict"]
        yield Table(header, rows, (0, 1, 6), moved.height - len(rows))
