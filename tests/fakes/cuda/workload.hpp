// The stress program's work, in CUDA.
#pragma once

#include <cuda.h>

struct Workload {
    CUcontext context;
    CUfunction background, counted;
    CUstream stream;
    CUgraphExec executable;

    Workload() {
        cuInit(0);
        cuDevicePrimaryCtxRetain(&context, 0);
        join();
        cuModuleGetFunction(&background, nullptr, "background");
        cuModuleGetFunction(&counted, nullptr, "counted");
        CUgraph graph;
        cuStreamCreate(&stream, 0);
        cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
        launch(background, stream);
        cuStreamEndCapture(stream, &graph);
        cuGraphInstantiateWithFlags(&executable, graph, 0);
    }

    void join() { cuCtxSetCurrent(context); }
    void replay() { cuGraphLaunch(executable, stream); }

    void launch(CUfunction function, CUstream on = nullptr) {
        uint64_t ns = 1000;
        void* arguments[] = {&ns};
        cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, on, arguments, nullptr);
    }
};
