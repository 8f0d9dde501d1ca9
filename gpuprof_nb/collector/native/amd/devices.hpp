// AMD's tracers name a GPU by the driver's node number. Programs name it by its HIP ordinal.
#pragma once

#include <mutex>
#include <vector>

#include "core/device_info.hpp"

namespace gpuprof::amd {

class Devices {
   public:
    // Those that the program can see, in the order of their ordinals. Empty until it has started using a GPU.
    std::vector<DeviceInfo> visible();
    // kNull for a CPU, or a GPU that the program cannot see.
    Int ordinal_of(Int node);

   private:
    const std::vector<DeviceInfo>& described();

    std::mutex mutex_;
    std::vector<DeviceInfo> devices_;
};

}  // namespace gpuprof::amd
