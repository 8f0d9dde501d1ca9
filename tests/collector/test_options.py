import re

import pytest

import gpuprof_nb as gp
from gpuprof_nb.collector.options import Options


def test_launch_0_is_the_first_launch_and_not_all():
    assert Options(counters="memory", launches=0).window == (0, 1)


@pytest.mark.parametrize("pattern", [r"(?:a|b)(?!c)", r"f\(?x", r"[(?]x"])
def test_patterns_that_both_syntaxes_have_are_taken(pattern):
    assert Options(counters="memory", kernel=pattern).native()["kernel"] == pattern


@pytest.mark.parametrize(
    "options", [{"counters": True}, {"sample": True}, {"counters": "memory", "kernel": re.compile("gemm")}]
)
def test_an_option_of_the_wrong_type_is_named(options):
    with pytest.raises(gp.CollectorError, match=f"{[*options][-1]} needs"):
        gp.profile(**options)
