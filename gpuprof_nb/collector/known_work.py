"""GPU work whose every launch is known, through the bare driver: what `doctor --self-test` profiles."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import Protocol

from gpuprof_nb.model.errors import CollectorError

MOST_BYTES = 1 << 20

# Waits on the GPU's own nanosecond timer, so its duration is known whatever the GPU.
_SPIN_PTX = """
.version 7.0
.target sm_52
.address_size 64
.visible .entry NAME(.param .u64 nanoseconds) {
    .reg .u64 deadline, now;
    .reg .pred early;
    ld.param.u64 deadline, [nanoseconds];
    mov.u64 now, %globaltimer;
    add.u64 deadline, deadline, now;
AGAIN:
    mov.u64 now, %globaltimer;
    setp.lt.u64 early, now, deadline;
    @early bra AGAIN;
    ret;
}
"""


class KnownWork(Protocol):
    """Any thread may call these. Streams are the values that `stream()` returns; None is the default one."""

    def launch(
        self, name: str = "spin", ns: int = 0, *, blocks: int = 1, threads: int = 32, stream: object = None
    ) -> None:
        """Launch a kernel of this name that runs for `ns`."""

    def copy(self, kind: str, size: int) -> None:
        """Make one copy of kind "h2d", "d2h" or "memset", of at most MOST_BYTES."""

    def stream(self) -> object: ...

    def wait(self, stream: object, other: object) -> None:
        """Make `stream` wait for what `other` has been given so far."""

    def graph(self, name: str, count: int) -> Callable[[], None]:
        """Build a graph of `count` kernels, and return the function that launches it."""

    def synchronize(self) -> None: ...


class CudaWork:
    def __init__(self, ordinal: int = 0) -> None:
        try:
            self._driver = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            raise CollectorError("There is no NVIDIA driver (libcuda.so.1).") from error
        self._context, self._memory = c_void_p(), c_uint64()
        self._host = ctypes.create_string_buffer(MOST_BYTES)
        self._functions: dict[str, c_void_p] = {}
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", byref(self._context), ordinal)
        self._call("cuMemAlloc_v2", byref(self._memory), c_size_t(MOST_BYTES))

    def _call(self, function: str, *arguments: object) -> None:
        if self._context:
            self._driver.cuCtxSetCurrent(self._context)
        if result := getattr(self._driver, function)(*arguments):
            raise CollectorError(f"{function} failed with CUDA error {result}.")

    def _made(self, function: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self._call(function, byref(handle), *arguments)
        return handle

    def _function(self, name: str) -> c_void_p:
        if name not in self._functions:
            module = self._made("cuModuleLoadData", _SPIN_PTX.replace("NAME", name).encode())
            self._functions[name] = self._made("cuModuleGetFunction", module, name.encode())
        return self._functions[name]

    def launch(
        self, name: str = "spin", ns: int = 0, *, blocks: int = 1, threads: int = 32, stream: object = None
    ) -> None:
        argument = c_uint64(ns)
        arguments = (c_void_p * 1)(ctypes.addressof(argument))
        self._call(
            "cuLaunchKernel", self._function(name), blocks, 1, 1, threads, 1, 1, 0, stream, arguments, None
        )

    def copy(self, kind: str, size: int) -> None:
        function, *operands = {
            "h2d": ("cuMemcpyHtoD_v2", self._memory, self._host),
            "d2h": ("cuMemcpyDtoH_v2", self._host, self._memory),
            "memset": ("cuMemsetD8_v2", self._memory, 0),
        }[kind]
        self._call(function, *operands, c_size_t(size))

    def stream(self) -> object:
        return self._made("cuStreamCreate", 1)  # non-blocking

    def wait(self, stream: object, other: object) -> None:
        event = self._made("cuEventCreate", 0)
        self._call("cuEventRecord", event, other)
        self._call("cuStreamWaitEvent", stream, event, 0)

    def graph(self, name: str, count: int) -> Callable[[], None]:
        self._function(name)
        stream, graph = self.stream(), c_void_p()
        self._call("cuStreamBeginCapture_v2", stream, 0)
        for _ in range(count):
            self.launch(name, stream=stream)
        self._call("cuStreamEndCapture", stream, byref(graph))
        executable = self._made("cuGraphInstantiateWithFlags", graph, c_uint64(0))
        return lambda: self._call("cuGraphLaunch", executable, stream)

    def synchronize(self) -> None:
        self._call("cuCtxSynchronize")
