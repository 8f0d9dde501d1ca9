#include "cupti/metrics.hpp"

#include "core/json.hpp"

namespace gpuprof::cupti {
namespace {

HostApi load_host_api(const Cupti& cupti) {
    if (!cupti.library.optional<void()>("cuptiRangeProfilerEnable"))
        throw Error("Counters need the CUPTI of CUDA 12.6 Update 2 or later, and this is " + cupti.describe() +
                    ". Upgrade the framework, or the nvidia-cuda-cupti package that it loads.");
    // libcupti asks for these by bare name, and has no run path that would find the ones beside it.
    for (const char* file : {"/libnvperf_host.so", "/libnvperf_target.so"})
        if (std::string path = folder_of(cupti.library.path()) + file; exists(path)) Library{path};
    return {cupti.library};
}

}  // namespace

Profiler::Profiler(const Cupti& cupti) : cupti(cupti), api(load_host_api(cupti)) {
    GPUPROF_PARAMS(CUpti_Profiler_Initialize_Params, params);
    cupti.check(api.cuptiProfilerInitialize(&params), "start its counters");
}

Profiler::~Profiler() {
    GPUPROF_PARAMS(CUpti_Profiler_DeInitialize_Params, params);
    api.cuptiProfilerDeInitialize(&params);
}

std::string Profiler::chip_of(std::size_t device) const {
    GPUPROF_PARAMS(CUpti_Device_GetChipName_Params, params);
    params.deviceIndex = device;
    cupti.check(api.cuptiDeviceGetChipName(&params), "identify the GPU");
    return params.pChipName;
}

std::vector<std::uint8_t> Profiler::availability(std::size_t device) const {
    GPUPROF_PARAMS(CUpti_PmSampling_GetCounterAvailability_Params, params);
    params.deviceIndex = device;
    cupti.check(api.cuptiPmSamplingGetCounterAvailability(&params), "read the GPU's counters");
    std::vector<std::uint8_t> image(params.counterAvailabilityImageSize);
    params.pCounterAvailabilityImage = image.data();
    cupti.check(api.cuptiPmSamplingGetCounterAvailability(&params), "read the GPU's counters");
    return image;
}

Metrics::Metrics(const Profiler& profiler, std::string chip, std::vector<std::uint8_t> availability)
    : profiler_(profiler), chip_(std::move(chip)), availability_(std::move(availability)) {
    GPUPROF_PARAMS(CUpti_Profiler_Host_Initialize_Params, params);
    params.profilerType = availability_.empty() ? CUPTI_PROFILER_TYPE_RANGE_PROFILER : CUPTI_PROFILER_TYPE_PM_SAMPLING;
    params.pChipName = chip_.c_str();
    params.pCounterAvailabilityImage = availability_.empty() ? nullptr : availability_.data();
    profiler.cupti.check(profiler.api.cuptiProfilerHostInitialize(&params), "describe the counters of chip " + chip_);
    host_ = params.pHostObject;
}

Metrics::~Metrics() {
    GPUPROF_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, params);
    params.pHostObject = host_;
    profiler_.api.cuptiProfilerHostDeinitialize(&params);
}

std::string Metrics::list(bool described) const {
    std::vector<std::string> items;
    for (auto type : {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
        GPUPROF_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params, params);
        params.pHostObject = host_;
        params.metricType = type;
        profiler_.cupti.check(profiler_.api.cuptiProfilerHostGetBaseMetrics(&params), "list its counters");
        std::vector<std::string> names(params.ppMetricNames, params.ppMetricNames + params.numMetrics);
        for (const std::string& name : names) items.push_back(described ? describe(name.c_str(), type) : json_string(name));
    }
    return json_list(items);
}

std::string Metrics::describe(const char* name, CUpti_MetricType type) const {
    GPUPROF_PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params, params);
    params.pHostObject = host_;
    params.pMetricName = name;
    profiler_.api.cuptiProfilerHostGetMetricProperties(&params);
    const char* kinds[] = {"counter", "ratio", "throughput"};
    JsonObject item;
    item.text("name", name).text("kind", kinds[type]).text("unit", params.pDimUnit ? params.pDimUnit : "");
    return item.text("description", params.pDescription ? params.pDescription : "").str();
}

void Metrics::select(const std::vector<std::string>& names) {
    const auto& api = profiler_.api;
    names_ = names;
    for (const std::string& name : names_) pointers_.push_back(name.c_str());
    GPUPROF_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add);
    add.pHostObject = host_;
    add.ppMetricNames = pointers_.data();
    add.numMetrics = pointers_.size();
    if (CUptiResult result = api.cuptiProfilerHostConfigAddMetrics(&add)) {
        // CUPTI does not say which name it refused.
        for (add.numMetrics = 1; add.ppMetricNames != pointers_.data() + pointers_.size(); ++add.ppMetricNames)
            if (api.cuptiProfilerHostConfigAddMetrics(&add))
                throw Error(std::string("This GPU cannot collect ") + *add.ppMetricNames +
                            " in this way. A name needs its suffix, such as .sum, .avg or .pct; see gp.list_counters().");
        profiler_.cupti.check(result, "combine these counters");
    }
    GPUPROF_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, size);
    size.pHostObject = host_;
    profiler_.cupti.check(api.cuptiProfilerHostGetConfigImageSize(&size), "plan these counters");
    config_.resize(size.configImageSize);
    GPUPROF_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, image);
    image.pHostObject = host_;
    image.configImageSize = config_.size();
    image.pConfigImage = config_.data();
    profiler_.cupti.check(api.cuptiProfilerHostGetConfigImage(&image), "plan these counters");
}

std::size_t Metrics::passes() const {
    GPUPROF_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params, params);
    params.configImageSize = config_.size();
    params.pConfigImage = const_cast<std::uint8_t*>(config_.data());
    profiler_.cupti.check(profiler_.api.cuptiProfilerHostGetNumOfPasses(&params), "count the passes");
    return params.numOfPasses;
}

std::vector<double> Metrics::evaluate(const std::vector<std::uint8_t>& image, std::size_t index) const {
    std::vector<double> values(count());
    GPUPROF_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, params);
    params.pHostObject = host_;
    params.pCounterDataImage = image.data();
    params.counterDataImageSize = image.size();
    params.rangeIndex = index;
    params.ppMetricNames = names();
    params.numMetrics = count();
    params.pMetricValues = values.data();
    if (CUptiResult result = profiler_.api.cuptiProfilerHostEvaluateToGpuValues(&params))
        profiler_.cupti.check(result, "evaluate the counters");
    return values;
}

}  // namespace gpuprof::cupti
