"""Installing works outside the checkout, with a compiler and without."""

import os
import subprocess
import sys
import zipfile

import pytest

from tests.corpus import ROOT, SAMPLES

pytestmark = pytest.mark.timeout(900)

# Python must find the installed package, and only its dependencies in the developer's environment.
_RUN = """
import runpy, sys, sysconfig
sys.path += [sys.argv.pop(1), sysconfig.get_path("purelib", "venv", {"base": sys.argv.pop(1)})]
runpy.run_module("gpuprof_nb", run_name="__main__")
"""


def python(*arguments, cwd, **variables):
    environment = {**os.environ, "PYTHONPATH": "", **variables}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def installed(requirement, folder, **variables):
    python("-m", "pip", "install", "--no-deps", "--target", "site", requirement, cwd=folder, **variables)
    return lambda *words: python("-S", "-c", _RUN, folder / "site", sys.prefix, *words, cwd=folder)


def test_a_wheel_built_from_the_sdist_has_the_collector_and_writes_a_report(tmp_path):
    python("-m", "build", "--outdir", tmp_path, "-Ccmake.build-type=None", ROOT, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith((".cpp", ".ts"))]
    command = installed(wheel, tmp_path)
    command("report", SAMPLES / "training_step", "-o", "report.html")
    assert "loss.backward()" in (tmp_path / "report.html").read_text()
    if sys.platform == "linux":
        assert f"collector: {tmp_path}/site/gpuprof_nb/collector/libgpuprof.so" in command("doctor")
        include = command("doctor", "--build-flags").split()[0].removeprefix("-I")
        assert os.listdir(include) == ["gpuprof.h"]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_git_url_installs_without_a_compiler_and_all_but_capture_works(tmp_path):
    command = installed(f"git+{ROOT.as_uri()}", tmp_path, CC="no-such-compiler", CXX="no-such-compiler")
    assert "530 kernels" in command("summary", SAMPLES / "training_step")
    assert "collector: unusable" in command("doctor")
