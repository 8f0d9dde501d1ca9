// What the collector needs of HIP, HSA and ROCTx, declared here so that it builds without ROCm.
// tests/fakes/rocm/declarations.cpp compares all of it with AMD's headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpuprof::amd {

struct Dim3 {
    std::uint32_t x, y, z;
};

namespace hip {
constexpr int kSuccess = 0, kDeinitialized = 4;
constexpr int kL2Bytes = 19, kSharedBytesPerUnit = 10002;
constexpr std::uintptr_t kLegacyStream = 1, kPerThreadStream = 2;
enum CopyKind { kHostToHost, kHostToDevice, kDeviceToHost, kDeviceToDevice };
}  // namespace hip

namespace hsa {
struct Agent {
    std::uint64_t handle;
};
constexpr int kSuccess = 0, kVersionMajor = 0, kGpu = 1;
enum AgentInfo {
    kName = 0, kWaveSize = 6, kDeviceType = 17, kComputeUnits = 0xA002, kClockMhz = 0xA003, kNode = 0xA004,
    kLocation = 0xA006, kMemoryBits = 0xA007, kMemoryMhz = 0xA008, kProductName = 0xA009, kWavesPerUnit = 0xA00A,
    kDomain = 0xA00F, kUuid = 0xA011, kDies = 0xA111,
};
}  // namespace hsa

// Both generations of ROCTx number their calls alike.
namespace roctx {
enum Operation { kMark, kPush, kPop, kStart, kStop };
constexpr std::uint32_t kDomain = 6;
// What libroctx64 passes to its tracer.
struct Data {
    const char* message;
    std::uint64_t id;
};
}  // namespace roctx

}  // namespace gpuprof::amd
