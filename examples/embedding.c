/* A tiny "inference runtime" that profiles itself, and attributes each kernel to the operator that ran it.
 *
 *     cc examples/embedding.c $(gpuprof-nb doctor --build-flags) -I$CUDA_HOME/include -lcuda -o embedding
 *     ./embedding capture && gpuprof-nb summary capture --by op
 */
#include <cuda.h>
#include <gpuprof.h>
#include <stdio.h>

static const char* kPtx =
    ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry step(.param .u64 unused) { ret; }\n";

static const struct {
    const char* name;
    int64_t node;
    int kernels;
} kGraph[] = {{"Conv", 10, 3}, {"Relu", 11, 1}, {"Gemm", 12, 2}};

int main(int argc, char** argv) {
    CUcontext context;
    CUmodule module;
    CUfunction step;
    if (argc != 2) return fprintf(stderr, "usage: %s FOLDER\n", argv[0]), 2;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuModuleLoadData(&module, kPtx) || cuModuleGetFunction(&step, module, "step"))
        return fprintf(stderr, "CUDA does not start\n"), 1;

    const char* options[] = {"timeout_ms=10000", NULL};
    if (gpuprof_start(argv[1], options)) return fprintf(stderr, "%s\n", gpuprof_last_error()), 1;
    gpuprof_push_range("request", -1);
    for (size_t op = 0; op < sizeof kGraph / sizeof kGraph[0]; ++op) {
        gpuprof_push_op(kGraph[op].name, kGraph[op].node);
        uint64_t argument = 0;
        void* arguments[] = {&argument};
        for (int i = 0; i < kGraph[op].kernels; ++i) cuLaunchKernel(step, 1, 1, 1, 32, 1, 1, 0, NULL, arguments, NULL);
        gpuprof_pop_range();
    }
    gpuprof_pop_range();
    if (gpuprof_stop()) return fprintf(stderr, "%s\n", gpuprof_last_error()), 1;
    return 0;
}
