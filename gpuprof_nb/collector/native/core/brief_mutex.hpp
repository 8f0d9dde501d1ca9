// A mutex for sections of well under a microsecond that the program's own threads enter.
#pragma once

#include <mutex>

namespace gpuprof {

// Falling asleep and being woken costs a launching thread tens of microseconds, so it first tries for a few.
class BriefMutex {
   public:
    void lock() {
        for (int tries = 0; tries < kTries; ++tries)
            if (mutex_.try_lock()) return;
        mutex_.lock();
    }
    void unlock() { mutex_.unlock(); }

   private:
    static constexpr int kTries = 1000;
    std::mutex mutex_;
};

}  // namespace gpuprof
