"""Showing a result as a cell's output."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from gpuprof_nb.model.trace import Trace


def static_view(result: object) -> Any:
    """The module whose `html` and `text` functions show `result`."""
    return import_module(f"gpuprof_nb.views.{'summary' if isinstance(result, Trace) else 'differences'}")


def show(result: object) -> None:
    """Display a trace, a comparison or a reconciliation: one output, as HTML and as plain text."""
    from IPython.display import display

    view = static_view(result)
    display({"text/html": view.html(result), "text/plain": view.text(result)}, raw=True)
