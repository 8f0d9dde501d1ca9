"""What CUPTI knows about a GPU's counters, before anything is collected."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from gpuprof_nb.collector.library import query


def count_passes(counters: Sequence[str], chip: str | None = None) -> int:
    """How often each kernel must run to collect these counters, on `chip` ("GH100") or the present GPU."""
    return int(query("passes", backend="cupti", counters=",".join(counters), chip=chip or ""))


@cache  # asking attaches CUPTI and detaches it again
def offered_names(*, sampled: bool = False) -> tuple[str, ...]:
    """The present GPU's counters, without their suffixes."""
    return tuple(query("counter_names", backend="cupti", sample_ns=int(sampled)))


def offered(*, sampled: bool = False) -> list[dict[str, str]]:
    """The same, each with its `name`, `kind`, `unit` and `description`."""
    return list(query("counters", backend="cupti", sample_ns=int(sampled)))
