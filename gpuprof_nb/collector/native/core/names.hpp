// Each distinct text is kept once, and rows hold its number.
#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/rows.hpp"

namespace gpuprof {

class Names {
   public:
    Name intern(std::string_view text);
    // Always valid UTF-8, which Arrow and JSON demand and vendors do not promise.
    std::string text(Name name) const;
    // Forget every text. Numbers are never reused, so a stale one cannot name something else.
    void clear();

   private:
    mutable std::mutex mutex_;
    std::deque<std::string> texts_;
    std::unordered_map<std::string_view, Name> numbers_;
    Name first_ = 1;
};

std::string valid_utf8(std::string_view text);
std::string json_string(std::string_view text);

}  // namespace gpuprof
