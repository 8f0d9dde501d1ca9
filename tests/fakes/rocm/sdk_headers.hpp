// rocprofiler-sdk's headers. Triton ships a part of them, so without a whole ROCm the rest is declared here.
#pragma once

#include <rocprofiler-sdk/hip/api_args.h>
// The list of calls needs types that the above declares.
#include <rocprofiler-sdk/agent.h>
#include <rocprofiler-sdk/buffer.h>
#include <rocprofiler-sdk/hip/runtime_api_id.h>
#include <rocprofiler-sdk/internal_threading.h>
#include <rocprofiler-sdk/marker/api_id.h>
#include <rocprofiler-sdk/registration.h>

#if __has_include(<rocprofiler-sdk/rocprofiler.h>)
#include <rocprofiler-sdk/rocprofiler.h>
#else
// Triton's own abridgements, which lack C linkage.
#include <rocprofiler-sdk/marker/api_args.h>
extern "C" {
#include <rocprofiler-sdk/buffer_tracing.h>
#include <rocprofiler-sdk/callback_tracing.h>

struct rocprofiler_buffer_tracing_memory_copy_record_t {
    uint64_t size;
    rocprofiler_buffer_tracing_kind_t kind;
    rocprofiler_memory_copy_operation_t operation;
    rocprofiler_async_correlation_id_t correlation_id;
    uint64_t thread_id, start_timestamp, end_timestamp;
    rocprofiler_agent_id_t dst_agent_id, src_agent_id;
    uint64_t bytes;
    rocprofiler_address_t dst_address, src_address;
};

struct rocprofiler_buffer_tracing_correlation_id_retirement_record_t {
    uint64_t size;
    rocprofiler_buffer_tracing_kind_t kind;
    uint64_t timestamp, internal_correlation_id;
};

rocprofiler_status_t rocprofiler_get_version(uint32_t*, uint32_t*, uint32_t*);
rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t*);
rocprofiler_status_t rocprofiler_start_context(rocprofiler_context_id_t);
rocprofiler_status_t rocprofiler_stop_context(rocprofiler_context_id_t);
rocprofiler_status_t rocprofiler_query_callback_tracing_kind_operation_name(rocprofiler_callback_tracing_kind_t,
                                                                            rocprofiler_tracing_operation_t, const char**, uint64_t*);
}
#endif
