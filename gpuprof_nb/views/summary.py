"""The first output: script-free HTML, which every notebook viewer keeps, and its plain-text twin."""

from __future__ import annotations

from gpuprof_nb.model.trace import Trace
from gpuprof_nb.model.units import UNKNOWN, format_ns, format_share
from gpuprof_nb.views.overview import TOP_KERNELS, Row, overview
from gpuprof_nb.views.page import clipped, fragment
from gpuprof_nb.views.text_table import printable, text_table


def html(trace: Trace, top: int = TOP_KERNELS) -> str:
    return fragment("summary.html", view=overview(trace, top))


def text(trace: Trace, top: int = TOP_KERNELS) -> str:
    view = overview(trace, top)
    head = [" · ".join([view.headline, *view.facts]), " · ".join(view.origin)]
    head += [f"{label}: {message}" for label, message in view.warnings]
    blocks = ["\n".join(map(printable, head))]
    if view.kernels:
        rows = [[clipped(row.label, 64), *_figures(row), format_ns(row.mean_ns)] for row in view.kernels]
        blocks.append(text_table(["Kernel", "Calls", "Total", "Share", "Mean"], rows))
    if view.lines:
        rows = [
            [str(row.line or ""), *(_figures(row) if row.calls else [""] * 3), clipped(row.label, 100)]
            for row in view.lines
        ]
        blocks.append(text_table(["Line", "Kernels and copies", "GPU time", "Share", "Source"], rows, [4]))
    blocks.append("\n".join(map(printable, view.remarks)))
    return "\n\n".join(blocks)


def _figures(row: Row) -> list[str]:
    calls = UNKNOWN if row.calls is None else f"{row.calls:,}"
    return [calls, format_ns(row.total_ns), format_share(row.share)]
