#include "amd/markers.hpp"

#include "core/library.hpp"
#include "core/per_process.hpp"
#include "core/ranges.hpp"

namespace gpuprof::amd {
namespace {

struct StartedRanges {
    std::mutex mutex;
    std::unordered_map<std::uint64_t, std::uint64_t> ours_by_theirs;
};

int on_old_marker(std::uint32_t domain, std::uint32_t operation, void* payload) {
    if (auto* data = static_cast<const roctx::Data*>(payload); data && domain == roctx::kDomain)
        on_marker(operation, data->message, data->id);
    return 0;
}

}  // namespace

void on_marker(std::uint32_t operation, const char* message, std::uint64_t id) {
    if (!message) message = "";
    if (operation == roctx::kPush) ranges().push(Ranges::kVendorStack, message);
    if (operation == roctx::kPop) ranges().pop(Ranges::kVendorStack);
    if (operation == roctx::kMark) ranges().mark(message);
    if (operation != roctx::kStart && operation != roctx::kStop) return;
    auto& started = per_process<StartedRanges>();
    std::lock_guard lock(started.mutex);
    if (operation == roctx::kStart) started.ours_by_theirs[id] = ranges().begin(message);
    else if (auto range = started.ours_by_theirs.extract(id)) ranges().end(range.mapped());
}

void follow_old_markers() {
    for (const std::string& path : loaded_libraries("libroctx64.so"))
        if (auto* listen = Library(path).optional<void(decltype(on_old_marker)*)>("roctxRegisterTracerCallback"))
            listen(on_old_marker);
}

}  // namespace gpuprof::amd
