// libroctx64.so, which tells one tracer of its own; and with FOR_SDK librocprofiler-sdk-roctx.so, which tells the SDK.
#include <dlfcn.h>
#include <ext/prof_protocol.h>
#include <roctracer_roctx.h>

#include <atomic>

#include "fake.hpp"

namespace {

using Tracer = int(activity_domain_t, uint32_t, void*);
[[maybe_unused]] std::atomic<Tracer*> tracer;
std::atomic<roctx_range_id_t> last_id{900};

void report(roctx_api_id_t operation, const char* message, roctx_range_id_t id = 0) {
#ifdef FOR_SDK
    static void* sdk = fake_register("roctx");
    if (sdk) reinterpret_cast<void (*)(uint32_t, const char*, uint64_t)>(dlsym(sdk, "fake_marker"))(operation, message, id);
#else
    roctx_api_data_t data{{{message, id}}};
    if (Tracer* listening = tracer) listening(ACTIVITY_DOMAIN_ROCTX, operation, &data);
#endif
}

}  // namespace

#ifndef FOR_SDK
FAKE_EXPORT void roctxRegisterTracerCallback(Tracer* listener) { tracer = listener; }
#endif

int roctxRangePushA(const char* message) { return report(ROCTX_API_ID_roctxRangePushA, message), 0; }
int roctxRangePop() { return report(ROCTX_API_ID_roctxRangePop, nullptr), 0; }
void roctxRangeStop(roctx_range_id_t id) { report(ROCTX_API_ID_roctxRangeStop, nullptr, id); }

roctx_range_id_t roctxRangeStartA(const char* message) {
    roctx_range_id_t id = ++last_id;
    return report(ROCTX_API_ID_roctxRangeStartA, message, id), id;
}
