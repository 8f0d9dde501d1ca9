"""The scaled units of NVIDIA's CSV files."""

from __future__ import annotations

import re

_PREFIXES = {
    "": 1.0,
    "n": 1e-9,
    "u": 1e-6,
    "µ": 1e-6,
    "μ": 1e-6,
    "m": 1e-3,
    "k": 1e3,
    "K": 1e3,
    "M": 1e6,
    "G": 1e9,
    "T": 1e12,
    "P": 1e15,
}
_TIME = re.compile(r"([nuµμm]?)(?:s|sec|second)", re.IGNORECASE)
_SIZE = re.compile(r"([KMGT]?)(i?)B(?:YTES?)?")
_SCALED = re.compile(r"([kKMGTP])(byte|hz|Hz|cycle|inst|sector|request|thread|warp|register|bit)")


def nanoseconds_in(unit: str) -> int | None:
    time = _TIME.fullmatch(unit.strip())
    return round(_PREFIXES[time[1].lower()] * 1e9) if time else None


def bytes_in(unit: str, kilo: int = 1000) -> int | None:
    size = _SIZE.fullmatch(unit.strip().upper().replace("IB", "iB"))
    return int((1024 if size[2] else kilo) ** " KMGT".index(size[1] or " ")) if size else None


def base_unit(unit: str | None) -> tuple[str | None, float]:
    """A unit of Nsight Compute without its display prefixes, and the factor to it. Times are in ns."""
    if not unit:
        return None, 1.0
    top, slash, bottom = unit.partition("/")
    factor = 1.0
    if scaled := _SCALED.fullmatch(top):
        top, factor = scaled[2], _PREFIXES[scaled[1]]
    elif ns := nanoseconds_in(top):
        top, factor = "ns", float(ns)
    if per_ns := nanoseconds_in(bottom):
        bottom, factor = "s", factor * 1e9 / per_ns
    unit = top + slash + bottom
    return "hz" if unit in ("cycle/s", "Hz") else unit, factor
