"""The known work of `doctor --self-test` on AMD: HIP's runtime, with kernels compiled by hiprtc."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

from gpuprof_nb.collector.known_work import MOST_BYTES
from gpuprof_nb.model.errors import CollectorError

WALL_CLOCK_KHZ = 10017  # hipDeviceAttributeWallClockRate
COPY_KINDS = {"h2d": 1, "d2h": 2}

# Waits on the GPU's constant-rate timer, so its duration is known whatever the GPU.
_SPIN = """
extern "C" __global__ void NAME(long long ticks) {
    long long began = wall_clock64();
    while (wall_clock64() - began < ticks) {}
}
"""


def _open(folder: str, name: str) -> ctypes.CDLL:
    found = min(Path(folder).glob(f"{name}.so*"), default=None)
    try:
        return ctypes.CDLL(str(found or f"{name}.so"))
    except OSError as error:
        raise CollectorError(f"{name}.so cannot be loaded from {folder}: {error}") from error


class HipWork:
    """A `KnownWork`, on the ROCm whose libraries are in `folder`."""

    def __init__(self, folder: str, ordinal: int = 0) -> None:
        self._hip, self._compiler = _open(folder, "libamdhip64"), _open(folder, "libhiprtc")
        self._ordinal, self._khz = ordinal, c_int()
        self._host = ctypes.create_string_buffer(MOST_BYTES)
        self._functions: dict[str, c_void_p] = {}
        self._code: list[ctypes.Array[ctypes.c_char]] = []  # HIP may read a module's code at any time
        self._call("hipDeviceGetAttribute", byref(self._khz), WALL_CLOCK_KHZ, ordinal)
        self._memory = self._made("hipMalloc", c_size_t(MOST_BYTES))

    def _call(self, function: str, *arguments: object) -> None:
        if result := self._hip.hipSetDevice(self._ordinal) or getattr(self._hip, function)(*arguments):
            self._hip.hipGetLastError()  # or HIP 7 would keep it for later calls
            raise CollectorError(f"{function} failed with HIP error {result}.")

    def _made(self, function: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self._call(function, byref(handle), *arguments)
        return handle

    def _compiled(self, source: str) -> ctypes.Array[ctypes.c_char]:
        def call(function: str, *arguments: object) -> None:
            if result := getattr(self._compiler, function)(*arguments):
                raise CollectorError(f"{function} failed with hiprtc error {result}.")

        program, size = c_void_p(), c_size_t()
        call("hiprtcCreateProgram", byref(program), source.encode(), b"spin.hip", 0, None, None)
        call("hiprtcCompileProgram", program, 0, None)
        call("hiprtcGetCodeSize", program, byref(size))
        self._code.append(code := ctypes.create_string_buffer(size.value))
        call("hiprtcGetCode", program, code)
        return code

    def _function(self, name: str) -> c_void_p:
        if name not in self._functions:
            module = self._made("hipModuleLoadData", self._compiled(_SPIN.replace("NAME", name)))
            self._functions[name] = self._made("hipModuleGetFunction", module, name.encode())
        return self._functions[name]

    def launch(
        self, name: str = "spin", ns: int = 0, *, blocks: int = 1, threads: int = 32, stream: object = None
    ) -> None:
        ticks = c_uint64(ns * self._khz.value // 1_000_000)
        arguments = (c_void_p * 1)(ctypes.addressof(ticks))
        function = self._function(name)
        self._call("hipModuleLaunchKernel", function, blocks, 1, 1, threads, 1, 1, 0, stream, arguments, None)

    def copy(self, kind: str, size: int) -> None:
        if kind == "memset":
            self._call("hipMemset", self._memory, 0, c_size_t(size))
        else:
            ends = (self._memory, self._host) if kind == "h2d" else (self._host, self._memory)
            self._call("hipMemcpy", *ends, c_size_t(size), COPY_KINDS[kind])

    def stream(self) -> object:
        return self._made("hipStreamCreateWithFlags", 1)  # non-blocking

    def wait(self, stream: object, other: object) -> None:
        event = self._made("hipEventCreate")
        self._call("hipEventRecord", event, other)
        self._call("hipStreamWaitEvent", stream, event, 0)

    def graph(self, name: str, count: int) -> Callable[[], None]:
        self._function(name)
        stream, graph = self.stream(), c_void_p()
        self._call("hipStreamBeginCapture", stream, 0)
        for _ in range(count):
            self.launch(name, stream=stream)
        self._call("hipStreamEndCapture", stream, byref(graph))
        executable = self._made("hipGraphInstantiateWithFlags", graph, c_uint64(0))
        return lambda: self._call("hipGraphLaunch", executable, stream)

    def synchronize(self) -> None:
        self._call("hipDeviceSynchronize")
