import os
import sys

import pytest

import gpuprof_nb as gp
from gpuprof_nb.readers.nvidia.unit_scales import base_unit
from tests.corpus import SAMPLES
from tests.readers.files import database, durations, warnings, write

ORIGIN = 1_779_782_330_176_752_435
NSYS_TRACE = (
    "Start (us),Duration (us),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Bytes (MB),"
    "SrcMemKd,DstMemKd,Device,Strm,Name\n"
    "10.5,47.648,552,,,,,,,1.204,Pinned,Device,NVIDIA A100 (1),7,[CUDA memcpy Host-to-Device]\n"
    '90.25,2.784,569,197,1,1,256,1,1,None,,,NVIDIA A100 (1),7,"f(int, int)"\n'
)


def nsys_export(path):
    def process(pid, tid=0):
        return (1 << 48) + (pid << 24) + tid

    on_gpu = {"deviceId": 0, "streamId": 7, "correlationId": 5}
    return database(
        path,
        StringIds=[{"id": 1, "value": "k"}, {"id": 2, "value": "cudaLaunchKernel_v7000"}],
        TARGET_INFO_SESSION_START_TIME=[{"utcEpochNs": ORIGIN}],
        TARGET_INFO_CUDA_DEVICE=[{"pid": 10, "cudaId": 0, "gpuId": 0}, {"pid": 11, "cudaId": 0, "gpuId": 1}],
        CUPTI_ACTIVITY_KIND_KERNEL=[
            {"start": 50, "end": 50 + pid, **on_gpu, "globalPid": process(pid), "demangledName": 1}
            for pid in (10, 11)
        ],
        CUPTI_ACTIVITY_KIND_RUNTIME=[
            {
                "start": 20,
                "end": 30,
                "eventClass": 0,
                "globalTid": process(pid, 3),
                "correlationId": 5,
                "nameId": 2,
            }
            for pid in (10, 11)
        ],
        NVTX_EVENTS=[
            {
                "start": 10,
                "end": 40,
                "eventType": 59,
                "globalTid": process(11, 3),
                "text": "aten::mm, op_id = 7, sizes = [[2, 3]]",
            }
        ],
        CUPTI_ACTIVITY_KIND_CUDA_EVENT=[
            {"globalPid": process(10), "eventId": 1, "streamId": 9, "correlationId": 2}
        ],
        CUPTI_ACTIVITY_KIND_SYNCHRONIZATION=[
            {"start": 1, "end": 2, **on_gpu, "globalPid": process(10), "syncType": 2, "eventId": 1}
        ],
    )


def test_nsys_keeps_processes_with_equal_correlation_ids_apart(tmp_path):
    trace = gp.load(nsys_export(tmp_path / "r.sqlite"))
    assert trace.summary(by=["pid", "device", "op"]).select("pid", "device", "op", "total_ns").rows() == [
        (11, 1, "aten::mm", 11), (10, 0, None, 10),
    ]  # fmt: skip
    assert (trace.kernels["start_ns"][0], trace.api_calls["name"][0]) == (ORIGIN + 50, "cudaLaunchKernel")
    assert trace.waits.select("kind", "stream", "other_stream").rows() == [("stream_event", 7, 9)]


def test_nsys_csv_takes_units_from_its_header_and_stops_at_the_next_report(tmp_path):
    text = (
        f"Processing [r.sqlite] with [cuda_gpu_trace.py]...\n{NSYS_TRACE}\nProcessing "
        "[r.sqlite] with [x.py]...\na,b\n"
    )
    trace = gp.load(write(tmp_path / "out.txt", text))
    assert trace.kernels.select("start_ns", "duration_ns", "blocks", "device").rows() == [
        (90_250, 2784, 197, 1)
    ]
    assert trace.copies.select("kind", "bytes", "pageable").rows() == [("h2d", 1_204_000, False)]
    assert trace.health.ok


def test_nsys_api_and_memory_reports_join_the_kernel_report_of_their_run(tmp_path):
    write(
        tmp_path / "r_cuda_gpu_kern_sum.csv",
        'Time (%),Total Time (ns),Instances,Avg (ns),Min (ns),Max (ns),Name\n100.0,30,2,15.0,10,20,"f(int, int)"\n',
    )
    write(
        tmp_path / "r_cuda_gpu_mem_time_sum.csv",
        "Time (%),Total Time (us),Count,Avg (us),Min (us),Max (us),Operation\n"
        "100.0,1.5,3,0.5,0.25,0.75,[CUDA memcpy Host-to-Device]\n",
    )
    write(
        tmp_path / "r_cuda_api_sum.csv",
        "Time (%),Total Time (ns),Num Calls,Avg (ns),Min (ns),Max (ns),Name\n100.0,900,2,450.0,400,500,cudaLaunchKernel\n",
    )
    trace = gp.load(tmp_path)
    assert sorted(trace.totals.select("kind", "calls", "total_ns").rows()) == [
        ("api", 2, 900), ("copy", 3, 1500), ("kernel", 2, 30),
    ]  # fmt: skip
    assert trace.summary().select("name", "total_ns").rows() == [("f(int, int)", 30)]


def test_nsys_api_trace_gives_the_launch_of_a_kernel(tmp_path):
    write(tmp_path / "r_cuda_gpu_trace.csv", NSYS_TRACE)
    write(
        tmp_path / "r_cuda_api_trace.csv",
        "Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid,T-Pri,Thread Name\n"
        "80000,5000,cudaLaunchKernel,0,569,10,11,20,python\n",
    )
    trace = gp.load(tmp_path)
    launches = trace.kernels.join(trace.api_calls, on=["rank", "pid", "correlation_id"], nulls_equal=True)
    assert launches.select("name_right", "end_ns_right", "tid").rows() == [("cudaLaunchKernel", 85_000, 11)]


def test_nsys_gpu_metrics_are_samples_of_the_period_that_they_end(tmp_path):
    metric = {"typeId": (1 << 48) + 1, "metricId": 3}
    export = database(
        nsys_export(tmp_path / "r.sqlite"),
        TARGET_INFO_GPU_METRICS=[{**metric, "metricName": "SMs Active [Throughput %]"}],
        GPU_METRICS=[{**metric, "timestamp": at, "value": at // 10} for at in (200, 100, 300)],
    )
    samples = gp.load(export).samples.select("device", "start_ns", "end_ns", "value", "unit")
    assert samples.rows()[1:] == [(1, ORIGIN + at - 100, ORIGIN + at, at / 10, "%") for at in (200, 300)]


def test_nvprof_has_a_unit_for_each_column(tmp_path):
    text = (
        '==7== Profiling result:\n"Type","Time(%)","Time","Calls","Avg","Min",'
        '"Max","Name"\n,%,ms,,us,us,ms,\n'
        '"GPU activities",70.7,302.355298,6000,50.392,43.49,1.989134,"f(int, int)"\n"API '
        'calls",1,1,2,1,1,1,"cudaFree"\n'
    )
    summary = gp.load(write(tmp_path / "p.csv", text)).summary()
    assert summary.select("calls", "total_ns", "min_ns", "max_ns").rows() == [
        (6000, 302_355_298, 43_490, 1_989_134)
    ]


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("Kbyte/block", ("byte/block", 1e3)), ("usecond", ("ns", 1e3)), ("Gbyte/s", ("byte/s", 1e9)),
        ("cycle/nsecond", ("hz", 1e9)), ("Ghz", ("hz", 1e9)),
        ("GHZ", ("hz", 1e9)), ("sector", ("sector", 1)), ("%", ("%", 1)),
    ],
)  # fmt: skip
def test_display_prefixes_are_undone(unit, expected):
    assert base_unit(unit) == expected


def test_both_pages_of_a_real_ncu_report():
    details, raw = (gp.load(SAMPLES / f"transformer/ncu-{page}.csv.gz") for page in ("details", "raw"))
    assert (sum(durations(details)), sum(durations(raw))) == (2_164_880, 2_164_896)
    assert details.kernels["blocks"].equals(raw.kernels["blocks"])
    assert details.counters.select("counter", "value", "unit").row(0) == (
        "dram__bytes_read.sum",
        4_220_000,
        "byte",
    )
    assert raw.devices.select("name", "arch", "clock_hz").rows() == [("NVIDIA H200", "sm_90", 1_980_000_000)]
    assert (raw.source.method, warnings(raw)) == ("replay", set())


@pytest.mark.parametrize(
    ("name", "command"), [("a b.nsys-rep", "nsys export --type sqlite"), ("a b.ncu-rep", "ncu --csv")]
)
def test_a_report_without_its_exporter_gives_the_command(tmp_path, monkeypatch, name, command):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(gp.TraceError, match=f"{command}.* '.*/{name}'"):
        gp.load(write(tmp_path / name, b"\x01\x02"))


@pytest.mark.skipif(os.name != "posix", reason="the fake exporter is a script")
def test_an_installed_exporter_is_called(tmp_path, monkeypatch):
    export = nsys_export(tmp_path / "export")
    script = (
        f"#!{sys.executable}\nimport shutil, sys\nshutil.copy({str(export)!r}, "
        "sys.argv[sys.argv.index('--output') + 1])\n"
    )
    write(tmp_path / "bin/nsys", script).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    report = write(tmp_path / "run/r.nsys-rep", b"NVIDIA Tegra Profiler Report 2025")
    assert durations(gp.load(report)) == [10, 11]
    assert list(report.parent.iterdir()) == [report]


def test_an_export_beside_its_report_is_used(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    write(tmp_path / "r.nsys-rep", b"NVIDIA Tegra Profiler Report 2025")
    write(tmp_path / "r_cuda_gpu_trace.csv", NSYS_TRACE)
    trace = gp.load(tmp_path)
    assert (durations(trace), trace.health.ok) == ([2784], True)


def test_an_ncu_header_in_capitals_still_gives_durations(tmp_path):
    text = "ID,PROCESS ID,KERNEL NAME,GPU__TIME_DURATION.SUM\n,,,us\n0,7,k,2.5\n"
    trace = gp.load(write(tmp_path / "raw.csv", text))
    assert (durations(trace), trace.counters["counter"].to_list()) == ([2500], ["gpu__time_duration.sum"])


def nsys_with(path, **tables):
    """Two kernels of 50 µs, launched by threads 3 and 4 of one process."""
    process = (1 << 48) + (10 << 24)
    launches = [
        {"start": 10 * n, "end": 10 * n + 4, "globalTid": process + 2 + n, "correlationId": n} for n in (1, 2)
    ]
    kernels = [
        {
            "start": n * 10**5,
            "end": n * 10**5 + 50_000,
            "globalPid": process,
            "correlationId": n,
            "demangledName": 1,
        }
        for n in (1, 2)
    ]
    for row in (*tables.get("NVTX_EVENTS", ()), *tables.get("ThreadNames", ())):
        row["globalTid"] += process
    work = {"CUPTI_ACTIVITY_KIND_KERNEL": kernels, "CUPTI_ACTIVITY_KIND_RUNTIME": launches}
    strings = [{"id": 1, "value": "k"}, {"id": 2, "value": "pt_autograd_0"}]
    return gp.load(database(path, StringIds=strings, **work, **tables))


def test_a_range_holds_the_launches_of_autograd_s_thread(tmp_path):
    outer = {"start": 5, "end": 90, "eventType": 59, "globalTid": 3, "text": "backward"}
    trace = nsys_with(tmp_path / "r.sqlite", NVTX_EVENTS=[outer], ThreadNames=[{"globalTid": 4, "nameId": 2}])
    assert trace.work()["range"].to_list() == ["backward"] * 2


@pytest.mark.parametrize(("event_type", "held"), [(60, 2), (59, 1)], ids=["start/end", "push/pop"])
def test_only_a_start_end_range_holds_the_launches_of_other_threads(tmp_path, event_type, held):
    outer = {"start": 5, "end": 90, "eventType": event_type, "globalTid": 3, "text": "train"}
    op = {"start": 18, "end": 30, "eventType": 59, "globalTid": 4, "text": "aten::mm, op_id = 7"}
    for name, ranges in (("bare", [outer]), ("in an op", [outer, op])):
        trace = nsys_with(tmp_path / name, NVTX_EVENTS=[dict(row) for row in ranges])
        assert trace.work()["range"].to_list().count("train") == held


@pytest.mark.parametrize(
    ("severity", "text", "is_loss"),
    [
        (2, "Not all CUDA events might have been collected.", True),
        (3, "ActivityFlushAll returned 2: CUPTI_ERROR_INVALID_DEVICE", True),
        (2, "No NVTX events collected. Does the process use NVTX?", False),
        (2, "Not all OS runtime libraries events might have been collected.", False),
    ],
)
def test_what_nsys_says_of_lost_events_is_passed_on(tmp_path, severity, text, is_loss):
    health = nsys_with(tmp_path / "r.sqlite", DIAGNOSTIC_EVENT=[{"severity": severity, "text": text}]).health
    assert (health.ok, text in str(health)) == (not is_loss, is_loss)
