// The host side of CUPTI's counters: which a chip has, how to program them, and what raw data means.
#pragma once

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "cupti/libraries.hpp"

// A parameter block of CUPTI's profiling API: sized, and otherwise zero.
#define GPUPROF_PARAMS(Type, name) \
    Type name{};                   \
    name.structSize = Type##_STRUCT_SIZE

namespace gpuprof::cupti {

struct HostApi {
    Library library;
    GPUPROF_REQUIRED(cuptiProfilerInitialize);
    GPUPROF_REQUIRED(cuptiProfilerDeInitialize);
    GPUPROF_REQUIRED(cuptiDeviceGetChipName);
    GPUPROF_REQUIRED(cuptiPmSamplingGetCounterAvailability);
    GPUPROF_REQUIRED(cuptiProfilerHostInitialize);
    GPUPROF_REQUIRED(cuptiProfilerHostDeinitialize);
    GPUPROF_REQUIRED(cuptiProfilerHostGetBaseMetrics);
    GPUPROF_REQUIRED(cuptiProfilerHostGetMetricProperties);
    GPUPROF_REQUIRED(cuptiProfilerHostConfigAddMetrics);
    GPUPROF_REQUIRED(cuptiProfilerHostGetConfigImageSize);
    GPUPROF_REQUIRED(cuptiProfilerHostGetConfigImage);
    GPUPROF_REQUIRED(cuptiProfilerHostGetNumOfPasses);
    GPUPROF_REQUIRED(cuptiProfilerHostEvaluateToGpuValues);
};

// CUPTI's profiler, initialised for as long as this lives. Not nested.
class Profiler {
   public:
    explicit Profiler(const Cupti& cupti);
    ~Profiler();
    Profiler(const Profiler&) = delete;

    std::string chip_of(std::size_t device) const;
    // Which counters sampling may use. Reading this needs the permission that collecting needs.
    std::vector<std::uint8_t> availability(std::size_t device) const;

    const Cupti& cupti;
    const HostApi api;
};

class Metrics {
   public:
    // For sampling, pass the device's availability; for per-dispatch counters, nothing.
    Metrics(const Profiler& profiler, std::string chip, std::vector<std::uint8_t> availability = {});
    ~Metrics();
    Metrics(const Metrics&) = delete;

    // JSON: every base name with its kind, unit and description, or the names alone.
    std::string list(bool described) const;

    void select(const std::vector<std::string>& names);
    std::size_t passes() const;
    const std::vector<std::uint8_t>& config() const { return config_; }
    const char** names() const { return const_cast<const char**>(pointers_.data()); }
    std::size_t count() const { return pointers_.size(); }
    // The selected counters' values for one range or sample.
    std::vector<double> evaluate(const std::vector<std::uint8_t>& image, std::size_t index) const;

   private:
    std::string describe(const char* name, CUpti_MetricType type) const;

    const Profiler& profiler_;
    // CUPTI keeps pointers to these two.
    std::string chip_;
    std::vector<std::uint8_t> availability_;
    CUpti_Profiler_Host_Object* host_;
    std::vector<std::string> names_;
    std::vector<const char*> pointers_;
    std::vector<std::uint8_t> config_;
};

}  // namespace gpuprof::cupti
