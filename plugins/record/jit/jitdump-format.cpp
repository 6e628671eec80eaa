// SPDX-License-Identifier: MIT
#include "common/base/hash-map.h"
#include "common/symbols/jitdump.h"
#include "plugins/record/jit/code-list.h"
#include "plugins/record/jit/sample-clock.h"

namespace perfplug::record {
namespace {

class JitdumpFormat final : public ListFormat {
public:
    void scan(const GrowingFile& file, uint64_t& position, GrowingFile::Growth growth, bool,
              const Visit& visit) override {
        using jitdump::Record;
        if (position == 0) {
            if (growth.size < jitdump::Header::least_size) return;
            header_ = jitdump::decode_header(bytes_of(file.read(0, jitdump::Header::least_size)));
            position = header_.size;
        }
        constexpr uint64_t window_size = 64 << 10;
        const uint64_t now = monotonic_now();
        std::string window;
        for (uint64_t window_start = position; position + Record::least_size <= growth.size;) {
            if (position + Record::most_read > window_start + window.size())
                window = file.read(window_start = position,
                                   std::min(growth.size - position, window_size));
            const Bytes start = bytes_of(window).subspan(position - window_start);
            if (jitdump::size_of_record(start) > growth.size - position) return;
            const Record record = jitdump::decode_record(start);
            const bool has_time = !header_.has_own_clock && record.time <= now;
            take(record, {position, std::min<uint64_t>(record.size, ListedCode::largest_part)},
                 has_time ? record.time : growth.after, visit);
            position += record.size;
        }
    }

    LiveFunction function_at(const GrowingFile& file, const ListedCode& code,
                             uint64_t offset) const override {
        LiveFunction function;
        try {
            function.name = jitdump::decode_load(bytes_of(read(file, code.entry))).name;
            if (code.lines.size) add_line(read(file, code.lines), offset, function);
        } catch (const OutOfBounds&) {
            // It has what came before the damage.
        }
        return function;
    }

    std::string instructions(const GrowingFile& file, const ListedCode& code) const override try {
        return std::string(text_of(jitdump::decode_load(bytes_of(read(file, code.entry))).code));
    } catch (const OutOfBounds&) {
        return "";
    }

private:
    // V8 and LLVM add the size of the ELF header that `perf inject` once put before the code.
    static constexpr uint64_t elf_header_size = 0x40;
    static constexpr size_t most_movable = 200'000;

    static std::string read(const GrowingFile& file, ListedCode::Part part) {
        return file.read(part.position, part.size);
    }

    void add_line(const std::string& record, uint64_t offset, LiveFunction& function) const {
        const std::vector<jitdump::Line> lines = jitdump::decode_lines(bytes_of(record));
        const uint64_t wanted = offset + (are_lines_shifted_ ? elf_header_size : 0);
        const jitdump::Line* best = nullptr;
        for (const jitdump::Line& line : lines)
            if (line.offset <= wanted && (!best || line.offset >= best->offset)) best = &line;
        if (!best || !best->number) return;
        function.file = best->file;
        function.line = best->number;
    }

    // A function's lines come before it.
    void take(const jitdump::Record& record, ListedCode::Part part, uint64_t since,
              const Visit& visit) {
        using Kind = jitdump::Record::Kind;
        if (record.kind == Kind::lines) {
            if (lines_.size() == most_movable) lines_.clear();
            lines_[record.start] = part;
            are_lines_shifted_ &= record.first_line_offset >= elf_header_size;
        } else if (record.kind == Kind::load) {
            const auto lines = lines_.extract(record.start);
            if (loads_.size() == most_movable) loads_.clear();
            const Loaded& loaded =
                loads_[record.index] = {part, lines ? lines.mapped() : ListedCode::Part()};
            visit({record.start, record.code_size, since, loaded.entry, loaded.lines});
        } else if (record.kind == Kind::move) {
            const Loaded loaded = loads_.contains(record.index) ? loads_[record.index] : Loaded();
            visit({record.start, record.code_size, since, loaded.entry, loaded.lines});
        }
    }

    struct Loaded {
        ListedCode::Part entry{}, lines{};
    };

    jitdump::Header header_;
    bool are_lines_shifted_ = true;             // until one is in the first bytes of its function
    HashMap<uint64_t, ListedCode::Part> lines_; // by the start of code that is yet to be loaded
    HashMap<uint64_t, Loaded> loads_;           // by their index
};

} // namespace

std::unique_ptr<ListFormat> jitdump_format() {
    return std::make_unique<JitdumpFormat>();
}

} // namespace perfplug::record
