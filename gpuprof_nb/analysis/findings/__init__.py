"""What to change, ranked by the most time that each change could save."""

from gpuprof_nb.analysis.findings.ranking import findings

__all__ = ["findings"]
