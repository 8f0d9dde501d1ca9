import sys

import pytest

from tests import machines


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not machines.has_nvidia_gpu():
        pytest.skip("there is no NVIDIA GPU")


def _on_linux(make, folder):
    if sys.platform != "linux":
        pytest.skip("capture works on Linux only")
    return make(folder)


@pytest.fixture
def cuda(tmp_path):
    """A fake NVIDIA machine."""
    return _on_linux(machines.fake_cuda, tmp_path)


@pytest.fixture
def no_gpu(tmp_path):
    return _on_linux(machines.no_gpu, tmp_path)


@pytest.fixture(params=list(machines.FAKES))
def fake(request, tmp_path):
    """Each back end on its fake."""
    return _on_linux(machines.FAKES[request.param], tmp_path)


@pytest.fixture(params=[*machines.FAKES, pytest.param("real", marks=pytest.mark.gpu)])
def machine(request, tmp_path):
    """Each back end on its fake, and the real GPU."""
    return _on_linux(machines.FAKES.get(request.param, machines.real_cuda), tmp_path)
