#pragma once

#include <pthread.h>

namespace gpuprof {

// The one T of this process. It is never destroyed, because vendors call back during exit. A forked child
// gets a fresh one: the parent's may be locked by a thread that the child does not have.
template <class T>
T& per_process() {
    static T* instance = [] {
        pthread_atfork(nullptr, nullptr, [] { instance = new T; });
        return new T;
    }();
    return *instance;
}

}  // namespace gpuprof
