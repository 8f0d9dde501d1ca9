// For the sanitizers: starts and stops captures while other threads launch, mark ranges and replay a graph.
// Usage: stress FOLDER CAPTURES [key=value ...]
#include <atomic>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "gpuprof.h"
#include "workload.hpp"

int main(int, char** argv) {
    // On AMD, a capture before the GPU is used lets rocprofiler-sdk in.
    if (gpuprof_start((argv[1] + std::string("/cold")).c_str(), argv + 3)) return std::fputs(gpuprof_last_error(), stderr), 1;
    Workload work;
    gpuprof_stop();

    std::atomic<bool> done{false};
    std::vector<std::thread> threads;
    for (int i = 0; i < 2; ++i)
        threads.emplace_back([&] {
            work.join();
            for (int n = 0; !done; ++n) {
                gpuprof_push_range(("range " + std::to_string(n % 50)).c_str(), n);
                work.launch(work.background);
                work.replay();
                gpuprof_pop_range();
                std::this_thread::sleep_for(std::chrono::microseconds(200));
            }
        });
    int failures = 0, captures = std::stoi(argv[2]);
    for (int i = 0; i < captures; ++i) {
        failures += gpuprof_start((argv[1] + ("/" + std::to_string(i))).c_str(), argv + 3) != 0;
        for (int n = 0; n < 100; ++n) work.launch(work.counted);
        if (i == 0) std::this_thread::sleep_for(std::chrono::milliseconds(450));  // for the periodic threads
        failures += gpuprof_stop() != 0;
    }
    done = true;
    for (auto& thread : threads) thread.join();
    if (failures) std::fprintf(stderr, "%s\n", gpuprof_last_error());
    return failures;
}
