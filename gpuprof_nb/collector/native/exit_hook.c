/* Preloaded by `gpuprof-nb run`. _exit skips atexit handlers, and Python's forked workers leave through it,
 * so without this their last records would never be written. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((visibility("default"))) void (*gpuprof_exit_hook)(void);

__attribute__((visibility("default"), noreturn)) void _exit(int status) {
    if (gpuprof_exit_hook) gpuprof_exit_hook();
    for (;;) syscall(SYS_exit_group, status);
}

__attribute__((visibility("default"), noreturn)) void _Exit(int status) { _exit(status); }
