// Records between a tracer's launch and its buffer callback, and what can happen to them there.
#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <thread>

#include "fake.hpp"

struct Pending {
    FakeWork work;
    uint64_t id, due;
    bool retires = false;  // the SDK's word that this id gives no more records
};

class Delivery {
   public:
    using Callback = std::function<void(const std::vector<Pending>&, uint64_t drops_so_far)>;

    // Returns when the record is due, whether or not it will come.
    uint64_t add(FakeWork work, uint64_t id) {
        std::lock_guard lock(mutex_);
        uint64_t due = work.end + (fake_get("late_ms") + (work.in_graph ? fake_get("trickle_ms") * nodes_++ : 0)) * 1'000'000;
        auto every = [&](const char* fault) { return fake_get(fault) && ++faulted_ % fake_get(fault) == 0; };
        if (every("drop_every")) return ++drops_, due;
        if (every("lose_every") || fake_get("silent")) return due;
        work.start += fake_get("gpu_offset_ms") * 1'000'000, work.end += fake_get("gpu_offset_ms") * 1'000'000;
        if (every("zero_every")) work.start = work.end = 0;
        pending_.push_back({work, id, due});
        return due;
    }

    void retire(uint64_t id, uint64_t due) {
        std::lock_guard lock(mutex_);
        pending_.push_back({{}, id, due, true});
    }

    // A flush waits for the callback, which runs on another thread, but not for the GPU.
    void flush(const Callback& callback) {
        std::lock_guard one_at_a_time(delivering_);
        std::vector<Pending> ready;
        uint64_t drops;
        {
            std::lock_guard lock(mutex_);
            auto late = [now = fake_now()](const Pending& each) { return each.due > now; };
            auto first = std::stable_partition(pending_.begin(), pending_.end(), late);
            ready.assign(first, pending_.end());
            pending_.erase(first, pending_.end());
            drops = drops_, since_flush_ = 0;
        }
        if (fake_get("reorder")) std::reverse(ready.begin(), ready.end());
        if (!ready.empty()) std::thread(callback, ready, drops).join();
    }

    // A full buffer is delivered unasked, and holds up the thread that filled it.
    void flush_if_full(const Callback& callback) {
        if (std::lock_guard lock(mutex_); ++since_flush_ != 500) return;
        flush(callback);
    }

   private:
    std::mutex mutex_, delivering_;
    std::vector<Pending> pending_;
    uint64_t drops_ = 0, faulted_ = 0, nodes_ = 0, since_flush_ = 0;
};
