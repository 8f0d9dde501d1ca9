// What the collector needs of roctracer 4.1, declared here so that it builds without ROCm.
// tests/fakes/rocm/declarations.cpp compares all of it with AMD's headers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/library.hpp"

namespace gpuprof::roctracer {

using Status = int;

constexpr Status kSuccess = 0;
constexpr std::uint32_t kHipWork = 2, kHipCalls = 3, kEnter = 0;
enum Operation { kDispatch, kCopy };
// OpenCL's command types, which HIP uses inside.
enum Command {
    kKernel = 0x11F0, kGraphKernel = 0x11F1, kRead = 0x11F3, kWrite = 0x11F4, kCopyBuffer = 0x11F5,
    kReadRectangle = 0x1201, kWriteRectangle = 0x1202, kCopyRectangle = 0x1203, kFill = 0x1207,
};

struct Record {
    std::uint32_t domain, kind, operation;
    std::uint64_t correlation_id, start_ns, end_ns;
    int node;
    std::uint64_t queue;
    union {
        std::size_t bytes;
        const char* name;
    };
};

// The union of all calls' arguments follows.
struct CallData {
    std::uint64_t correlation_id;
    std::uint32_t phase;
};

struct PoolProperties {
    std::uint32_t mode;
    std::size_t buffer_bytes;
    void *allocate, *allocate_data;
    void (*on_buffer)(const char* begin, const char* end, void* data);
    void* data;
};

static_assert(sizeof(Record) == 64 && offsetof(Record, correlation_id) == 16 && sizeof(CallData) == 16);

using OnCall = void(std::uint32_t domain, std::uint32_t id, const void* call, void* data);

struct Roctracer {
    Library library;
    GPUPROF_DECLARED(roctracer_version_major, std::uint32_t());
    GPUPROF_DECLARED(roctracer_version_minor, std::uint32_t());
    GPUPROF_DECLARED(roctracer_op_string, const char*(std::uint32_t, std::uint32_t, std::uint32_t));
    GPUPROF_DECLARED(roctracer_get_timestamp, Status(std::uint64_t*));
    GPUPROF_DECLARED(roctracer_open_pool_expl, Status(const PoolProperties*, void**));
    GPUPROF_DECLARED(roctracer_enable_op_callback, Status(std::uint32_t, std::uint32_t, OnCall*, void*));
    GPUPROF_DECLARED(roctracer_disable_domain_callback, Status(std::uint32_t));
    GPUPROF_DECLARED(roctracer_enable_domain_activity_expl, Status(std::uint32_t, void*));
    GPUPROF_DECLARED(roctracer_disable_domain_activity, Status(std::uint32_t));
    GPUPROF_DECLARED(roctracer_flush_activity_expl, Status(void*));
    GPUPROF_DECLARED(roctracer_next_record, Status(const Record*, const Record**));
    GPUPROF_DECLARED(roctracer_start, void());
};

}  // namespace gpuprof::roctracer
