// Converts a vendor's timestamps to the host clock. They may be that clock, another one in nanoseconds
// (ROCm's boot time), or ticks (Kineto leaves its TSC clock installed in CUPTI).
#pragma once

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <thread>

#include "core/rows.hpp"

namespace gpuprof {

class ClockMap {
   public:
    using Clock = std::function<Int()>;

    struct Reading {
        Int vendor = 0, host = 0;
    };

    // Both clocks at one moment: the tightest of a few tries, since any one may be preempted.
    static Reading read(const Clock& vendor_clock) {
        Reading best;
        Int narrowest = std::numeric_limits<Int>::max();
        for (int i = 0; i < 8; ++i) {
            Int before = host_ns(), vendor = vendor_clock(), width = host_ns() - before;
            if (width < narrowest) narrowest = width, best = {vendor, before + width / 2};
        }
        return best;
    }

    static bool is_host_clock(Reading reading) { return std::llabs(reading.vendor - reading.host) < 100'000; }

    static ClockMap calibrate(const Clock& vendor_clock) {
        ClockMap map;
        Reading first = read(vendor_clock);
        if (is_host_clock(first)) return map;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        map.first_ = map.anchor_ = first;
        double rate = map.rate_to(read(vendor_clock));
        map.in_ticks_ = std::abs(rate - 1) > 1e-3;
        if (map.in_ticks_) map.rate_ = rate;
        return map;
    }

    bool in_ticks() const { return in_ticks_; }

    // A longer baseline gives a better rate, and a recent anchor keeps its error from adding up.
    void refine(Reading reading) {
        if (!in_ticks_ || reading.host - first_.host < 5'000'000) return;
        rate_ = rate_to(reading);
        anchor_ = reading;
    }

    Int to_host(Int vendor) const {
        Int since = vendor - anchor_.vendor;
        return anchor_.host + (in_ticks_ ? std::llround(since * rate_) : since);
    }

   private:
    double rate_to(Reading reading) const {
        return reading.vendor == first_.vendor ? 1 : double(reading.host - first_.host) / (reading.vendor - first_.vendor);
    }

    Reading first_, anchor_;
    double rate_ = 1;
    bool in_ticks_ = false;
};

}  // namespace gpuprof
