#include "amd/runtime.hpp"

#include <unistd.h>

#include <atomic>

namespace gpuprof::amd {
namespace {

constexpr char kHipLibrary[] = "libamdhip64.so", kDriver[] = "/dev/kfd";

std::atomic<pid_t> started_in{0};

template <class Functions>
const Functions* once_loaded(const char* name) {
    static std::atomic<const Functions*> known{nullptr};
    if (!known)
        if (auto paths = loaded_libraries(name); !paths.empty()) known = new Functions{Library(paths[0])};
    return known;
}

std::string file_in(const std::string& folder, const std::string& name) {
    if (exists(folder + "/" + name)) return folder + "/" + name;
    // Without development files there is only the name with the major version.
    for (int major = 0; major < 16; ++major)
        if (std::string path = folder + "/" + name + "." + std::to_string(major); exists(path)) return path;
    return "";
}

}  // namespace

int Hip::device_count() const {
    int count = 0;
    return hipGetDeviceCount(&count) == hip::kSuccess ? count : 0;
}

const Hip* loaded_hip() { return once_loaded<Hip>(kHipLibrary); }

const Hsa* started_hsa() {
    const Hsa* hsa = once_loaded<Hsa>("libhsa-runtime64.so");
    std::uint16_t version;
    if (!hsa || hsa->hsa_system_get_info(hsa::kVersionMajor, &version) != hsa::kSuccess) return nullptr;
    note_start();
    return hsa;
}

void note_start() {
    if (pid_t none = 0; !started_in) started_in.compare_exchange_strong(none, getpid());
}

std::string rocm_folder(const Options& options) {
    bool started = started_hsa();
    if (started && started_in != getpid())
        throw Error("This process was forked after HIP had started, and HIP cannot be used in it. "
                    "Start workers with the 'spawn' method.");
    if (std::string chosen = environment("GPUPROF_ROCM"); !chosen.empty()) {
        if (file_in(chosen, kHipLibrary).empty()) throw Absent("GPUPROF_ROCM is " + chosen + ", which holds no " + kHipLibrary + ".");
        return chosen;
    }
    if (!started && !exists(kDriver)) throw Absent("There is no AMD GPU driver (/dev/kfd).");
    if (!started && access(kDriver, R_OK | W_OK) != 0)
        throw Absent("This user may not open the AMD GPU driver (/dev/kfd). Join the group that owns it, usually 'render'.");
    if (const Hip* hip = loaded_hip()) return folder_of(hip->library.path());
    std::vector<std::string> folders = options.search;
    for (const std::string& folder : split(environment("LD_LIBRARY_PATH"), ":")) folders.push_back(folder);
    if (std::string root = environment("ROCM_PATH"); !root.empty()) folders.push_back(root + "/lib");
    folders.insert(folders.end(), {"/opt/rocm/lib", "/usr/lib64", "/usr/lib/x86_64-linux-gnu"});
    for (const std::string& folder : folders)
        if (!file_in(folder, kHipLibrary).empty()) return folder;
    throw Absent("ROCm (libamdhip64.so) was not found. Set ROCM_PATH to where it is installed.");
}

std::string find_library(const std::string& folder, const std::string& name) {
    std::vector<std::string> loaded = loaded_libraries(name);
    return loaded.empty() ? file_in(folder, name) : loaded[0];
}

Int boot_ns() {
    timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * Int{1'000'000'000} + now.tv_nsec;
}

}  // namespace gpuprof::amd
