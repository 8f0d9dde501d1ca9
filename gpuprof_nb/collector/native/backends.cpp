// The back ends of this build.
#include "core/backend.hpp"

namespace gpuprof {

Backend* make_cupti_backend();
Backend* make_rocprofiler_backend();
Backend* make_roctracer_backend();

const std::vector<NamedBackend>& backends() {
    static const auto* all = new std::vector<NamedBackend>{
        {"cupti", make_cupti_backend()},
        {"rocprofiler-sdk", make_rocprofiler_backend()},
        {"roctracer", make_roctracer_backend()},
    };
    return *all;
}

}  // namespace gpuprof
