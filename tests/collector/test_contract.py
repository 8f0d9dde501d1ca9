"""What every back end must do: run on each fake, and on the real GPU."""

import os
import signal
import time

import polars as pl
import pyarrow as pa
import pytest

import gpuprof_nb as gp


def calls(trace, by="name"):
    return dict(trace.summary(by=by).select(by, "calls").rows())


def test_kernels_are_recorded_with_their_times_and_geometry(machine):
    trace = machine.trace("""
        gpu.launch("long_one")
        with gp.profile() as p:
            gpu.launch("long_one", 20_000_000, blocks=3, threads=64)
            gpu.launch("short_one")
    """)
    first = trace.kernels.row(0, named=True)
    assert trace.kernels["name"].to_list() == ["long_one", "short_one"]
    assert (first["blocks"], first["threads_per_block"], first["origin"]) == (3, 64, "user")
    assert first["duration_ns"] == pytest.approx(20_000_000, rel=0.02)
    launch = trace.api_calls.filter(correlation_id=first["correlation_id"])
    assert -50_000 < first["start_ns"] - launch["start_ns"].item() < 500_000_000
    assert (trace.health.launched, trace.health.recorded, trace.health.dropped) == (2, 2, 0)
    assert trace.health.ok
    assert (trace.source.format, trace.source.details["backend"]) == ("gpuprof", machine.backend)
    assert trace.devices.select("device", "ordinal").rows() == [(0, 0)]
    assert trace.devices["name"].item()


def test_copies_are_recorded_with_direction_and_size(machine):
    trace = machine.trace("""
        with gp.profile() as p:
            gpu.copy("h2d", 1 << 20)
            gpu.copy("d2h", 1 << 19)
            gpu.copy("memset", 4096)
            gpu.copy("h2d", 0)
    """)
    copies = trace.copies.select("kind", "bytes").rows()
    assert copies[:2] == [("h2d", 1 << 20), ("d2h", 1 << 19)]
    # A back end that intercepts queues sees the kernel that does a memset.
    assert copies[2:] == [("memset", 4096)] or trace.kernels["origin"].to_list() == ["runtime"]
    assert (trace.health.ok, trace.health.recorded) == (True, 3)


def test_each_node_of_a_graph_is_a_kernel_of_its_one_launch(machine):
    trace = machine.trace("""
        early = gpu.graph("early", 5)
        with gp.profile() as p:
            late = gpu.graph("late", 3)
            early(); early(); late()
    """)
    assert calls(trace) == {"early": 10, "late": 3}
    assert trace.kernels["correlation_id"].n_unique() == 3
    assert trace.kernels["graph_id"].null_count() == 0
    assert trace.health.ok


def test_ranges_nest_and_belong_to_their_thread(machine):
    trace = machine.trace("""
        @gp.range("decorated")
        def elsewhere():
            gpu.launch()
        with gp.range("around"), gp.profile() as p:
            gpu.launch()
            with gp.range("inner <ü>"):
                gpu.launch(); gpu.launch()
                for target in (elsewhere, gpu.launch):
                    thread = threading.Thread(target=target); thread.start(); thread.join()
    """)
    assert calls(trace, "range") == {"around": 1, "inner <ü>": 2, "decorated": 1, None: 1}
    parents = dict(trace.ranges.filter(kind="user").select("name", "parent_id").rows())
    assert parents == {"around": None, "inner <ü>": 0, "decorated": None}


def test_autograds_thread_launches_inside_the_range_that_waits_for_it(machine):
    trace = machine.trace("""
        def backward():
            open("/proc/thread-self/comm", "w").write("pt_autograd_0")
            gpu.launch(); gpu.launch()
            with gp.range("hook"):
                gpu.launch()
        with gp.profile() as p, gp.range("backward"):
            thread = threading.Thread(target=backward); thread.start(); thread.join()
            gpu.launch()
    """)
    assert calls(trace, "range") == {"backward": 3, "hook": 1}
    assert trace.filter(range="backward").kernels.height == 4


def test_work_belongs_to_the_line_that_launched_it(machine):
    trace = machine.trace("""
        def twice():
            gpu.launch(); gpu.launch()
        with gp.profile(lines=True) as p:
            gpu.launch(ns=30_000_000)
            for _ in range(3):
                twice()
            thread = threading.Thread(target=gpu.launch); thread.start(); thread.join()
    """)
    assert calls(trace, "line") == {1: 1, 3: 6, 4: 1}
    assert trace.source.code.startswith("gpu.launch(ns=30_000_000)\nfor")


def test_streams_stay_apart(machine):
    trace = machine.trace("""
        streams = [gpu.stream() for _ in range(5)]
        with gp.profile() as p:
            for stream in streams * 2:
                gpu.launch(stream=stream)
    """)
    assert trace.kernels["stream"].value_counts()["count"].to_list() == [2] * 5


def test_api_calls_are_chosen_by_level_and_deny_list(machine):
    machine.run("""
        gpu.launch()
        for name, options in dict(none={"api": "none"}, default={}, denied={"api": "all", "deny": "*Synchronize"}).items():
            with gp.profile(save=name, **options):
                gpu.launch(); gpu.synchronize()
    """)
    none, default, denied = (gp.load(machine.folder / name) for name in ("none", "default", "denied"))
    assert (none.api_calls.height, none.kernels.height, none.health.launched) == (0, 1, 1)
    launch, wait = default.api_calls["name"]
    assert ("Launch" in launch, wait.endswith("Synchronize")) == (True, True)
    assert {launch} < set(denied.api_calls["name"])
    assert wait not in denied.api_calls["name"].to_list()


def test_nothing_leaks_from_one_capture_into_the_next(machine):
    machine.run("""
        for number in range(20):
            gpu.launch("between", 2_000_000)
            with gp.profile() as p:
                for _ in range(number):
                    gpu.launch("inside")
            assert p.trace.kernels["name"].to_list() == ["inside"] * number, p.trace.kernels
            assert p.trace.health.ok, p.trace.health
    """)


def test_work_that_outlasts_the_time_limit_is_counted_and_stays_out_of_the_next_capture(machine):
    machine.run("""
        gpu.launch("slow")
        with gp.profile(timeout="50ms", save="first"):
            gpu.launch("slow", 1_500_000_000)
        with gp.profile(save="second"):
            gpu.launch("next")
    """)
    first, second = gp.load(machine.folder / "first"), gp.load(machine.folder / "second")
    assert (first.health.ok, first.health.launched) == (False, 1)
    assert first.health.untimed + first.health.dropped == 1
    assert "timeout" in first.health.messages[0] + first.health.messages[-1]
    assert (calls(second), second.health.ok) == ({"next": 1}, True)


def test_stopping_while_another_thread_launches(machine):
    machine.run("""
        done = threading.Event()
        def background(stream=gpu.stream()):
            while not done.wait(0.0001):
                gpu.launch("other", stream=stream)
        gpu.launch("other"); gpu.launch("mine")
        thread = threading.Thread(target=background, daemon=True); thread.start()
        for _ in range(40):
            with gp.profile() as p:
                for _ in range(10):
                    gpu.launch("mine")
            assert p.trace.kernels.filter(name="mine").height == 10
            assert p.trace.health.ok, p.trace.health
        done.set(); thread.join()
    """)


def test_a_memory_limit_drops_records_and_counts_each(machine):
    trace = machine.trace("""
        with gp.profile(max_memory="8KiB") as p:
            for _ in range(20_000):
                gpu.launch()
    """)
    assert trace.health.launched == trace.kernels.height + trace.health.dropped == 20_000
    assert trace.health.dropped > 0
    assert any("max_memory" in message for message in trace.health.messages)


def test_a_killed_process_leaves_all_but_its_last_second_for_plain_pyarrow(machine):
    done = machine.run(
        """
        gpu.launch()
        with gp.profile(save="killed"):
            began = time.time()
            for number in range(1, 151):  # the GPU is never idle
                gpu.launch(ns=20_000_000)
                time.sleep(max(0, began + (number - 2) * 0.02 - time.time()))
            print(time.time_ns(), flush=True)
            os.kill(os.getpid(), signal.SIGKILL)
        """,
        status=-signal.SIGKILL,
    )
    table = pa.ipc.open_stream(machine.folder / "killed/kernels.arrows").read_all()
    assert table.schema.metadata == {b"gpuprof_format_version": b"1"}
    assert set(table["raw_name"].to_pylist()) <= {"spin", "spin.kd"}
    trace = gp.load(machine.folder / "killed")
    assert int(done.stdout) - trace.kernels["end_ns"].max() < 1e9
    assert (trace.health.ok, trace.health.launched) == (False, None)
    assert "killed" in trace.health.messages[0]


def test_a_full_disk_is_explained_and_the_code_goes_on(machine):
    trace = machine.trace("""
        import resource
        limit = resource.getrlimit(resource.RLIMIT_FSIZE)
        with gp.profile() as p:
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limit[1]))
            for _ in range(10):
                for _ in range(1000):
                    gpu.launch()
                time.sleep(0.05)
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    """)
    assert trace.health.launched == trace.kernels.height + trace.health.dropped == 10_000
    assert any("Cannot write" in message and "File too large" in message for message in trace.health.messages)


def test_a_forked_child_disturbs_nothing(machine):
    trace = machine.trace("""
        with gp.profile() as p:
            gpu.launch()
            for leave in (os._exit, sys.exit):
                if (child := os.fork()) == 0:
                    with gp.range("in the child"):
                        pass
                    leave(0)
                assert os.waitpid(child, 0)[1] == 0
            gpu.launch()
    """)
    assert (trace.kernels.height, trace.health.ok) == (2, True)
    assert trace.ranges.filter(kind="user").is_empty()


def test_captures_do_not_nest(machine):
    trace = machine.trace("""
        with gp.profile() as p:
            try:
                gp.profile().__enter__()
            except gp.CollectorError as error:
                gpu.launch("refused" if "nested" in str(error) else "unclear")
    """)
    assert calls(trace) == {"refused": 1}


def test_python_ends_promptly_with_a_capture_open_and_leaves_it_whole(machine):
    done = machine.run("gp.profile(save='open').__enter__(); gpu.launch(); print(time.time())")
    assert time.time() - float(done.stdout) < 10
    trace = gp.load(machine.folder / "open")
    assert (trace.kernels.height, trace.health.ok) == (1, True)


def test_an_empty_profile_says_why(machine):
    trace = machine.trace("with gp.profile() as p: pass")
    assert trace.health.messages == ["No kernel, copy or memset was launched."]
    assert trace.summary().is_empty()


def test_late_and_reordered_records_are_all_waited_for(fake):
    trace = fake.trace("""
        fake_set("late_ms", 300); fake_set("reorder", 1)
        with gp.profile() as p:
            for blocks in range(1, 201):
                gpu.launch(blocks=blocks)
    """)
    assert trace.kernels["blocks"].to_list() == list(range(1, 201))
    assert trace.health.ok


@pytest.mark.parametrize("switch", ["drop_every", "lose_every"])
def test_lost_records_are_counted_whether_or_not_the_vendor_admits_them(fake, switch):
    trace = fake.trace(f"""
        fake_set("{switch}", 7)
        with gp.profile(timeout=0.3) as p:
            for _ in range(100):
                gpu.launch()
    """)
    health = trace.health
    assert (health.launched, health.recorded, health.dropped, health.ok) == (100, 86, 14, False)


def test_zeroed_records_are_untimed_and_in_no_figure(fake):
    trace = fake.trace("""
        fake_set("zero_every", 5)
        with gp.profile() as p:
            for _ in range(10):
                gpu.launch(ns=5000)
    """)
    assert trace.summary().select("calls", "total_ns", "min_ns", "mean_ns").row(0) == (10, 40_000, 5000, 5000)
    assert trace.health.untimed == 2
    assert trace.kernels["start_ns"].min() >= trace.source.window_ns[0]


def test_gpu_times_on_another_clock_are_kept_with_a_warning(fake):
    trace = fake.trace("""
        fake_set("gpu_offset_ms", -3_600_000)
        with gp.profile() as p:
            gpu.launch(ns=5000)
    """)
    assert trace.kernels["duration_ns"].to_list() == [5000]
    assert "another clock" in trace.health.messages[0]


def test_launches_without_any_record_are_never_a_silently_empty_profile(fake):
    trace = fake.trace("""
        fake_set("silent", 1)
        with gp.profile(timeout=0.2) as p:
            gpu.launch(); gpu.launch()
    """)
    assert (trace.health.dropped, trace.health.ok) == (2, False)
    assert any("no record of it came" in message for message in trace.health.messages)


def test_a_failed_launch_is_owed_no_record(machine):
    trace = machine.trace("""
        with gp.profile() as p:
            try:
                gpu.launch(threads=4096)
            except gp.CollectorError:
                gpu.launch()
    """)
    assert (trace.health.launched, trace.health.ok) == (1, True)
    assert trace.kernels.select(pl.col("pid") != os.getpid()).item()


def test_an_empty_graph_costs_no_wait_and_gives_no_warning(machine):
    trace = machine.trace("""
        empty = gpu.graph("spin", 0)
        with gp.profile(timeout=1) as p:
            empty(); gpu.launch()
    """)
    assert (trace.health.launched, trace.health.ok, trace.health.counts["empty_graph"]) == (1, True, 1)
    assert trace.source.window_ns[1] - trace.source.window_ns[0] < 10**9


def test_graphs_built_in_a_live_capture_get_their_ops(fake):
    trace = fake.trace("""
        with gp.profile(ops=True) as p:
            graphs = []
            for name, count in (("aten::neg", 2), ("aten::abs", 3)):
                with gp.range(f"{name}, seq = 0, op_id = {count}"):
                    graphs.append(gpu.graph("node", count))
            with gp.range("decode"):
                for replay in graphs * 2:
                    replay()
    """)
    assert trace.summary(["op", "range", "attribution"]).sort("op")[:, :4].rows() == [
        ("aten::abs", "decode", "graph_build", 6),
        ("aten::neg", "decode", "graph_build", 4),
    ]
