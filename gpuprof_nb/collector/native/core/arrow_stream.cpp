#include "core/arrow_stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/error.hpp"
#include "core/flatbuffer.hpp"

namespace gpuprof {
namespace {

// Numbers from Arrow's Message.fbs and Schema.fbs. Tables below list their fields in the order given there.
constexpr Int kMetadataV5 = 4, kSchema = 1, kDictionaryBatch = 2, kRecordBatch = 3;
constexpr Int kIntType = 2, kFloatType = 3, kUtf8Type = 5, kDoublePrecision = 2;

Error cannot_write(const std::string& path) {
    return Error("Cannot write " + path + ": " + std::generic_category().message(errno) + ".");
}

std::string message(Int type, Flat header, std::size_t body_size) {
    std::string metadata = Flat::table({kMetadataV5, type, std::move(header), Int(body_size)}).finish();
    std::string out;
    Flat::append<std::int32_t>(out, -1);
    Flat::append<std::int32_t>(out, metadata.size());
    return out + metadata;
}

Flat int_type(Int bits, bool is_signed) { return Flat::table({bits, Int{is_signed}}); }

Flat field(const Column& column, Int index) {
    auto with = [&](Int type_id, Flat type, Flat dictionary = {}) {
        return Flat::table({Flat::text(column.name), Int{1}, type_id, type, dictionary, Flat::list({})});
    };
    switch (column.type) {
        case ColumnType::Text: return with(kUtf8Type, Flat::table({}), Flat::table({index, int_type(32, true)}));
        case ColumnType::Float64: return with(kFloatType, Flat::table(std::vector<Flat>(1, kDoublePrecision)));
        default:
            return with(kIntType, int_type(column.type == ColumnType::Int64 ? 64 : 32, column.type != ColumnType::UInt32));
    }
}

// The body of a batch, and where each column's buffers lie in it.
struct Batch {
    std::string body;
    std::vector<Int> nodes, buffers;

    void add_buffer(const void* data, std::size_t size) {
        buffers.insert(buffers.end(), {Int(body.size()), Int(size)});
        if (size) body.append(static_cast<const char*>(data), size);
        Flat::pad(body, 8);
    }

    template <class Stored, class Convert>
    void add_column(const char* first, std::size_t count, std::size_t stride, bool nullable, Convert convert) {
        std::vector<Stored> values(count);
        std::vector<std::uint8_t> valid((count + 7) / 8);
        Int nulls = 0;
        for (std::size_t row = 0; row < count; ++row) {
            Int value;
            std::memcpy(&value, first + row * stride, sizeof value);
            if (nullable && value == kNull) {
                ++nulls;
            } else {
                values[row] = static_cast<Stored>(convert(value));
                valid[row / 8] |= 1 << row % 8;
            }
        }
        nodes.insert(nodes.end(), {Int(count), nulls});
        add_buffer(valid.data(), nulls ? valid.size() : 0);
        add_buffer(values.data(), count * sizeof(Stored));
    }

    Flat header(std::size_t rows) const { return Flat::table({Int(rows), Flat::pairs(nodes), Flat::pairs(buffers)}); }
};

std::string dictionary_message(Int id, const std::vector<Name>& added, bool is_delta, const Names& names) {
    std::string text;
    std::vector<std::int32_t> offsets{0};
    for (Name name : added) {
        text += names.text(name);
        offsets.push_back(text.size());
    }
    Batch batch;
    batch.nodes = {Int(added.size()), 0};
    batch.add_buffer(nullptr, 0);
    batch.add_buffer(offsets.data(), offsets.size() * sizeof offsets[0]);
    batch.add_buffer(text.data(), text.size());
    Flat header = Flat::table({id, batch.header(added.size()), Int{is_delta}});
    return message(kDictionaryBatch, header, batch.body.size()) + batch.body;
}

}  // namespace

void write_all(int fd, const std::string& bytes, const std::string& path) {
    if (fd < 0) throw cannot_write(path);
    for (std::size_t done = 0; done < bytes.size();) {
        ssize_t written = ::write(fd, bytes.data() + done, bytes.size() - done);
        if (written < 0 && errno != EINTR) throw cannot_write(path);
        if (written > 0) done += written;
    }
}

ArrowStream::ArrowStream(std::string path, std::vector<Column> columns, int format_version)
    : path_(std::move(path)), columns_(std::move(columns)), dictionaries_(columns_.size()) {
    std::vector<Flat> fields;
    for (const Column& column : columns_) fields.push_back(field(column, fields.size()));
    Flat version = Flat::table({Flat::text("gpuprof_format_version"), Flat::text(std::to_string(format_version))});
    std::string schema = message(kSchema, Flat::table({Int{0}, Flat::list(fields), Flat::list({version})}), 0);
    fd_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    try {
        write_all(fd_, schema, path_);
    } catch (const Error&) {
        if (fd_ >= 0) close(fd_);
        throw;
    }
}

ArrowStream::~ArrowStream() { close(fd_); }

void ArrowStream::write(const void* rows, std::size_t count, std::size_t row_size, const Names& names) {
    Batch batch;
    batch.body.reserve(count * row_size);
    std::string head;
    auto same = [](Int value) { return value; };
    for (std::size_t index = 0; index < columns_.size(); ++index) {
        const char* first = static_cast<const char*>(rows) + columns_[index].offset;
        ColumnType type = columns_[index].type;
        if (type == ColumnType::Text) {
            Dictionary& dictionary = dictionaries_[index];
            std::vector<Name> added;
            batch.add_column<std::int32_t>(first, count, row_size, true, [&](Name name) {
                auto [entry, is_new] = dictionary.indices.try_emplace(name, dictionary.indices.size());
                if (is_new) added.push_back(name);
                return entry->second;
            });
            if (!added.empty() || !dictionary.sent) head += dictionary_message(index, added, dictionary.sent, names);
            dictionary.sent = true;
        } else if (type == ColumnType::Int32 || type == ColumnType::UInt32) {
            batch.add_column<std::uint32_t>(first, count, row_size, true, same);
        } else {
            batch.add_column<Int>(first, count, row_size, type == ColumnType::Int64, same);
        }
    }
    write_all(fd_, head + message(kRecordBatch, batch.header(count), batch.body.size()), path_);
    write_all(fd_, batch.body, path_);
}

}  // namespace gpuprof
