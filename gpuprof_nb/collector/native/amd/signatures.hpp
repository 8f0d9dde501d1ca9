// Where the arguments of HIP calls lie in a tracer's payload, in bytes. The fields' names are AMD's, for the
// test that checks each offset. A call that is not listed is recorded without arguments.
#pragma once

// (call, field and offset in rocprofiler-sdk, field and offset in roctracer, which also copies what pointers point at)
#define GPUPROF_HIP_STREAMS(X)                                   \
    X(hipLaunchKernel, stream, 48, stream, 56)                   \
    X(hipExtLaunchKernel, stream, 48, stream, 56)                \
    X(hipLaunchCooperativeKernel, stream, 48, stream, 56)        \
    X(hipModuleLaunchKernel, stream, 40, stream, 40)             \
    X(hipModuleLaunchCooperativeKernel, stream, 40, stream, 40)  \
    X(hipExtModuleLaunchKernel, stream, 40, hStream, 40)         \
    X(hipHccModuleLaunchKernel, stream, 40, hStream, 40)         \
    X(hipGraphLaunch, stream, 8, stream, 8)                      \
    X(hipMemcpyAsync, stream, 32, stream, 32)                    \
    X(hipMemcpyWithStream, stream, 32, stream, 32)               \
    X(hipMemcpyHtoDAsync, stream, 24, stream, 24)                \
    X(hipMemcpyDtoHAsync, stream, 24, stream, 24)                \
    X(hipMemcpyDtoDAsync, stream, 24, stream, 24)                \
    X(hipMemcpyPeerAsync, stream, 40, stream, 40)                \
    X(hipMemcpy2DAsync, stream, 56, stream, 56)                  \
    X(hipMemcpyToSymbolAsync, stream, 40, stream, 40)            \
    X(hipMemcpyFromSymbolAsync, stream, 40, stream, 40)          \
    X(hipMemsetAsync, stream, 24, stream, 24)                    \
    X(hipMemsetD8Async, stream, 24, stream, 24)                  \
    X(hipMemsetD16Async, stream, 24, stream, 24)                 \
    X(hipMemsetD32Async, stream, 24, stream, 24)                 \
    X(hipMemset2DAsync, stream, 40, stream, 40)                  \
    X(hipStreamSynchronize, stream, 0, stream, 0)                \
    X(hipStreamWaitEvent, stream, 0, stream, 0)                  \
    X(hipEventRecord, stream, 8, stream, 8)                      \
    X(hipEventRecordWithFlags, stream, 8, stream, 8)             \
    X(hipStreamBeginCapture, stream, 0, stream, 0)               \
    X(hipStreamBeginCaptureToGraph, stream, 0, stream, 0)        \
    X(hipStreamEndCapture, stream, 0, stream, 0)

// (call, field, offset, bytes an element)
#define GPUPROF_HIP_SIZES(X)                                                                   \
    X(hipMemcpy, sizeBytes, 16, 1) X(hipMemcpyAsync, sizeBytes, 16, 1)                         \
    X(hipMemcpyWithStream, sizeBytes, 16, 1)                                                   \
    X(hipMemcpyHtoD, sizeBytes, 16, 1) X(hipMemcpyHtoDAsync, sizeBytes, 16, 1)                 \
    X(hipMemcpyDtoH, sizeBytes, 16, 1) X(hipMemcpyDtoHAsync, sizeBytes, 16, 1)                 \
    X(hipMemcpyDtoD, sizeBytes, 16, 1) X(hipMemcpyDtoDAsync, sizeBytes, 16, 1)                 \
    X(hipMemcpyPeer, sizeBytes, 32, 1) X(hipMemcpyPeerAsync, sizeBytes, 32, 1)                 \
    X(hipMemcpyToSymbol, sizeBytes, 16, 1) X(hipMemcpyToSymbolAsync, sizeBytes, 16, 1)         \
    X(hipMemcpyFromSymbol, sizeBytes, 16, 1) X(hipMemcpyFromSymbolAsync, sizeBytes, 16, 1)     \
    X(hipMemset, sizeBytes, 16, 1) X(hipMemsetAsync, sizeBytes, 16, 1)                         \
    X(hipMemsetD8, count, 16, 1) X(hipMemsetD8Async, count, 16, 1)                             \
    X(hipMemsetD16, count, 16, 2) X(hipMemsetD16Async, count, 16, 2)                           \
    X(hipMemsetD32, count, 16, 4) X(hipMemsetD32Async, count, 16, 4)

// (call, offset of `kind`)
#define GPUPROF_HIP_DIRECTIONS(X)                                         \
    X(hipMemcpy, 24) X(hipMemcpyAsync, 24) X(hipMemcpyWithStream, 24)     \
    X(hipMemcpy2D, 48) X(hipMemcpy2DAsync, 48)                            \
    X(hipMemcpyToSymbol, 32) X(hipMemcpyToSymbolAsync, 32)                \
    X(hipMemcpyFromSymbol, 32) X(hipMemcpyFromSymbolAsync, 32)

// (call, first field of the grid, unit of the grid). The grid follows the function, and the block the grid.
#define GPUPROF_HIP_GRIDS(X)                                                                \
    X(hipLaunchKernel, numBlocks, Blocks) X(hipExtLaunchKernel, numBlocks, Blocks)          \
    X(hipLaunchCooperativeKernel, gridDim, Blocks) X(hipModuleLaunchKernel, gridDimX, Blocks) \
    X(hipModuleLaunchCooperativeKernel, gridDimX, Blocks)                                   \
    X(hipExtModuleLaunchKernel, globalWorkSizeX, WorkItems) X(hipHccModuleLaunchKernel, globalWorkSizeX, WorkItems)

// Their first argument points at the grid, the block and the stream.
#define GPUPROF_HIP_CONFIGS(X) X(hipLaunchKernelExC) X(hipDrvLaunchKernelEx)

namespace gpuprof::amd {
constexpr int kGridOffset = 8, kConfigStreamOffset = 32;
constexpr int kGraphOffset = 0, kRecordedEventOffset = 0, kAwaitedEventOffset = 8;
}  // namespace gpuprof::amd
