// capture.json: who recorded, with what, and what was lost.
#pragma once

#include <string>

#include "core/backend.hpp"
#include "core/recorder.hpp"

namespace gpuprof {

struct Status {
    NamedBackend chosen;
    std::string library;
    const Options& options;
    Int start_ns, stop_ns;  // stop_ns is 0 until the capture is whole
    Tally tally;

    std::string json() const;
};

// Replaces the folder's capture.json at once, so that a kill never leaves half of one.
void write_status(const std::string& folder, const std::string& json);

}  // namespace gpuprof
