#include "core/names.hpp"

#include <cstdio>

namespace gpuprof {
namespace {

// The length of the well-formed UTF-8 sequence that `text` starts with, or 0.
std::size_t sequence_length(std::string_view text) {
    auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
    unsigned lead = byte(0);
    if (lead < 0x80) return 1;
    std::size_t length = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
    if (length == 0 || text.size() < length) return 0;
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (byte(1) < low || byte(1) > high) return 0;
    for (std::size_t i = 2; i < length; ++i)
        if ((byte(i) & 0xC0) != 0x80) return 0;
    return length;
}

}  // namespace

Name Names::intern(std::string_view text) {
    std::lock_guard lock(mutex_);
    if (auto found = numbers_.find(text); found != numbers_.end()) return found->second;
    Name name = first_ + texts_.size();
    numbers_.emplace(texts_.emplace_back(text), name);
    return name;
}

std::string Names::text(Name name) const {
    std::lock_guard lock(mutex_);
    bool known = name >= first_ && name - first_ < Int(texts_.size());
    return known ? valid_utf8(texts_[name - first_]) : "<unknown>";
}

void Names::clear() {
    std::lock_guard lock(mutex_);
    first_ += texts_.size();
    numbers_ = {};
    texts_ = {};
}

std::string valid_utf8(std::string_view text) {
    std::string out;
    while (!text.empty()) {
        std::size_t length = sequence_length(text);
        out += length ? text.substr(0, length) : "\xEF\xBF\xBD";
        text.remove_prefix(length ? length : 1);
    }
    return out;
}

std::string json_string(std::string_view text) {
    std::string out = "\"";
    for (unsigned char c : valid_utf8(text)) {
        if (c < 0x20 || c == '"' || c == '\\') {
            char escaped[8];
            std::snprintf(escaped, sizeof escaped, "\\u%04x", c);
            out += escaped;
        } else {
            out += c;
        }
    }
    return out + '"';
}

}  // namespace gpuprof
