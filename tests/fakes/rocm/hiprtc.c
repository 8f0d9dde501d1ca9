/* libhiprtc.so. The fake HIP runs any code object alike, so one byte serves as every program. */
#include <stddef.h>
#include <string.h>

int hiprtcCreateProgram(void** program, const char* source) { return *program = program, !strstr(source, "__global__"); }
int hiprtcCompileProgram(void* program) { return !program; }
int hiprtcGetCodeSize(void* program, size_t* size) { return *size = 1, !program; }
int hiprtcGetCode(void* program, char* code) { return *code = 1, !program; }
