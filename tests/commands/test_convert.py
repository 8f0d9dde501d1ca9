import csv

import polars as pl
import pytest

import gpuprof_nb as gp
from gpuprof_nb.cli import main
from tests.readers.files import durations, v3_kernels, write

TIMES = [1000, 2001, 3002]


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "in/trace.csv", v3_kernels(name="=cmd()"))


def convert(*words):
    return main(["convert", *map(str, words)])


@pytest.mark.parametrize("name", ["saved", "out.json"])
def test_whole_traces_load_back(source, tmp_path, name):
    assert convert(source, "-o", tmp_path / name) == 0
    assert durations(gp.load(tmp_path / name)) == TIMES


def test_a_formula_stays_text_in_csv_and_unchanged_in_parquet(source, tmp_path):
    assert convert(source, "-o", tmp_path / "k.csv") == convert(source, "-o", tmp_path / "k.parquet") == 0
    with (tmp_path / "k.csv").open() as file:
        assert [(row["name"], int(row["duration_ns"])) for row in csv.DictReader(file)] == [
            ("'=cmd()", ns) for ns in TIMES
        ]
    assert pl.read_parquet(tmp_path / "k.parquet")["name"][0] == "=cmd()"


def test_a_folder_gets_every_table_and_can_be_written_again(source, tmp_path):
    for _ in range(2):
        assert convert(source, "--format", "parquet", "-o", tmp_path / "out") == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "kernels.parquet",
        "devices.parquet",
        "about.json",
    }


def test_nothing_of_the_user_is_overwritten(source):
    before = source.read_bytes()
    assert convert(source, "-o", source) == 2
    assert convert(source.parent, "-o", source) == 2
    assert convert(source, "--format", "csv", "-o", source.parent) == 2
    assert (list(source.parent.iterdir()), source.read_bytes()) == ([source], before)
