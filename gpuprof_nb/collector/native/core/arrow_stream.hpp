// Writes rows as an Arrow IPC stream. A stream has no footer, so a cut file opens up to its last whole
// batch. nanoarrow would serve, but its wheels carry neither its C sources nor its headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/names.hpp"

namespace gpuprof {

// In memory every field is 8 bytes. A Text field holds a Name, and is stored dictionary-encoded.
enum class ColumnType { Int32, UInt32, Int64, Float64, Text };

struct Column {
    const char* name;
    ColumnType type;
    std::size_t offset;
};

// Throws Error, naming the file and the cause.
void write_all(int fd, const std::string& bytes, const std::string& path);

class ArrowStream {
   public:
    ArrowStream(std::string path, std::vector<Column> columns, int format_version);
    ~ArrowStream();
    ArrowStream(const ArrowStream&) = delete;

    void write(const void* rows, std::size_t count, std::size_t row_size, const Names& names);

   private:
    struct Dictionary {
        std::unordered_map<Name, std::int32_t> indices;
        bool sent = false;
    };

    std::string path_;
    std::vector<Column> columns_;
    std::vector<Dictionary> dictionaries_;
    int fd_;
};

}  // namespace gpuprof
