#include "cupti/calls.hpp"

#include <algorithm>
#include <utility>

#include "core/recorder.hpp"

namespace gpuprof::cupti {
namespace {

// The call that this thread is inside: one in the runtime, and one in the driver beneath it.
struct OpenCall {
    const void* api = nullptr;
    Call call;
    bool submitted = false, replayed = false;
};
thread_local OpenCall open_calls[2];
thread_local bool finalize_on_exit = false;

constexpr std::size_t kMostEvents = 1 << 16;

// The plain copies and memsets all take (destination, source or value, count).
constexpr std::size_t kCountOffset = offsetof(cuMemcpyHtoD_v2_params, ByteCount);
static_assert(kCountOffset == offsetof(cuMemcpyDtoHAsync_v2_params, ByteCount) &&
              kCountOffset == offsetof(cuMemsetD8Async_params, N) && kCountOffset == offsetof(cuMemsetD32_v2_params, N));

// cudaLaunchKernel_ptsz_v7000 and cuMemcpyHtoD_v2_ptds are known to programmers without the suffixes.
std::string plain_name(std::string name) {
    std::size_t letter = name.find_first_not_of('_');
    for (const char* suffix : {"_pts", "_ptd", "_v"}) name = name.substr(0, name.find(suffix, letter));
    return name.substr(letter);
}

bool is_any(const std::string& name, std::initializer_list<const char*> stems) {
    return std::any_of(stems.begin(), stems.end(), [&](std::string stem) { return name == stem || name == stem + "Async"; });
}

}  // namespace

void Calls::describe_apis(const Cupti& cupti) {
    for (CUpti_CallbackId id = 1; id < kMostIds; ++id) {
        const char* spelled = nullptr;
        if (cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_RUNTIME_API, id, &spelled) == CUPTI_SUCCESS && spelled && *spelled)
            runtime_apis_[id].name = plain_name(spelled);
        if (cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &spelled) != CUPTI_SUCCESS || !spelled || !*spelled)
            continue;
        Api& api = driver_apis_[id];
        api.name = plain_name(spelled);
        api.kind = kind_of_call(api.name);
        api.per_thread_stream = std::string(spelled).find("_pt") != std::string::npos;
        // Ids below this are the 32-bit API of CUDA 3, which has other parameters.
        if (id >= CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async &&
            is_any(api.name, {"cuMemcpyHtoD", "cuMemcpyDtoH", "cuMemcpyDtoD", "cuMemsetD8", "cuMemsetD16", "cuMemsetD32"}))
            api.role = Role::SizedTransfer;
        api.element_bytes = is_any(api.name, {"cuMemsetD32"}) ? 4 : is_any(api.name, {"cuMemsetD16"}) ? 2 : 1;
        if (is_any(api.name, {"cuStreamBeginCapture", "cuStreamBeginCaptureToGraph"})) api.role = Role::BeginCapture;
        if (api.name == "cuStreamEndCapture") api.role = Role::EndCapture;
        if (is_any(api.name, {"cuEventRecord", "cuEventRecordWithFlags"})) api.role = Role::RecordEvent;
        if (api.name == "cuStreamWaitEvent") api.role = Role::WaitEvent;
    }
}

CUptiResult Calls::subscribe(const Cupti& cupti) {
    CUptiResult result = cupti.cuptiSubscribe(&subscriber_, dispatch, this);
    if (result != CUPTI_SUCCESS) subscriber_ = nullptr;
    return result;
}

void Calls::enable(const Options& options) {
    const Cupti& cupti = *current();
    if (!described_) describe_apis(cupti);
    described_ = true;
    {
        std::lock_guard lock(mutex_);
        contexts_.clear();
        event_streams_.clear();
        last_context_ = nullptr;
        graph_captures_ = 0;
    }
    for (CUpti_CallbackId id = 1; id < kMostIds; ++id) {
        for (bool in_driver : {true, false}) {
            Api& api = (in_driver ? driver_apis_ : runtime_apis_)[id];
            if (api.name.empty()) continue;
            bool recorded = options.records_call(api.name) && (in_driver || options.api == Options::Api::All);
            api.recorded_as = recorded ? recorder().intern(api.name) : kNull;
            bool needed = launches_work(api.kind) || api.role == Role::BeginCapture || api.role == Role::EndCapture;
            if (!recorded && !needed) continue;
            auto domain = in_driver ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API;
            CUptiResult result = cupti.cuptiEnableCallback(1, subscriber_, domain, id);
            if (in_driver && id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) cupti.check(result, "follow launches");
        }
    }
    // Not the whole resource domain: that adds about 2 us to each launch.
    cupti.cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    cupti.cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
}

void Calls::unsubscribe(const Driver& driver, bool finalize) {
    if (!subscriber_) return;
    const Cupti& cupti = *current();
    if (finalize) {
        // While other threads launch, the only safe place to finalize is the exit callback of an API call.
        finalize_on_exit = true;
        cupti.cuptiEnableCallback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent);
        CUcontext context;
        driver.cuCtxGetCurrent(&context);
        finalize_on_exit = false;
    }
    if (subscriber_) cupti.cuptiUnsubscribe(subscriber_);
    if (subscriber_ && finalize) cupti.cuptiFinalize();  // no callback came: CUDA was never started
    subscriber_ = nullptr;
}

void Calls::dispatch(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    Calls& calls = *static_cast<Calls*>(self);
    bool in_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
    if (in_driver || domain == CUPTI_CB_DOMAIN_RUNTIME_API) {
        auto& call = *static_cast<const CUpti_CallbackData*>(data);
        if (in_collector) {
            if (!finalize_on_exit || call.callbackSite != CUPTI_API_EXIT) return;
            finalize_on_exit = false;
            current()->cuptiUnsubscribe(std::exchange(calls.subscriber_, nullptr));
            current()->cuptiFinalize();
        } else if (id < kMostIds && calls.described_) {
            const Api& api = (in_driver ? calls.driver_apis_ : calls.runtime_apis_)[id];
            if (call.callbackSite == CUPTI_API_ENTER) calls.on_enter(api, in_driver, call);
            else calls.on_exit(api, in_driver, call);
        }
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        calls.forget(static_cast<const CUpti_ResourceData*>(data)->context);
    } else if (domain == CUPTI_CB_DOMAIN_STATE) {
        const char* message = static_cast<const CUpti_StateData*>(data)->notification.message;
        recorder().note({"collector_error", std::string("CUPTI failed and stopped recording, so later work is missing: ") +
                                                (message ? message : "no reason given")});
    }
}

void Calls::on_enter(const Api& api, bool in_driver, const CUpti_CallbackData& data) {
    Recorder& rows = recorder();
    if (api.role == Role::BeginCapture) ++graph_captures_;
    OpenCall& open = open_calls[in_driver];
    if (open.replayed) return;  // a call made by the replay itself
    open.api = nullptr;
    if (!rows.accepting()) return;
    if (launches_work(api.kind)) gate_.pass();
    open = {&api, Recorder::begin_call(api.recorded_as.load(std::memory_order_relaxed), data.correlationId)};
    if (!launches_work(api.kind)) return;

    if (api.role == Role::SizedTransfer) {
        const char* parameters = static_cast<const char*>(data.functionParams);
        open.call.bytes = *reinterpret_cast<const std::size_t*>(parameters + kCountOffset) * api.element_bytes;
    }
    if (data.context != last_context_.load(std::memory_order_relaxed)) remember(data.context);
    bool into_graph = capturing_graph();
    rows.submit(data.correlationId, !into_graph && (api.kind != CallKind::Transfer || open.call.bytes > 0));
    open.submitted = true;
    if (api.kind != CallKind::Transfer && replay_.enabled())
        open.replayed = replay_.before_launch(data, api.kind == CallKind::Graph, into_graph);
}

void Calls::on_exit(const Api& api, bool in_driver, const CUpti_CallbackData& data) {
    bool failed = in_driver && *static_cast<const CUresult*>(data.functionReturnValue) != CUDA_SUCCESS;
    if (api.role == Role::EndCapture || (api.role == Role::BeginCapture && failed))
        for (int count = graph_captures_; count > 0 && !graph_captures_.compare_exchange_weak(count, count - 1);) {
        }
    OpenCall& open = open_calls[in_driver];
    if (open.api != &api || open.call.correlation_id != data.correlationId) return;
    open.api = nullptr;
    open.call.end_ns = host_ns();
    if (std::exchange(open.replayed, false)) replay_.after_launch(data, failed);
    if (failed && open.submitted) recorder().withdraw(data.correlationId);
    if (open.call.name == kNull) return;
    if (!failed && (api.role == Role::RecordEvent || api.role == Role::WaitEvent)) on_event(api, open.call, data);
    recorder().add(open.call);
}

void Calls::on_event(const Api& api, const Call& call, const CUpti_CallbackData& data) {
    if (capturing_graph()) return;
    bool waits = api.role == Role::WaitEvent;
    auto* wait = static_cast<const cuStreamWaitEvent_params*>(data.functionParams);
    auto* record = static_cast<const cuEventRecord_params*>(data.functionParams);
    std::uint32_t stream = 0, device = 0;
    if (current()->cuptiGetStreamIdEx(data.context, waits ? wait->hStream : record->hStream, api.per_thread_stream, &stream))
        return;
    if (waits && current()->cuptiGetDeviceId(data.context, &device)) return;
    std::lock_guard lock(mutex_);
    if (!waits) {
        if (event_streams_.size() >= kMostEvents) event_streams_.clear();
        event_streams_[record->hEvent] = stream;
        return;
    }
    auto recorded = event_streams_.find(wait->hEvent);
    Int other = recorded == event_streams_.end() ? kNull : recorded->second;
    recorder().add(Wait{call.start_ns, call.end_ns, call.correlation_id, device, stream, other});
}

void Calls::remember(CUcontext context) {
    std::lock_guard lock(mutex_);
    if (context && std::find(contexts_.begin(), contexts_.end(), context) == contexts_.end()) contexts_.push_back(context);
    last_context_ = context;
}

// A context takes the times of its last kernels with it, so they are fetched while it lives.
void Calls::forget(CUcontext context) {
    {
        std::lock_guard lock(mutex_);
        contexts_.erase(std::remove(contexts_.begin(), contexts_.end(), context), contexts_.end());
        last_context_ = nullptr;
    }
    replay_.release(context);
    current()->cuptiActivityFlushAll(0);
}

std::vector<CUcontext> Calls::contexts() {
    std::lock_guard lock(mutex_);
    return contexts_;
}

}  // namespace gpuprof::cupti
