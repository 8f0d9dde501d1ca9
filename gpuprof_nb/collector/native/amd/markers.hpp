// ROCTx ranges, from the old library or, through rocprofiler-sdk, from the new one.
#pragma once

#include "amd/abi.hpp"

namespace gpuprof::amd {

void on_marker(std::uint32_t operation, const char* message, std::uint64_t id);

// Listen to libroctx64, if the program has loaded it by now. rocprofiler-sdk does not hear that library.
void follow_old_markers();

}  // namespace gpuprof::amd
