/* The gpuprof_nb collector, for programs that embed it. Every function may be called from any thread. */
#ifndef GPUPROF_H
#define GPUPROF_H

#include <stdint.h>

#define GPUPROF_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Start recording the GPU work of this process into `folder`, which is created and must not hold a
 * capture. `options` is NULL, or a NULL-terminated list of "key=value" (see docs/programs.md).
 * Returns 0, or -1 with the reason in gpuprof_last_error(). One capture runs at a time. */
GPUPROF_API int gpuprof_start(const char* folder, const char* const* options);

/* Wait for the launched work, up to the `timeout` option, and close the capture. Returns 0, or -1
 * if there was no capture or it could not all be written. What was written opens either way. */
GPUPROF_API int gpuprof_stop(void);

/* Open a range on this thread. Work launched inside it belongs to it. `name` is copied, and `id` is
 * kept as the range's `external_id` (negative: none). Ranges nest, and need no running capture. */
GPUPROF_API void gpuprof_push_range(const char* name, int64_t id);

/* The same for one of a framework's operators, which `summary(by="op")` groups by. */
GPUPROF_API void gpuprof_push_op(const char* name, int64_t id);

/* Close the innermost range or operator of this thread. */
GPUPROF_API void gpuprof_pop_range(void);

/* Why this thread's last call failed. The text is valid until the thread's next call. */
GPUPROF_API const char* gpuprof_last_error(void);

#ifdef __cplusplus
}
#endif

#endif
