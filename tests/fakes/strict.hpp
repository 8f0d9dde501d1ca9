// What the fakes of both vendors share: aborting on a broken rule, and the switches that turn faults on.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#define FAKE_EXPORT extern "C" __attribute__((visibility("default")))
#define REQUIRE(condition, rule)                      \
    if (!(condition)) {                               \
        std::fprintf(stderr, "FAKE GPU: %s\n", rule); \
        std::abort();                                 \
    }

// A switch starts as FAKE_<name> in the environment, or as zero. The caller locks.
class Switches {
   public:
    long& operator[](const char* name) {
        if (auto known = values_.find(name); known != values_.end()) return known->second;
        const char* text = std::getenv((std::string("FAKE_") + name).c_str());
        return values_[name] = text ? std::atol(text) : 0;
    }

   private:
    std::map<std::string, long, std::less<>> values_;
};
