// Counters over time, through CUPTI's PM sampling. It sees the whole GPU, other processes' work included.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "cupti/libraries.hpp"

namespace gpuprof::cupti {

// Holds back the program's launches for as long as it is locked.
class LaunchGate {
   public:
    void lock() { mutex_.lock(), closed_ = true; }
    void unlock() { closed_ = false, mutex_.unlock(); }
    void pass() {
        if (closed_.load(std::memory_order_relaxed)) std::lock_guard wait(mutex_);
    }

   private:
    std::mutex mutex_;
    std::atomic<bool> closed_{false};
};

// Samples every GPU that the program has used, or else the first, until it is destroyed.
class Sampling {
   public:
    Sampling(const Driver& driver, const Cupti& cupti, const Options& options, LaunchGate& gate);
    ~Sampling();

   private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace gpuprof::cupti
