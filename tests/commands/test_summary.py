import csv
import json
import shutil

import polars as pl
import pytest

from gpuprof_nb.cli import main
from gpuprof_nb.commands.output import as_csv
from tests.corpus import SAMPLES
from tests.traces import kernel, trace_of


@pytest.fixture
def saved(tmp_path):
    return str(trace_of(kernel("=cmd()", 10, 40), kernel("plain", 50, 60)).save(tmp_path / "trace"))


def test_a_formula_stays_text_in_csv_and_is_unchanged_in_json(saved, tmp_path, capsys):
    assert main(["summary", saved, "-o", str(tmp_path / "out.csv")]) == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["name"], row["total_ns"]) for row in rows] == [("'=cmd()", "30"), ("plain", "10")]
    assert main(["summary", saved, "--format", "json", "--top", "1"]) == 0
    printed = capsys.readouterr()
    assert [row["name"] for row in json.loads(printed.out)] == ["=cmd()"]
    assert "synthetic" in printed.err


def test_csv_keeps_negative_numbers_and_flattens_lists():
    table = pl.DataFrame({"n": [-1], "text": ["-1+A1"], "ids": [[1, 2]]})
    assert as_csv(table) == 'n,text,ids\n-1,\'-1+A1,"[1,2]"\n'


def test_text_by_several_keys(saved, capsys):
    assert main(["summary", saved, "--by", "device,stream"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[:6] == ["0", "7", "2", "40", "ns", "100.0%"]


@pytest.mark.parametrize(("words", "cause"), [(["--by", "nme"], "'nme'"), (["--top", "0"], "--top")])
def test_bad_options_exit_with_2(saved, capsys, words, cause):
    assert main(["summary", saved, *words]) == 2
    assert cause in capsys.readouterr().err


def test_report_is_written_but_never_over_an_input(saved, tmp_path, capsys):
    assert main(["report", saved, "-o", str(tmp_path / "r.html")]) == 0
    assert "40 ns in 2 kernels" in (tmp_path / "r.html").read_text()
    assert main(["report", saved, "-o", saved]) == 2
    assert "one of the inputs" in capsys.readouterr().err


def test_no_recording_is_overwritten_but_an_earlier_output_is(saved, tmp_path):
    other = shutil.copy(SAMPLES / "synthetic_rocprof/v1_counters/results.csv", tmp_path / "results.csv")
    for target in (tmp_path / "trace/trace.json", tmp_path / "trace/kernels.arrow", other):
        before = target.read_bytes()
        assert (main(["summary", saved, "-o", str(target)]), target.read_bytes()) == (2, before)
    for command in ("summary", "convert"):
        for name in ("out.csv", "out.json") * 2:
            assert main([command, saved, "-o", str(tmp_path / f"{command}-{name}")]) == 0


def test_text_is_not_written_under_the_name_of_another_format(saved, tmp_path):
    assert main(["summary", saved, "-o", str(tmp_path / "out.html")]) == 2
    assert not (tmp_path / "out.html").exists()


def test_a_key_that_the_trace_lacks_is_pointed_out(saved, capsys):
    assert main(["summary", saved, "--by", "line,line"]) == 0
    assert "does not record the line" in capsys.readouterr().err
