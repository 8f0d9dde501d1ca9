#include "core/vocabulary.hpp"

#include <algorithm>
#include <cctype>

namespace gpuprof {
namespace {

#include "vocabulary.inc"

template <class Prefixes>
bool starts_with_any(std::string_view text, const Prefixes& prefixes) {
    return std::any_of(std::begin(prefixes), std::end(prefixes),
                       [&](std::string_view prefix) { return text.substr(0, prefix.size()) == prefix; });
}

}  // namespace

CallKind kind_of_call(std::string_view name) {
    // Without the vendor's prefix: cuLaunchKernel, cudaLaunchKernel and hipLaunchKernel are one kind.
    name.remove_prefix(std::min(name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), name.size()));
    if (name == "Launch" || starts_with_any(name, kKernelCalls)) return CallKind::Kernel;
    if (starts_with_any(name, kGraphCalls)) return CallKind::Graph;
    if (starts_with_any(name, kTransferCalls)) return CallKind::Transfer;
    return starts_with_any(name, kKnownCalls) ? CallKind::Host : CallKind::Other;
}

bool is_autograd_thread(std::string_view name) { return starts_with_any(name, kAutogradThreads); }

bool is_collective(std::string kernel) {
    for (char& letter : kernel) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return std::any_of(std::begin(kCollectiveKernels), std::end(kCollectiveKernels),
                       [&](std::string_view fragment) { return kernel.find(fragment) != std::string::npos; });
}

}  // namespace gpuprof
