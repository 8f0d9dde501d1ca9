import platform

import pytest

import gpuprof_nb as gp
from tests import machines

SCENARIOS = {
    "plain": ([], {}),
    "faults": (
        ["api=all", "timeout_ms=500"],
        {"FAKE_reorder": "1", "FAKE_late_ms": "3", "FAKE_zero_every": "9"},
    ),
    "attached": (["detach=never"], {}),
    "counters": (["counters=dram__bytes_read.sum,gpu__time_duration.sum"], {}),
    "sampling": (["sampled=dram__bytes_read.sum", "sample_ns=100000"], {}),
}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("sanitize", ["address,undefined", "thread"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_starting_and_stopping_under_load_is_clean(cuda, sanitize, scenario):
    options, switches = SCENARIOS[scenario]
    machine = machines.fake_cuda(cuda.folder, sanitize)
    # Older sanitizer runtimes cannot place their shadow memory under today's address randomisation.
    command = [
        "setarch",
        platform.machine(),
        "-R",
        machines.built(sanitize) / "stress_cuda",
        "out",
        "12",
        *options,
    ]
    assert machine.execute(*command, **switches).stderr == ""
    for number in range(12):
        assert gp.load(cuda.folder / f"out/{number}").kernels.filter(name="counted").height == 100
