"""How charts show in a notebook. altair's own renderer fetches Vega from a CDN, so it is not used."""

from __future__ import annotations

import base64
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import altair as alt

# JupyterLab and VS Code draw this themselves. Neither knows version 6, and the charts use nothing of it.
VEGA_LITE = "application/vnd.vegalite.v5+json"
_SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"


def mime_bundle(chart: alt.TopLevelMixin) -> dict[str, Any]:
    """The specification, and where vl-convert is installed a picture for viewers that cannot draw it."""
    spec = chart.to_dict()
    title = spec.get("title", {})
    bundle = {
        VEGA_LITE: {**spec, "$schema": _SCHEMA},
        "text/plain": f"<Chart: {title.get('text', 'counters') if isinstance(title, dict) else title}>",
    }
    if find_spec("vl_convert"):
        picture = import_module("vl_convert").vegalite_to_png(spec, allowed_base_urls=[])
        bundle["image/png"] = base64.b64encode(picture).decode()
    return bundle


class _Offline:
    def _repr_mimebundle_(self, *_: Any, **__: Any) -> dict[str, Any]:
        assert isinstance(self, alt.TopLevelMixin)
        return mime_bundle(self)


class Chart(_Offline, alt.Chart):
    """An altair chart that shows without a network."""


class LayerChart(_Offline, alt.LayerChart):
    """An altair layer chart that shows without a network."""


class VConcatChart(_Offline, alt.VConcatChart):
    """A column of altair charts that shows without a network."""
