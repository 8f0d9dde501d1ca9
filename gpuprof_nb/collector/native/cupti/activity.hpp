// CUPTI's activity records: what ran on the GPU, and when.
#pragma once

#include "cupti/libraries.hpp"

namespace gpuprof::cupti {

void start_activity(const Cupti& cupti);
// With `unfinished`, and at the stop, records that have no times are delivered too.
void flush_activity(const Cupti& cupti, bool unfinished);
void stop_activity(const Cupti& cupti);
// Whether some tool is recording kernels through this library.
bool is_tracing(const Cupti& cupti);

}  // namespace gpuprof::cupti
