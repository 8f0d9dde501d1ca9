// Counters over time, through CUPTI's PM sampling. It sees the whole GPU, other processes' work included.
#pragma once

#include <memory>

#include "cupti/libraries.hpp"

namespace gpuprof::cupti {

// Samples every GPU that the program has used, or else the first, until it is destroyed.
class Sampling {
   public:
    Sampling(const Driver& driver, const Cupti& cupti, const Options& options);
    ~Sampling();

   private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace gpuprof::cupti
