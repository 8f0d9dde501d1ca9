#include "core/library.hpp"

#include <link.h>
#include <unistd.h>

namespace gpuprof {

Library::Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
    if (!handle_) throw Absent(dlerror());
    link_map* map = nullptr;
    path_ = dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : name;
}

std::vector<std::string> loaded_libraries(const std::string& prefix) {
    std::vector<std::string> all, found;
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t, void* paths) {
            static_cast<std::vector<std::string>*>(paths)->push_back(info->dlpi_name ? info->dlpi_name : "");
            return 0;
        },
        &all);
    for (const std::string& path : all)
        if (path.compare(path.rfind('/') + 1, prefix.size(), prefix) == 0) found.push_back(path);
    return found;
}

std::string folder_of(const std::string& path) {
    std::size_t slash = path.rfind('/');
    return slash == path.npos ? "." : path.substr(0, slash);
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace gpuprof
