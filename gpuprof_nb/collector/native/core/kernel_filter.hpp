// Which launches get counters: the `kernel` pattern, then the window among those that match.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <regex>
#include <unordered_map>

#include "core/error.hpp"
#include "core/options.hpp"

namespace gpuprof {

class KernelFilter {
   public:
    explicit KernelFilter(const Options& options) : first_(options.first_launch), end_(options.end_launch) {
        try {
            pattern_ = std::regex(options.kernel);
        } catch (const std::regex_error& error) {
            throw Error("The kernel pattern '" + options.kernel + "' is not an ECMAScript regular expression: " + error.what());
        }
    }

    // Counts the launch, so call it once for each.
    bool selects(const std::string& raw_name) {
        auto [verdict, is_new] = verdicts_.try_emplace(raw_name);
        if (is_new) verdict->second = std::regex_search(demangled(raw_name), pattern_) || std::regex_search(raw_name, pattern_);
        if (!verdict->second) return false;
        Int index = matched_++;
        return index >= first_ && index < end_;
    }

    Int matched() const { return matched_; }

   private:
    static std::string demangled(const std::string& raw_name) {
        char* text = abi::__cxa_demangle(raw_name.c_str(), nullptr, nullptr, nullptr);
        std::string name = text ? text : raw_name;
        std::free(text);
        return name;
    }

    std::regex pattern_;
    std::unordered_map<std::string, bool> verdicts_;
    Int first_, end_, matched_ = 0;
};

}  // namespace gpuprof
