// The stress program's work, in HIP.
#pragma once

#include <hip/hip_runtime_api.h>

struct Workload {
    hipFunction_t background, counted;
    hipStream_t stream;
    hipGraphExec_t executable;

    Workload() {
        (void)hipModuleGetFunction(&background, nullptr, "background");
        (void)hipModuleGetFunction(&counted, nullptr, "counted");
        hipGraph_t graph;
        (void)hipStreamCreateWithFlags(&stream, 0);
        (void)hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal);
        launch(background, stream);
        (void)hipStreamEndCapture(stream, &graph);
        (void)hipGraphInstantiateWithFlags(&executable, graph, 0);
    }

    void join() { (void)hipSetDevice(0); }

    void replay() {
        (void)hipGraphLaunch(executable, stream);
        (void)hipMemcpy(nullptr, nullptr, 64, hipMemcpyHostToDevice);
    }

    void launch(hipFunction_t function, hipStream_t on = nullptr) {
        uint64_t ticks = 100;
        void* arguments[] = {&ticks};
        (void)hipLaunchKernel(function, 1, 64, arguments, 0, on);
    }
};
