"""Numbers as people read them."""

from __future__ import annotations

from collections.abc import Sequence

UNKNOWN = "–"
_TIME = ((1e9, "s"), (1e6, "ms"), (1e3, "µs"), (1, "ns"))
_BYTES = ((2**40, "TiB"), (2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"), (1, "B"))


def _scaled(value: float | None, units: Sequence[tuple[float, str]]) -> str:
    if value is None:
        return UNKNOWN
    size, unit = next((step for step in units if abs(value) >= step[0] * 0.9995), units[-1])
    scaled = value / size
    decimals = 0 if size == 1 or abs(scaled) >= 99.95 else 1 if abs(scaled) >= 9.995 else 2
    return f"{scaled:,.{decimals}f} {unit}"


def format_ns(ns: float | None) -> str:
    return _scaled(ns, _TIME)


def format_bytes(count: float | None) -> str:
    return _scaled(count, _BYTES)


def format_share(share: float | None) -> str:
    if share is None:
        return UNKNOWN
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """ "1 kernel", "1,200 kernels"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
