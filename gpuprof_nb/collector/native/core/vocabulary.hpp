// What API calls, kernels and threads are, judged by their names. The names come from model/vocabulary.toml.
#pragma once

#include <string>
#include <string_view>

namespace gpuprof {

// `Host` is any other call that analysis reads: one that waits, orders streams, allocates or loads code.
enum class CallKind { Kernel, Graph, Transfer, Host, Other };

CallKind kind_of_call(std::string_view name);
inline bool launches_work(CallKind kind) { return kind <= CallKind::Transfer; }

bool is_collective(std::string kernel);
bool is_autograd_thread(std::string_view name);

}  // namespace gpuprof
