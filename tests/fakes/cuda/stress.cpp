// For the sanitizers: starts and stops captures while other threads launch, mark ranges and replay a graph.
// Usage: stress FOLDER CAPTURES [key=value ...]
#include <cuda.h>

#include <atomic>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "gpuprof.h"

int main(int, char** argv) {
    CUcontext context;
    CUfunction background, counted;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cuModuleGetFunction(&background, nullptr, "background");
    cuModuleGetFunction(&counted, nullptr, "counted");
    auto launch = [](CUfunction function, CUstream stream) {
        uint64_t ns = 1000;
        void* arguments[] = {&ns};
        cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr);
    };
    CUstream stream;
    CUgraph graph;
    CUgraphExec executable;
    cuStreamCreate(&stream, 0);
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    launch(background, stream);
    cuStreamEndCapture(stream, &graph);
    cuGraphInstantiateWithFlags(&executable, graph, 0);

    std::atomic<bool> done{false};
    std::vector<std::thread> threads;
    for (int i = 0; i < 2; ++i)
        threads.emplace_back([&] {
            cuCtxSetCurrent(context);
            for (int n = 0; !done; ++n) {
                gpuprof_push_range(("range " + std::to_string(n % 50)).c_str(), n);
                launch(background, nullptr);
                cuGraphLaunch(executable, stream);
                gpuprof_pop_range();
                std::this_thread::sleep_for(std::chrono::microseconds(200));
            }
        });
    int failures = 0, captures = std::stoi(argv[2]);
    for (int i = 0; i < captures; ++i) {
        failures += gpuprof_start((argv[1] + ("/" + std::to_string(i))).c_str(), argv + 3) != 0;
        for (int n = 0; n < 100; ++n) launch(counted, nullptr);
        if (i == 0) std::this_thread::sleep_for(std::chrono::milliseconds(450));  // for the periodic threads
        failures += gpuprof_stop() != 0;
    }
    done = true;
    for (auto& thread : threads) thread.join();
    if (failures) std::fprintf(stderr, "%s\n", gpuprof_last_error());
    return failures;
}
