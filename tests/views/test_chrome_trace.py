import gzip
import json

import pytest
from polars.testing import assert_frame_equal

import gpuprof_nb as gp
from gpuprof_nb.model.tables import SCHEMAS
from tests.corpus import SAMPLES
from tests.traces import call, kernel, row, span, trace_of


def slices(trace, path):
    return [
        event
        for event in json.loads(trace.to_chrome_trace(path).read_text())["traceEvents"]
        if event["ph"] == "X"
    ]


def assert_loads_back(trace, path):
    back = gp.load(trace.to_chrome_trace(path))
    for table in SCHEMAS:
        assert_frame_equal(getattr(back, table), getattr(trace, table))
    assert (back.health, back.source.synthetic, back.source.format) == (
        trace.health,
        trace.source.synthetic,
        trace.source.format,
    )


@pytest.mark.parametrize(
    "name", ["kineto-a.json.gz", "ncu-details.csv.gz", "proton.hatchet.gz", "proton.chrome_trace.gz"]
)
def test_real_traces_load_back_unchanged(tmp_path, name):
    assert_loads_back(gp.load(SAMPLES / "transformer" / name), tmp_path / "out.json")


def test_flagged_rows_samples_and_odd_names_load_back(tmp_path):
    sample = row("samples", device=0, counter="power", start_ns=3, end_ns=9, value=0.1)
    trace = trace_of(kernel('a"\\\n</script>', 1, 5), kernel(start=9, end=2), sample, span("r", 0, 9))
    assert_loads_back(trace, tmp_path / "out.json.gz")
    assert json.loads(gzip.decompress((tmp_path / "out.json.gz").read_bytes()))["traceEvents"]


def test_an_empty_trace_loads_back(tmp_path):
    assert_loads_back(trace_of(), tmp_path / "out.json")


def test_overlapping_kernels_get_lanes_of_their_own(tmp_path):
    trace = trace_of(
        kernel(start=0, end=10_000), kernel(start=8000, end=15_000), kernel(start=5000, end=12_000, stream=8)
    )
    events = slices(trace, tmp_path / "out.json")
    assert sum(event["dur"] for event in events) == 24
    assert len({event["tid"] for event in events}) == 3


def test_nested_ranges_share_a_lane_and_crossing_ones_do_not(tmp_path):
    trace = trace_of(span("outer", 0, 100), span("inner", 10, 20), span("crossing", 90, 120))
    lanes = {event["name"]: event["tid"] for event in slices(trace, tmp_path / "out.json")}
    assert lanes["outer"] == lanes["inner"] != lanes["crossing"]


def test_an_arrow_leads_from_a_launch_to_its_kernel(tmp_path):
    trace = trace_of(
        call(start=1000, end=2000, correlation_id=4), kernel(start=5001, end=6000, correlation_id=4)
    )
    events = json.loads(trace.to_chrome_trace(tmp_path / "out.json").read_text())["traceEvents"]
    assert [(event["ph"], event["ts"]) for event in events if event["ph"] in "sf"] == [("s", 0), ("f", 4.001)]
