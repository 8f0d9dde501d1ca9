import pytest

from gpuprof_nb import TraceError
from gpuprof_nb.counters.selection import resolve, sampled, unit_of


def test_presets_metrics_and_vendor_names_mix_without_repeats():
    words = ["memory,read_bytes", "lts__t_sectors", "sm__throughput"]
    assert resolve(words, "sm_90") == [
        "dram__bytes_read.sum",
        "dram__bytes_write.sum",
        "lts__t_sectors.sum",
        "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    ]
    assert sampled("sm_120")[:2] == ["dram__bytes_op_read.sum", "dram__bytes_op_write.sum"]


def test_what_the_device_lacks_is_dropped_from_a_preset_but_refused_by_name():
    offered = {"lts__t_sectors", "lts__t_sectors_lookup_hit"}
    assert resolve(["cache"], "sm_90", offered) == ["lts__t_sectors_lookup_hit.sum", "lts__t_sectors.sum"]
    for word, message in [
        ("l1_hit_rate", "lacks the counters"),
        ("memory", "none of the counters"),
        ("lts__t_sector.sum", "Did you mean lts__t_sectors"),
        ("lts__t_sectors.total", "unknown ending"),
    ]:
        with pytest.raises(TraceError, match=message):
            resolve([word], "sm_90", offered)


@pytest.mark.parametrize(
    ("counter", "unit"),
    [
        ("dram__bytes_read.sum", "byte"),
        ("dram__bytes.sum.per_second", "byte/s"),
        ("dram__bytes.sum.pct_of_peak_sustained_elapsed", "%"),
        ("gpu__time_duration.sum", "ns"),
        ("sm__cycles_active.avg", "cycle"),
        ("FetchSize", "KiB"),
        ("TD_SPI_STALL_sum", None),
    ],
)
def test_units_follow_from_names(counter, unit):
    assert unit_of(counter) == unit
