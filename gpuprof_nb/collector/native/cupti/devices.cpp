#include "cupti/devices.hpp"

#include <cstdio>

#include "core/recorder.hpp"

namespace gpuprof::cupti {
namespace {

// NVML's header is in no wheel that we build with; these few signatures have been stable since 2012.
struct Nvml {
    Library library;
    int (*init)() = library.required<int()>("nvmlInit_v2");
    int (*device)(const char*, void**) = library.required<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
    int (*clock_mhz)(void*, int, unsigned*) = library.required<int(void*, int, unsigned*)>("nvmlDeviceGetClockInfo");
    int (*milliwatts)(void*, unsigned*) = library.required<int(void*, unsigned*)>("nvmlDeviceGetPowerUsage");
    int (*reasons)(void*, unsigned long long*) =
        library.required<int(void*, unsigned long long*)>("nvmlDeviceGetCurrentClocksThrottleReasons");
};
constexpr int kSmClock = 1;
constexpr unsigned long long kPowerLimits = 0x4 | 0x80, kHeatLimits = 0x20 | 0x40, kHardwareSlowdown = 0x8;

const Nvml* nvml() {
    static const Nvml* loaded = []() -> const Nvml* {
        try {
            auto* library = new Nvml{Library("libnvidia-ml.so.1")};
            return library->init() == 0 ? library : nullptr;
        } catch (const Error&) {
            return nullptr;
        }
    }();
    return loaded;
}

std::string uuid_text(const CUuuid& uuid) {
    std::string text = "GPU";
    for (int i = 0; i < 16; ++i) {
        char digits[4];
        std::snprintf(digits, sizeof digits, i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-%02x" : "%02x", uuid.bytes[i] & 0xFF);
        text += digits;
    }
    return text;
}

DeviceInfo describe(const Driver& driver, int ordinal) {
    CUdevice device = 0;
    driver.cuDeviceGet(&device, ordinal);
    auto attribute = [&](CUdevice_attribute which, Int scale = 1) {
        int value = 0;
        return driver.cuDeviceGetAttribute(&value, which, device) == CUDA_SUCCESS ? value * scale : kNull;
    };
    DeviceInfo info;
    info.vendor = "nvidia";
    char text[256] = {};
    driver.cuDeviceGetName(text, sizeof text - 1, device);
    info.name = text;
    info.arch = "sm_" + std::to_string(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
                std::to_string(attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    if (CUuuid uuid; driver.cuDeviceGetUuid_v2(&uuid, device) == CUDA_SUCCESS) info.uuid = uuid_text(uuid);
    std::snprintf(text, sizeof text, "%04x:%02x:%02x.0", unsigned(attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)),
                  unsigned(attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)), unsigned(attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)));
    info.pci_id = text;
    Device& limits = info.limits;
    limits.ordinal = limits.source_device = ordinal;
    if (std::size_t bytes; driver.cuDeviceTotalMem_v2(&bytes, device) == CUDA_SUCCESS) limits.memory_bytes = bytes;
    limits.compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    limits.warp_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    limits.max_threads_per_unit = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    limits.max_blocks_per_unit = attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
    limits.registers_per_unit = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
    limits.shared_bytes_per_unit = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    limits.l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    limits.clock_hz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1000);
    limits.memory_clock_hz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1000);
    limits.memory_bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
    return info;
}

}  // namespace

std::vector<DeviceInfo> describe_devices(const Driver& driver) {
    std::vector<DeviceInfo> devices;
    int count = 0;
    if (driver.cuDeviceGetCount(&count) != CUDA_SUCCESS) return devices;
    for (int ordinal = 0; ordinal < count; ++ordinal) devices.push_back(describe(driver, ordinal));
    return devices;
}

void sample_sensors(const DeviceInfo& device, Int since_ns, Int now_ns) {
    void* handle = nullptr;
    if (!nvml() || nvml()->device(device.pci_id.c_str(), &handle) != 0) return;
    auto record = [&](const char* counter, const char* unit, double value) {
        Recorder& rows = recorder();
        rows.add(Sample{since_ns, now_ns, device.limits.ordinal, rows.intern(counter), rows.intern(unit), value});
    };
    if (unsigned mhz; nvml()->clock_mhz(handle, kSmClock, &mhz) == 0) record("gpu_clock", "Hz", mhz * 1e6);
    if (unsigned milliwatts; nvml()->milliwatts(handle, &milliwatts) == 0) record("gpu_power", "W", milliwatts / 1e3);
    if (unsigned long long reasons; nvml()->reasons(handle, &reasons) == 0) {
        bool power = reasons & kPowerLimits;
        record("throttled_by_power", "flag", power);
        record("throttled_by_heat", "flag", (reasons & kHeatLimits) || (!power && (reasons & kHardwareSlowdown)));
    }
}

}  // namespace gpuprof::cupti
