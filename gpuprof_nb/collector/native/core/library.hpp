// A vendor's shared library, opened at run time and never closed: unloading CUPTI has crashed programs.
#pragma once

#include <dlfcn.h>

#include <string>
#include <type_traits>
#include <vector>

#include "core/error.hpp"

namespace gpuprof {

class Library {
   public:
    // Throws Absent with the loader's reason.
    explicit Library(const std::string& name);

    const std::string& path() const { return path_; }

    // Null where this version lacks the function.
    template <class Function>
    Function* optional(const char* symbol) const {
        return reinterpret_cast<Function*>(dlsym(handle_, symbol));
    }

    template <class Function>
    Function* required(const char* symbol) const {
        if (auto* function = optional<Function>(symbol)) return function;
        throw Error(path_ + " lacks " + symbol + ", so it is too old or not the library that its name says.");
    }

   private:
    void* handle_;
    std::string path_;
};

// The paths of the loaded libraries whose file name starts with `prefix`, in the order of loading.
std::vector<std::string> loaded_libraries(const std::string& prefix);
std::string folder_of(const std::string& path);
bool exists(const std::string& path);

}  // namespace gpuprof

// Members of a struct that has a `library`, typed by the vendor's own declaration.
#define GPUPROF_REQUIRED(name) decltype(::name)* name = library.required<decltype(::name)>(#name)
#define GPUPROF_OPTIONAL(name) decltype(::name)* name = library.optional<decltype(::name)>(#name)
// The same where the vendor's header is not at hand, typed by the signature given.
#define GPUPROF_DECLARED(name, ...) std::add_pointer_t<__VA_ARGS__> name = library.required<__VA_ARGS__>(#name)
