import pytest

from gpuprof_nb import load, reconcile
from sample_traces import make_synthetic_rocprof
from tests.corpus import SAMPLES

FOLDER = SAMPLES / "synthetic_rocprof"


@pytest.mark.parametrize("name", ["v1_hip_trace", "v2_kernel_trace", "v3_kernel_trace", "v1_counters"])
def test_the_script_writes_the_committed_samples(name, tmp_path):
    make_synthetic_rocprof.main(tmp_path)
    fresh, committed = load(tmp_path / name), load(FOLDER / name)
    assert committed.source.synthetic
    for table in ("kernels", "copies", "counters"):
        assert getattr(fresh, table).equals(getattr(committed, table))


def test_every_planted_cause_is_found_between_v1_and_v2():
    result = reconcile(FOLDER / "v1_hip_trace", FOLDER / "v2_kernel_trace")
    steps = result.bridge.drop_nulls("cause").select("cause", "count").rows()
    assert steps == [("other_process", -4), ("dropped", -4), ("runtime_kernel", 47)]
    # v1 counts a process's operations from 1, and v2 from 0.
    lost = result.unmatched.filter(trace=0, cause="dropped").join(result.traces[0].kernels, on="kernel_id")
    assert set(lost["correlation_id"] - 1) < make_synthetic_rocprof.LOST_IN_V2
    assert result.unmatched["copy_id"].count() >= 46
