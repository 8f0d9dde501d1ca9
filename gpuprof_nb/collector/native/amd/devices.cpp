#include "amd/devices.hpp"

#include <strings.h>

#include <algorithm>
#include <cstdio>

#include "amd/runtime.hpp"
#include "core/ticker.hpp"

namespace gpuprof::amd {
namespace {

DeviceInfo describe(const Hsa& runtime, hsa::Agent agent) {
    auto number = [&](hsa::AgentInfo which, Int scale = 1) {
        std::uint32_t value = 0;
        return runtime.hsa_agent_get_info(agent, which, &value) == hsa::kSuccess && value ? value * scale : kNull;
    };
    auto text = [&](hsa::AgentInfo which) {
        char value[65] = {};
        runtime.hsa_agent_get_info(agent, which, value);
        return std::string(value);
    };
    DeviceInfo info;
    info.vendor = "amd";
    info.arch = text(hsa::kName);
    info.name = text(hsa::kProductName);
    if (info.name.empty()) info.name = info.arch;
    if (std::string uuid = text(hsa::kUuid); uuid != "GPU-XX") info.uuid = uuid;  // which means that it has none
    unsigned domain = std::max<Int>(number(hsa::kDomain), 0), at = std::max<Int>(number(hsa::kLocation), 0);
    char bus[32];
    std::snprintf(bus, sizeof bus, "%04x:%02x:%02x.%x", domain, at >> 8 & 255, at >> 3 & 31, at & 7);
    info.pci_id = bus;
    Device& limits = info.limits;
    limits.source_device = std::max<Int>(number(hsa::kNode), 0);
    limits.compute_units = number(hsa::kComputeUnits);
    limits.dies = number(hsa::kDies);
    limits.warp_size = number(hsa::kWaveSize);
    if (limits.warp_size != kNull) limits.max_threads_per_unit = number(hsa::kWavesPerUnit, limits.warp_size);
    limits.clock_hz = number(hsa::kClockMhz, 1'000'000);
    limits.memory_clock_hz = number(hsa::kMemoryMhz, 1'000'000);
    limits.memory_bus_bits = number(hsa::kMemoryBits);
    return info;
}

// HSA has applied ROCR_VISIBLE_DEVICES to these.
std::vector<DeviceInfo> gpus_of(const Hsa& runtime) {
    std::vector<hsa::Agent> agents;
    runtime.hsa_iterate_agents(
        [](hsa::Agent agent, void* all) { return static_cast<std::vector<hsa::Agent>*>(all)->push_back(agent), hsa::kSuccess; },
        &agents);
    std::vector<DeviceInfo> gpus;
    for (hsa::Agent agent : agents)
        if (int type = 0; runtime.hsa_agent_get_info(agent, hsa::kDeviceType, &type) == hsa::kSuccess && type == hsa::kGpu)
            gpus.push_back(describe(runtime, agent));
    return gpus;
}

// Moves the GPUs that HIP's variables list to the front, in that order.
void order_as_listed(std::vector<DeviceInfo>& gpus) {
    std::string list = environment("HIP_VISIBLE_DEVICES");
    std::vector<DeviceInfo> all = gpus;
    auto rest = gpus.begin();
    for (const std::string& word : split(list.empty() ? environment("CUDA_VISIBLE_DEVICES") : list, ","))
        for (std::size_t index = 0; index < all.size(); ++index)
            if (word == std::to_string(index) || (word.size() > 4 && all[index].uuid.rfind(word, 0) == 0))
                rest = std::stable_partition(rest, gpus.end(), [&](const DeviceInfo& gpu) {
                    return gpu.limits.source_device == all[index].limits.source_device;
                });
}

// The variables may have changed since HIP read them, so its bus addresses decide. The variables only tell
// apart the partitions of one GPU, which differ at most in the address's last digit.
std::vector<DeviceInfo> as_hip_numbers_them(const Hip& hip, int count, std::vector<DeviceInfo> gpus) {
    order_as_listed(gpus);
    std::vector<DeviceInfo> seen;
    for (int ordinal = 0; ordinal < count; ++ordinal) {
        char bus[32] = {};
        hip.hipDeviceGetPCIBusId(bus, sizeof bus - 1, ordinal);
        auto gpu = std::find_if(gpus.begin(), gpus.end(), [&](const DeviceInfo& each) {
            return strncasecmp(each.pci_id.c_str(), bus, each.pci_id.size() - 1) == 0;
        });
        if (gpu == gpus.end()) continue;
        auto attribute = [&](int which) {
            int value = 0;
            return hip.hipDeviceGetAttribute(&value, which, ordinal) == hip::kSuccess && value > 0 ? value : kNull;
        };
        gpu->limits.ordinal = ordinal;
        gpu->limits.l2_bytes = attribute(hip::kL2Bytes);
        gpu->limits.shared_bytes_per_unit = attribute(hip::kSharedBytesPerUnit);
        if (std::size_t bytes; hip.hipDeviceTotalMem(&bytes, ordinal) == hip::kSuccess) gpu->limits.memory_bytes = bytes;
        seen.push_back(*gpu);
        gpus.erase(gpu);
    }
    return seen;
}

}  // namespace

const std::vector<DeviceInfo>& Devices::described() {
    const Hsa* runtime = devices_.empty() ? started_hsa() : nullptr;
    if (!runtime) return devices_;
    OwnCalls own;
    if (const Hip* hip = loaded_hip()) {
        int count = hip->device_count();  // first, since HSA may still be listing its agents
        return devices_ = as_hip_numbers_them(*hip, count, gpus_of(*runtime));
    }
    devices_ = gpus_of(*runtime);  // a program on bare HSA, such as one with OpenMP offloading
    for (std::size_t index = 0; index < devices_.size(); ++index) devices_[index].limits.ordinal = index;
    return devices_;
}

std::vector<DeviceInfo> Devices::visible() {
    std::lock_guard lock(mutex_);
    return loaded_hip() ? described() : devices_;
}

Int Devices::ordinal_of(Int node) {
    std::lock_guard lock(mutex_);
    for (const DeviceInfo& device : described())
        if (device.limits.source_device == node) return device.limits.ordinal;
    return kNull;
}

}  // namespace gpuprof::amd
