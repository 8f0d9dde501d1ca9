// count_passes CHIP COUNTER...: prints how many passes NVIDIA's own CUPTI needs. Its host side needs no GPU.
#include <cupti_profiler_host.h>

#include <cstdio>
#include <vector>

#define PARAMS(Name, variable) CUpti_Profiler_Host_##Name##_Params variable{CUpti_Profiler_Host_##Name##_Params_STRUCT_SIZE}
#define CHECK(call) if (call) return std::fprintf(stderr, #call " failed\n"), 1

int main(int count, const char** words) {
    PARAMS(Initialize, host);
    host.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, host.pChipName = words[1];
    CHECK(cuptiProfilerHostInitialize(&host));
    PARAMS(ConfigAddMetrics, add);
    add.pHostObject = host.pHostObject, add.ppMetricNames = words + 2, add.numMetrics = count - 2;
    CHECK(cuptiProfilerHostConfigAddMetrics(&add));
    PARAMS(GetConfigImageSize, size);
    size.pHostObject = host.pHostObject;
    CHECK(cuptiProfilerHostGetConfigImageSize(&size));
    std::vector<uint8_t> bytes(size.configImageSize);
    PARAMS(GetConfigImage, image);
    image.pHostObject = host.pHostObject, image.configImageSize = bytes.size(), image.pConfigImage = bytes.data();
    CHECK(cuptiProfilerHostGetConfigImage(&image));
    PARAMS(GetNumOfPasses, passes);
    passes.configImageSize = bytes.size(), passes.pConfigImage = bytes.data();
    CHECK(cuptiProfilerHostGetNumOfPasses(&passes));
    std::printf("%zu\n", passes.numOfPasses);
}
