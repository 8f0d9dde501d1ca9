"""Machines to profile on: fake vendor libraries under the production collector, or the real GPU.

Vendor libraries hold process-wide state, so each scenario runs in a Python of its own.
"""

import ctypes
import fcntl
import functools
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

import gpuprof_nb as gp
from tests.corpus import ROOT

BUILD = Path(os.environ.get("GPUPROF_TEST_BUILD", ROOT / "build" / "tests"))

PRELUDE = """\
import ctypes, os, signal, sys, threading, time, warnings
import gpuprof_nb as gp
warnings.filterwarnings("ignore", "gpuprof_nb")
"""


@functools.cache
def built(sanitize=""):
    """The folder with the collector and the fakes, compiled if it is out of date."""
    folder = BUILD / (sanitize.replace(",", "-") or "plain")
    folder.mkdir(parents=True, exist_ok=True)
    configure = [
        "cmake",
        "-GNinja",
        "-S",
        ROOT / "tests/fakes",
        "-B",
        folder,
        f"-DPython_EXECUTABLE={sys.executable}",
    ]
    configure += [f"-DGPUPROF_SANITIZE={sanitize}", "-DGPUPROF_VERSION=test", "-DCMAKE_CXX_FLAGS=-g1"]
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for command in (configure, ["cmake", "--build", folder, "-j", str(os.cpu_count())]):
            done = subprocess.run(command, capture_output=True, text=True, env=environment)
            assert done.returncode == 0, done.stdout + done.stderr
    return folder


@functools.cache
def has_nvidia_gpu():
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    probe = "import ctypes; raise SystemExit(ctypes.CDLL('libcuda.so.1').cuInit(0))"
    return subprocess.run([sys.executable, "-c", probe]).returncode == 0


@dataclass
class Machine:
    """`setup` is Python that makes `gpu`, a KnownWork, and on a fake also `fake_set(switch, value)`."""

    folder: Path
    backend: str
    setup: str
    variables: dict = field(default_factory=dict)

    @property
    def environment(self):
        path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        return {**os.environ, "PYTHONPATH": path, "PYTHONFAULTHANDLER": "1", **self.variables}

    def script(self, code, setup=True):
        path = self.folder / "scenario.py"
        path.write_text(PRELUDE + (self.setup if setup else "") + textwrap.dedent(code))
        return path

    def execute(self, *command, status=0, timeout=120, **variables):
        done = subprocess.run(
            command, cwd=self.folder, env={**self.environment, **variables}, timeout=timeout,
            capture_output=True, text=True,
        )  # fmt: skip
        assert done.returncode == status, f"status {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def run(self, code, setup=True, **keywords):
        return self.execute(sys.executable, self.script(code, setup), **keywords)

    def command(self, *arguments, **keywords):
        return self.execute(sys.executable, "-m", "gpuprof_nb", *arguments, **keywords)

    def trace(self, code, **keywords):
        """Run `code`, which profiles as `p`, and return that trace."""
        self.run(textwrap.dedent(code) + "\np.trace.save('trace')\n", **keywords)
        return gp.load(self.folder / "trace")


CUDA_SETUP = "from gpuprof_nb.collector.known_work import CudaWork\ngpu = CudaWork()\n"


def fake_cuda(folder, sanitize=""):
    build = built(sanitize)
    setup = "fake = ctypes.CDLL('libcuda.so.1')\nfake_set = lambda k, v: fake.fake_set(k.encode(), ctypes.c_long(v))\n"
    # The real libcupti comes with the headers' wheel, and would be found first.
    variables = {
        "LD_LIBRARY_PATH": str(build / "cuda"),
        "GPUPROF_CUPTI": str(build / "cuda/libcupti.so.13"),
        "GPUPROF_LIBRARY": str(build / "collector/libgpuprof.so"),
    }
    return Machine(folder, "cupti", setup + CUDA_SETUP, variables)


def real_cuda(folder):
    return Machine(folder, "cupti", CUDA_SETUP)


def no_gpu(folder):
    variables = {**fake_cuda(folder).variables, "FAKE_no_device": "1", "HIP_VISIBLE_DEVICES": "-1"}
    return Machine(folder, "", "", variables)


FAKES = {"cupti": fake_cuda}
