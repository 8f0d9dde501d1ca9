// Background threads of the collector.
#pragma once

#include <signal.h>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace gpuprof {

// True while this thread runs the collector's own vendor calls, which are not the program's.
inline thread_local bool in_collector = false;

class OwnCalls {
   public:
    OwnCalls() : before_(in_collector) { in_collector = true; }
    ~OwnCalls() { in_collector = before_; }

   private:
    bool before_;
};

// A thread that takes none of the program's signals.
inline std::thread background(std::function<void()> work) {
    struct Blocked {
        sigset_t all, before;
        Blocked() { sigfillset(&all), pthread_sigmask(SIG_SETMASK, &all, &before); }
        ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    } blocked;
    return std::thread([work = std::move(work)] {
        OwnCalls own;
        work();
    });
}

// Calls `tick` once a period, or sooner when woken, until destroyed. `tick` must not throw.
class Ticker {
   public:
    Ticker(std::chrono::milliseconds period, std::function<void()> tick)
        : thread_(background([this, period, tick = std::move(tick)] {
              while (wait(period)) tick();
          })) {}

    ~Ticker() {
        signal(stopping_);
        thread_.join();
    }

    void wake() { signal(woken_); }

   private:
    void signal(bool& flag) {
        std::lock_guard lock(mutex_);
        flag = true;
        changed_.notify_one();
    }

    bool wait(std::chrono::milliseconds period) {
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, period, [this] { return stopping_ || woken_; });
        woken_ = false;
        return !stopping_;
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    bool stopping_ = false, woken_ = false;
    std::thread thread_;
};

}  // namespace gpuprof
