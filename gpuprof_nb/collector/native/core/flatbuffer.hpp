// As much of FlatBuffers as Arrow's IPC messages need. Parents come before their children, and every
// field takes an 8-byte slot, which wastes a few bytes a message and makes alignment trivial.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "scalars are written as they lie in memory");

namespace gpuprof {

class Flat {
   public:
    Flat() = default;  // a field that is left out
    Flat(std::int64_t scalar) : kind_(Kind::Scalar), scalar_(scalar) {}

    static Flat text(std::string text) { return Flat(Kind::Text, {}, std::move(text)); }
    static Flat table(std::vector<Flat> fields) { return Flat(Kind::Table, std::move(fields), {}); }
    static Flat list(std::vector<Flat> tables) { return Flat(Kind::List, std::move(tables), {}); }
    // A list of structs of two 64-bit integers each.
    static Flat pairs(const std::vector<std::int64_t>& values) {
        std::string bytes;
        for (auto value : values) append(bytes, value);
        return Flat(Kind::Pairs, {}, std::move(bytes));
    }

    std::string finish() const {
        std::string out(4, '\0');
        link(out, 0);
        pad(out, 8);
        return out;
    }

    template <class T>
    static void append(std::string& out, T value) {
        out.append(reinterpret_cast<const char*>(&value), sizeof value);
    }

    static void pad(std::string& out, std::size_t alignment, std::size_t remainder = 0) {
        while (out.size() % alignment != remainder) out.push_back('\0');
    }

   private:
    enum class Kind { Absent, Scalar, Text, Table, List, Pairs };

    Flat(Kind kind, std::vector<Flat> children, std::string bytes)
        : kind_(kind), children_(std::move(children)), bytes_(std::move(bytes)) {}

    void link(std::string& out, std::size_t slot) const {
        auto offset = static_cast<std::uint32_t>((kind_ == Kind::Table ? emit_table(out) : emit_vector(out)) - slot);
        std::memcpy(&out[slot], &offset, sizeof offset);
    }

    std::size_t emit_vector(std::string& out) const {
        pad(out, 8, 4);  // so that the items after the length are aligned
        std::size_t start = out.size();
        std::size_t length = kind_ == Kind::List ? children_.size() : bytes_.size() / (kind_ == Kind::Pairs ? 16 : 1);
        append<std::uint32_t>(out, length);
        out += bytes_;
        out.append(kind_ == Kind::Text ? 1 : 4 * children_.size(), '\0');
        for (std::size_t i = 0; i < children_.size(); ++i) children_[i].link(out, start + 4 + 4 * i);
        return start;
    }

    std::size_t emit_table(std::string& out) const {
        std::size_t count = children_.size();
        pad(out, 2);
        std::size_t vtable = out.size();
        append<std::uint16_t>(out, 4 + 2 * count);
        append<std::uint16_t>(out, 8 + 8 * count);
        for (std::size_t i = 0; i < count; ++i)
            append<std::uint16_t>(out, children_[i].kind_ == Kind::Absent ? 0 : 8 + 8 * i);
        pad(out, 8);
        std::size_t start = out.size();
        append<std::int64_t>(out, start - vtable);
        for (const Flat& field : children_) append(out, field.scalar_);
        for (std::size_t i = 0; i < count; ++i)
            if (children_[i].kind_ > Kind::Scalar) children_[i].link(out, start + 8 + 8 * i);
        return start;
    }

    Kind kind_ = Kind::Absent;
    std::int64_t scalar_ = 0;
    std::vector<Flat> children_;
    std::string bytes_;
};

}  // namespace gpuprof
