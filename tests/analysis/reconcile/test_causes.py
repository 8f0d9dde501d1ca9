import polars as pl
import pytest

from gpuprof_nb import TraceError, reconcile
from gpuprof_nb.model.health import Health, Note
from tests.traces import call, copy, kernel, row, trace_of

FILL = "__amd_rocclr_fillBufferAligned"


def run(names, step=1001, first_id=None, **columns):
    """A kernel for each name; a dot is a dispatch that ran and was not recorded. `step` sets runs apart."""
    ids = (lambda n: {}) if first_id is None else (lambda n: {"dispatch_id": first_id + n})
    return [
        kernel(name, step * (n + 1), step * (n + 1) + step // 2, **ids(n), **columns)
        for n, name in enumerate(names)
        if name != "."
    ]


def causes(a, *others):
    result = reconcile(a, *others)
    found = result.differences.group_by("trace", "cause").agg(pl.col("count").sum())
    for _, steps in result.bridge.group_by("to"):
        assert steps["count"][:-1].sum() == steps["count"][-1]
    return {(trace, cause): count for trace, cause, count in found.rows()}


def totals(*rows, **source):
    return trace_of(
        *(row("totals", raw_name=n, calls=c, total_ns=c * 100, kind=k) for n, c, k in rows), **source
    )


def test_fill_kernels_are_tied_to_the_fills_of_the_other_tool():
    fills = [copy("memset", start, start + 9, raw_name="FillBuffer") for start in (1010, 3010)]
    a = trace_of(copy("h2d", 5, 9), *fills, *run(".a.b"), method="runtime")
    result = reconcile(a, trace_of(*run([FILL, "a", FILL, "b"], 1300)))
    assert result.sentences[0][:3] == (
        "B has 2 more dispatches than A.",
        "Both are the runtime's own fill kernels, which A lists as FillBuffer copies.",
        "Your 2 kernels agree.",
    )
    assert result.unmatched.select("kernel_id", "copy_id").rows() == [(0, 1), (2, 2)]


def test_a_blit_is_tied_by_its_place_when_other_copies_used_no_kernel():
    a = trace_of(copy("h2d", 5, 9), copy("d2d", 2010, 2020), copy("d2h", 4000, 4010), *run("a.b"))
    result = reconcile(a, trace_of(*run(["a", "__amd_rocclr_copyBuffer", "b"], 1300)))
    assert result.unmatched.select("cause", "copy_id").rows() == [("runtime_kernel", 1)]


def test_an_extra_kernel_without_evidence_is_unexplained():
    for names in ("abxc", "abcx", "abbc"):
        assert causes(trace_of(*run("abc")), trace_of(*run(names, 1300))) == {(1, "unexplained"): 1}


def test_graph_kernels_that_one_tool_does_not_show():
    a = trace_of(*run("a...b"), *run(".ggg", graph_id=1))
    assert causes(a, trace_of(*run("ab", 1300))) == {(0, "graph_launch"): 3}


def test_a_child_process_that_one_tool_did_not_follow():
    a = trace_of(*run("aw", pid=1), *run("abcabc", 1100, pid=2))
    assert causes(a, trace_of(*run("abcabc", 1300, pid=9))) == {(0, "other_process"): 2}


def test_ranks_pair_by_number_although_they_do_the_same_work():
    a = trace_of(*run("abc", rank=0), *run("abc", rank=1))
    result = reconcile(a, trace_of(*run("abc", 1300, rank=1)))
    assert result.matches.drop_nulls("kernel_id_1")["kernel_id_0"].to_list() == [3, 4, 5]
    assert set(result.differences["cause"]) == {"other_process"}


def test_concatenated_counter_passes():
    passes = [*run("abc", pid=1), *run("...abc", pid=2), row("counters", kernel_id=0, counter="X", value=1.0)]
    assert causes(trace_of(*passes), trace_of(*run("abc", 1300, pid=5))) == {(0, "replay_pass"): 3}


def test_a_recording_that_began_late():
    a, b = trace_of(*run("abababab", first_id=1)), trace_of(*run("....abab", 1300, first_id=1))
    assert causes(a, b) == {(0, "outside_window"): 4}
    assert reconcile(a, b).unmatched["kernel_id"].to_list() == [0, 1, 2, 3]


def test_a_stated_filter_and_one_that_only_the_ids_show():
    a = trace_of(*run("abababa", first_id=0))
    assert causes(a, trace_of(*run("aaaa", 1300), details={"filter": "a"})) == {(0, "filtered"): 3}
    assert causes(a, trace_of(*run("a.a.a.a", 1300, first_id=1))) == {(0, "filtered"): 3}


def test_a_launch_without_its_kernel_is_a_loss():
    launches = [call(start=n, end=n + 1, correlation_id=n) for n in range(3)]
    b = trace_of(*launches, *run("a", 1300, correlation_id=0), *run("..c", 1300, correlation_id=2))
    assert causes(trace_of(*run("abc")), b) == {(0, "dropped"): 1}


def test_no_more_are_called_dropped_than_were():
    b = trace_of(*run("aceg", 1300), health=Health(dropped=1))
    assert causes(trace_of(*run("abcdefg")), b) == {(0, "dropped"): 1, (0, "unexplained"): 2}


def test_totals_reconcile_by_name():
    a = totals(("f(int)", 4, "kernel"), (FILL, 2, "kernel"), ("<barrier packet>", 7, "other"))
    b = totals(("f", 5, "kernel"), ("FillBuffer", 2, "copy"))
    assert causes(a, b) == {(0, "runtime_kernel"): 2, (0, "not_a_kernel"): 7, (1, "unexplained"): 1}
    result = reconcile(a, b)
    assert (result.matched, result.matches.height, result.by_totals) == (4, 0, True)
    assert "which B lists as FillBuffer copies" in str(result)
    assert reconcile(a, a).differences.is_empty()


def test_three_traces_count_each_dispatch_once():
    traces = [trace_of(*run(names, step)) for names, step in (("abc", 1001), ("axbc", 1300), ("axb", 1700))]
    result = reconcile(*traces)
    ids = result.matches.select("kernel_id_0", "kernel_id_1", "kernel_id_2").rows()
    assert ids == [(0, 0, 0), (1, 2, 2), (2, 3, None), (None, 1, 1)]
    assert causes(*traces) == {(0, "unexplained"): 1, (1, "unexplained"): 2, (2, "unexplained"): 1}


def test_other_work_is_called_so():
    result = reconcile(trace_of(*run("abcd")), trace_of(*run("awxyz", 1300), health=Health(dropped=9)))
    assert not result.same_work
    assert "not the same work" in str(result)
    assert set(result.differences["cause"]) == {"unexplained"}
    with pytest.raises(TraceError, match="not the same work"):
        result.merged()


def test_confidence_is_lower_where_order_cannot_say_which():
    result = reconcile(trace_of(*run("abbbc")), trace_of(*run("abbc", 1300)))
    assert result.matches["confidence"].to_list() == ["high", "medium", "medium", None, "high"]


def test_rounded_shared_memory_is_the_same_configuration():
    a = trace_of(*run("a", shared_bytes=4097), *run(".b", shared_bytes=1024), format="rocprof-v3")
    b = trace_of(*run("a", 1300, shared_bytes=4608), *run(".b", 1300, shared_bytes=2048), format="rocprof-v1")
    assert reconcile(a, b).matches["differs_in"].to_list() == [None, "shared memory"]


def counted_run(*blocks, value=10.0):
    kernels = [row("kernels", raw_name="abc"[n], blocks=size) for n, size in enumerate(blocks)]
    return trace_of(*kernels, *(row("counters", kernel_id=n, counter="X", value=value + n) for n in range(3)))


def test_merging_leaves_out_other_work_and_says_so():
    merged = reconcile(counted_run(1, 2, 1), trace_of(*run("abc", blocks=1))).merged()
    assert merged.kernels["start_ns"].null_count() == 0
    assert merged.counters.select("kernel_id", "value").rows() == [(0, 10.0), (2, 12.0)]
    assert merged.counters["source"][0] == "A: synthetic gpuprof"
    assert merged.health.counts["config_differs"] == 1
    assert not merged.health.ok


def test_a_counter_of_two_traces_is_not_added_up():
    merged = reconcile(trace_of(*run("abc")), counted_run(1, 1, 1), counted_run(1, 1, 1, value=50.0)).merged()
    assert merged.counters["value"].to_list() == [10, 11, 12]


def test_empty_traces():
    assert "Neither" in str(reconcile(trace_of(), trace_of()))
    assert causes(trace_of(), trace_of(*run("ab"))) == {(1, "unexplained"): 2}
    assert causes(totals(("a", 2, "kernel")), trace_of()) == {(0, "unexplained"): 2}


def test_bad_arguments():
    one = trace_of(*run("a"))
    for mistake in (
        lambda: reconcile(one),
        lambda: reconcile(one, 3),
        lambda: reconcile(one, one).aligned(2),
    ):
        with pytest.raises(TraceError):
            mistake()


def test_a_cut_off_file_is_named_as_a_possible_cause_and_no_more():
    cut = trace_of(*run("a.c", 1300), health=Health(notes=(Note("truncated", "It is cut off."),)))
    assert reconcile(trace_of(*run("abc")), cut).differences.select("cause", "evidence").rows() == [
        ("unexplained", "B is cut short, which may be why it lacks them")
    ]
