// CUPTI's callbacks around API calls: who launched what, from where.
//
// Launches are followed in the driver API alone. Every launch passes through it, Triton's too, and a
// callback on the launch costs almost nothing beside the kernel's record. The runtime API adds to that.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "core/rows.hpp"
#include "cupti/libraries.hpp"
#include "cupti/replay.hpp"
#include "cupti/sampling.hpp"

namespace gpuprof::cupti {

class Calls {
   public:
    Calls(Replay& replay, LaunchGate& gate) : replay_(replay), gate_(gate) {}

    CUptiResult subscribe(const Cupti& cupti);
    void enable(const Options& options);
    // `finalize` also detaches CUPTI from the process, for every tool that uses this copy of it.
    void unsubscribe(const Driver& driver, bool finalize);

    // The contexts that were given work.
    std::vector<CUcontext> contexts();
    // Work is going into a graph and not to the GPU. Synchronising now would ruin that graph.
    bool capturing_graph() const { return graph_captures_ > 0; }

   private:
    enum class Role { None, SizedTransfer, BeginCapture, EndCapture, RecordEvent, WaitEvent };

    struct Api {
        std::string name;
        CallKind kind = CallKind::Other;
        Role role = Role::None;
        int element_bytes = 1;
        bool per_thread_stream = false;
        std::atomic<Name> recorded_as{kNull};
    };

    static constexpr std::size_t kMostIds = 2048;

    static void CUPTIAPI dispatch(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
    void describe_apis(const Cupti& cupti);
    void on_enter(const Api& api, bool in_driver, const CUpti_CallbackData& data);
    void on_exit(const Api& api, bool in_driver, const CUpti_CallbackData& data);
    void on_event(const Api& api, const Call& call, const CUpti_CallbackData& data);
    void remember(CUcontext context);
    void forget(CUcontext context);

    Replay& replay_;
    LaunchGate& gate_;
    CUpti_SubscriberHandle subscriber_ = nullptr;
    Api driver_apis_[kMostIds], runtime_apis_[kMostIds];
    std::atomic<bool> described_{false};
    std::atomic<int> graph_captures_{0};

    std::mutex mutex_;
    std::vector<CUcontext> contexts_;
    std::atomic<CUcontext> last_context_{nullptr};
    std::unordered_map<CUevent, Int> event_streams_;
};

}  // namespace gpuprof::cupti
