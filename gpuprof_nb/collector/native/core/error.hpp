#pragma once

#include <stdexcept>

namespace gpuprof {

// Its message goes to the user as it is, so it names the cause and the way out.
struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// This machine has no such GPU or runtime, so the next back end may be tried.
struct Absent : Error {
    using Error::Error;
};

}  // namespace gpuprof
