import json
import os

import pytest

import gpuprof_nb as gp
from gpuprof_nb.cli import main
from tests.traces import kernel, trace_of


def run(ns, began=1, name="gemm"):
    rows = [kernel(name, began, began + ns), kernel("norm", began + ns, began + ns + 10_000)]
    return trace_of(*rows, clock="epoch")


def test_changes_are_marked_at_their_first_run_and_a_spike_is_not_one():
    times = [100, 101, 100, 150, 99, 100, 120, 121, 119, 120, 80, 81, 80]
    found = gp.trend([run(1000 * time + n) for n, time in enumerate(times)])
    marked = found.runs.drop_nulls("change")
    assert marked.select("run", "change").rows() == [
        ("run 4", "outlier"),
        ("run 7", "slower"),
        ("run 11", "faster"),
    ]
    assert marked["ratio"][1] == pytest.approx(130 / 110, rel=0.005)
    assert "the largest change is gemm (slower" in marked["cause"][1]
    assert found.regressions("5%").is_empty()  # it has recovered


def test_a_kernel_that_replaces_another_is_not_given_the_whole_blame():
    found = gp.trend([run(100_000 + n) for n in range(3)] + [run(130_000 + n, name="conv") for n in range(3)])
    assert found.runs["cause"][3].endswith("conv (added, +130 µs, against -100 µs in other kernels)")


def test_a_folder_is_in_order_of_names_unless_they_are_commits(tmp_path):
    for folder, names in (("builds", ["b8", "b9", "b10"]), ("commits", ["f3a9c1e", "09bd2aa", "a77c3d0"])):
        for number, name in enumerate(names):
            run(100_000, began=10**9 * (number + 1 if folder == "commits" else 3 - number)).save(
                tmp_path / folder / name
            )
        assert gp.trend(tmp_path / folder).runs["run"].to_list() == names
    assert gp.trend(tmp_path / "builds", order="time").runs["run"].to_list() == ["b10", "b9", "b8"]


def test_the_command(tmp_path, capsys):
    for number, ns in enumerate([100_000, 100_500, 99_800, 140_000]):
        for repeat in (1, 2):
            run(ns + repeat).save(tmp_path / f"nightly-{number}" / f"run-{repeat}")
    (tmp_path / "notes.txt").write_text("not a trace")
    assert main(["trend", os.fspath(tmp_path), "--fail-above", "5%", "--format", "json"]) == 1
    printed = capsys.readouterr()
    assert [(row["change"], row["repeats"]) for row in json.loads(printed.out)] == [(None, 2)] * 3 + [
        ("slower", 2)
    ]
    assert "notes.txt is left out" in printed.err
    assert "a step got slower at nightly-3" in printed.err
    assert main(["trend", os.fspath(tmp_path), "--fail-above", "50%"]) == 0
    assert main(["trend", os.fspath(tmp_path / "nightly-0" / "run-1")]) == 2
