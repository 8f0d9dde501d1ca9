// What the NVIDIA GPUs are, and how they are doing.
#pragma once

#include "cupti/libraries.hpp"

namespace gpuprof::cupti {

struct DeviceInfo {
    std::string name, arch, uuid, pci_id;
    Device limits;  // without its names

    void record() const;
    std::string json() const;
};

// The visible devices, by ordinal. Empty until the program has started CUDA.
std::vector<DeviceInfo> describe_devices(const Driver& driver);

// Records the clock, the power draw and whether either is being limited, as NVML sees them now.
void sample_sensors(const DeviceInfo& device, Int since_ns, Int now_ns);

}  // namespace gpuprof::cupti
