// What the NVIDIA GPUs are, and how they are doing.
#pragma once

#include "core/device_info.hpp"
#include "cupti/libraries.hpp"

namespace gpuprof::cupti {

// The visible devices, by ordinal. Empty until the program has started CUDA.
std::vector<DeviceInfo> describe_devices(const Driver& driver);

// Records the clock, the power draw and whether either is being limited, as NVML sees them now.
void sample_sensors(const DeviceInfo& device, Int since_ns, Int now_ns);

}  // namespace gpuprof::cupti
