// libroctracer64.so.
#include <dlfcn.h>
#include <roctracer_ext.h>
#include <roctracer_hip.h>

#include <atomic>

#include "delivery.hpp"

#define OK ROCTRACER_STATUS_SUCCESS

namespace {

struct State {
    std::atomic<bool> followed[HIP_API_ID_LAST + 1] = {};
    std::atomic<roctracer_rtapi_callback_t> on_call{nullptr};
    std::atomic<void*> call_data{nullptr};
    std::atomic<bool> recording{false}, stopped{false};
    std::atomic<uint64_t> last_id{7ull << 32};
    roctracer_properties_t pool{};
    Delivery delivery;
};
State& state = *new State;

// roctracer looks once.
bool hip_was_loaded() {
    static bool found = dlopen("libamdhip64.so.7", RTLD_LAZY | RTLD_NOLOAD);
    return found;
}

bool tell(uint32_t operation, uint32_t phase, void* payload) {
    if (state.stopped || !state.followed[operation]) return false;
    static_cast<hip_api_data_t*>(payload)->phase = phase;
    state.on_call.load()(ACTIVITY_DOMAIN_HIP_API, operation, payload, state.call_data);
    return true;
}

uint64_t enter(uint32_t operation, void* payload) {
    uint64_t id = static_cast<hip_api_data_t*>(payload)->correlation_id = ++state.last_id;
    return tell(operation, ACTIVITY_API_PHASE_ENTER, payload) ? id : 0;
}

void leave(uint32_t operation, uint64_t, void* payload) { tell(operation, ACTIVITY_API_PHASE_EXIT, payload); }

// Names live only as long as the callback, and barriers lie between the records of work.
void deliver(const std::vector<Pending>& ready, uint64_t) {
    constexpr uint32_t kCommands[] = {0x11F0, 0x11F4, 0x11F3, 0x11F5, 0x1207}, kTask = 0x11F1;
    std::vector<roctracer_record_t> records;
    for (const Pending& each : ready) {
        roctracer_record_t record{ACTIVITY_DOMAIN_HIP_OPS, each.work.in_graph ? kTask : kCommands[each.work.kind], HIP_OP_ID_BARRIER};
        record.correlation_id = each.id, record.begin_ns = each.work.start, record.end_ns = each.work.end;
        record.device_id = each.work.node, record.queue_id = each.work.queue;
        records.push_back(record);
        if (each.work.kind == FakeWork::Kernel) record.op = HIP_OP_ID_DISPATCH, record.kernel_name = each.work.name.c_str();
        else record.op = HIP_OP_ID_COPY, record.bytes = each.work.bytes;
        records.push_back(record);
    }
    auto* begin = reinterpret_cast<const char*>(records.data());
    state.pool.buffer_callback_fun(begin, begin + records.size() * sizeof records[0], state.pool.buffer_callback_arg);
}

void on_work(const FakeWork& work, uint64_t id) {
    if (!state.recording || state.stopped) return;
    state.delivery.add(work, id);
    state.delivery.flush_if_full(deliver);
}

constexpr FakeTracer kTracer{enter, leave, on_work, nullptr};

}  // namespace

uint32_t roctracer_version_major() { return ROCTRACER_VERSION_MAJOR; }
uint32_t roctracer_version_minor() { return ROCTRACER_VERSION_MINOR; }
void roctracer_start() { state.stopped = false; }
void roctracer_stop() { state.stopped = true; }
roctracer_status_t roctracer_get_timestamp(roctracer_timestamp_t* now) { return *now = fake_get("hsa_started_by") ? fake_now() : 0, OK; }
roctracer_status_t roctracer_next_record(const activity_record_t* record, const activity_record_t** next) { return *next = record + 1, OK; }

const char* roctracer_op_string(uint32_t domain, uint32_t operation, uint32_t) {
    REQUIRE(domain == ACTIVITY_DOMAIN_HIP_API && hip_was_loaded(), "names come from HIP, which must be loaded");
    return hip_api_name(operation);
}

roctracer_status_t roctracer_open_pool_expl(const roctracer_properties_t* properties, roctracer_pool_t** pool) {
    REQUIRE(pool, "the default pool may be another tool's");
    REQUIRE(!state.pool.buffer_callback_fun && properties->buffer_size && !properties->alloc_fun, "this pool is ill-formed or a second one");
    return state.pool = *properties, *pool = &state.pool, OK;
}

roctracer_status_t roctracer_enable_op_callback(roctracer_domain_t domain, uint32_t operation, roctracer_rtapi_callback_t callback, void* data) {
    if (domain != ACTIVITY_DOMAIN_HIP_API || operation > HIP_API_ID_LAST) return ROCTRACER_STATUS_ERROR_INVALID_ARGUMENT;
    state.on_call = callback, state.call_data = data, state.followed[operation] = true;
    if (hip_was_loaded()) fake_hook(&FakeHooks::roctracer, &kTracer);
    return OK;
}

roctracer_status_t roctracer_disable_domain_callback(roctracer_domain_t domain) {
    REQUIRE(domain == ACTIVITY_DOMAIN_HIP_API, "the fake has only HIP's callbacks");
    for (auto& followed : state.followed) followed = false;
    return OK;
}

roctracer_status_t roctracer_enable_domain_activity_expl(roctracer_domain_t domain, roctracer_pool_t* pool) {
    REQUIRE(domain == ACTIVITY_DOMAIN_HIP_OPS && pool == &state.pool, "there is no such domain or pool");
    state.recording = true;
    if (hip_was_loaded()) fake_hook(&FakeHooks::roctracer, &kTracer);
    return OK;
}

roctracer_status_t roctracer_disable_domain_activity(roctracer_domain_t domain) {
    REQUIRE(domain == ACTIVITY_DOMAIN_HIP_OPS, "the fake has only HIP's work");
    return state.recording = false, OK;
}

roctracer_status_t roctracer_flush_activity_expl(roctracer_pool_t* pool) {
    REQUIRE(pool == &state.pool, "there is no such pool");
    return state.delivery.flush(deliver), OK;
}
