// SPDX-License-Identifier: MIT
#include "common/runtimes/go-pclntab.h"

namespace perfplug {
namespace {

constexpr uint32_t magic_1_18 = 0xfffffff0, magic_1_20 = 0xfffffff1;
constexpr uint64_t go_word = sizeof(uint64_t);

// magic:32, 0:16, size of an instruction:8, size of a pointer:8
bool is_pclntab_header(Bytes bytes, std::endian order) {
    const auto magic = load<uint32_t>(bytes.data(), order);
    return (magic == magic_1_18 || magic == magic_1_20) && bytes[4] == 0 && bytes[5] == 0 &&
           bytes[7] == go_word;
}

// A file's pointers. In a PIE some linkers leave them to relocations alone.
class Pointers {
public:
    explicit Pointers(const ElfView& elf) : elf_(elf) {
        for (const Section& section : elf.sections())
            if (section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC))
                for (const Relocation& relocation : elf.relocations(section))
                    if (relocation.symbol == 0) relocations_.push_back(relocation);
        std::ranges::sort(relocations_, {}, &Relocation::offset);
    }

    uint64_t at(uint64_t address) const {
        const auto found = std::ranges::lower_bound(relocations_, address, {}, &Relocation::offset);
        return found != relocations_.end() && found->offset == address
                   ? found->addend
                   : elf_.word_at(address).value_or(0);
    }

    // The first word of a struct that starts with these two pointers, or 0.
    uint64_t find_pair(uint64_t first, uint64_t second) const {
        for (const Relocation& relocation : relocations_)
            if (uint64_t(relocation.addend) == first && at(relocation.offset + go_word) == second)
                return relocation.offset;
        for (const Section& section : elf_.sections()) {
            if (!(section.header.sh_flags & SHF_WRITE)) continue;
            const Bytes bytes = elf_.contents(section);
            for (size_t offset = 0; offset + go_word <= bytes.size(); offset += go_word)
                if (load<uint64_t>(&bytes[offset], elf_.order()) == first &&
                    at(section.header.sh_addr + offset + go_word) == second)
                    return section.header.sh_addr + offset;
        }
        return 0;
    }

private:
    const ElfView& elf_;
    std::vector<Relocation> relocations_;
};

uint32_t read_varint(Cursor& cursor) {
    uint32_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        const uint8_t byte = cursor.u8();
        value |= uint32_t(byte & 0x7f) << shift % 32;
        if (byte < 0x80) return value;
    }
}

} // namespace

// Go's _func. The first four are offsets of tables of values by pc.
struct Pclntab::Record {
    uint32_t stack_depths = 0, files = 0, lines = 0, inlined_calls = 0;
    uint32_t unit = 0;
    std::optional<uint32_t> inline_tree; // an offset in the function data
    uint8_t flags = 0;
};

// Linked with C as a PIE, the table has no section of its own.
std::optional<Pclntab> Pclntab::find(const ElfView& elf) try {
    for (const std::string_view suffix : {".gopclntab", ".data.rel.ro"})
        for (const Section& section : elf.sections()) {
            const Bytes bytes = section.name.ends_with(suffix) ? elf.contents(section) : Bytes();
            for (size_t offset = 0; offset + go_word <= bytes.size(); offset += go_word)
                if (is_pclntab_header(bytes.subspan(offset), elf.order()))
                    return Pclntab(elf, section.header.sh_addr + offset);
        }
    return std::nullopt;
} catch (const OutOfBounds&) {
    return std::nullopt;
}

Pclntab::Pclntab(const ElfView& elf, uint64_t address) : order_(elf.order()) {
    const Bytes all = elf.bytes_at(address);
    Cursor header(all, order_);
    is_before_1_20_ = header.u32() == magic_1_18;
    instruction_size_ = header.take(4)[2];
    const uint64_t count = header.u64();
    header.skip(2 * go_word); // the number of files, and the code's address before 1.26
    for (Bytes* table : {&names_, &units_, &files_, &values_, &records_})
        *table = cursor(all, header.u64()).rest();

    // The runtime's moduledata points to the table and to its names, and has the other addresses.
    constexpr uint64_t text_word = 22, data_word_1_18 = 38, data_word_1_20 = 40;
    const Pointers pointers(elf);
    const uint64_t module = pointers.find_pair(address, address + (names_.data() - all.data()));
    const uint64_t code =
        pointers.at(module ? module + text_word * go_word : address + 3 * go_word);
    if (!code) throw OutOfBounds();
    if (module)
        function_data_ = elf.bytes_at(
            pointers.at(module + (is_before_1_20_ ? data_word_1_18 : data_word_1_20) * go_word));

    // Pairs of (offset in the code, offset of a record), and then the end of the last function.
    Cursor pairs(records_, order_);
    for (uint32_t start = pairs.u32(); functions_.size() < count;) {
        const uint32_t name_offset = cursor(records_, uint64_t{pairs.u32()} + 4).u32();
        const std::string_view name = text_at(names_, name_offset);
        const uint32_t end = pairs.u32();
        if (end < start || code + end < code) throw OutOfBounds();
        functions_.push_back(
            {name, code + start, code + end, name.find(".(*") != std::string_view::npos});
        start = end;
    }
}

Cursor Pclntab::cursor(Bytes table, uint64_t offset) const {
    Cursor cursor(table, order_);
    cursor.skip(offset);
    return cursor;
}

std::string_view Pclntab::text_at(Bytes table, uint64_t offset) const {
    constexpr size_t longest = 16 << 10;
    const Bytes rest = cursor(table, offset).rest();
    const size_t end = text_of(rest).substr(0, longest).find('\0');
    return end == std::string_view::npos ? "" : text_of(rest.first(end));
}

Pclntab::Record Pclntab::record_of(const TabledFunction& function) const {
    constexpr uint32_t inline_tree_index = 2, inline_tree_data = 3, none = ~0U, field = 4;
    const uint64_t index = &function - functions_.data();
    Cursor fields = cursor(records_, cursor(records_, (2 * index + 1) * field).u32());
    fields.skip(uint64_t{4} * field); // entry, name, size of the arguments, deferreturn
    Record record;
    record.stack_depths = fields.u32();
    record.files = fields.u32();
    record.lines = fields.u32();
    const uint32_t table_count = fields.u32();
    record.unit = fields.u32();
    if (!is_before_1_20_) fields.skip(field); // its first line
    const Bytes small = fields.take(field);   // its id, its flags, 0, the count of its data
    record.flags = small[1];
    const Bytes tables = fields.take_array(table_count, field);
    if (table_count <= inline_tree_index || small[3] <= inline_tree_data) return record;
    record.inlined_calls = cursor(tables, uint64_t{inline_tree_index} * field).u32();
    fields.skip(uint64_t{inline_tree_data} * field);
    if (const uint32_t tree = fields.u32(); tree != none) record.inline_tree = tree;
    return record;
}

// A table is pairs of varints: a change of the value in zigzag form, and how long that holds.
int32_t Pclntab::value_at(uint32_t values, uint64_t distance) const {
    if (values == 0) return -1;
    Cursor pairs = cursor(values_, values);
    uint32_t value = ~0U;
    for (uint64_t end = 0; end <= distance;) {
        const uint32_t change = read_varint(pairs);
        if (change == 0 && end > 0) return -1;
        value += (change >> 1) ^ -(change & 1);
        const uint64_t length = uint64_t{read_varint(pairs)} * instruction_size_;
        if (length == 0) return -1;
        end += length;
    }
    return int32_t(value);
}

uint8_t Pclntab::flags(const TabledFunction& function) const try {
    return record_of(function).flags;
} catch (const OutOfBounds&) {
    return is_assembly;
}

int32_t Pclntab::stack_depth(const TabledFunction& function, uint64_t address) const try {
    return value_at(record_of(function).stack_depths, address - function.start);
} catch (const OutOfBounds&) {
    return -1;
}

TabledSource Pclntab::line_at(const Record& record, uint64_t distance) const {
    const int32_t file = value_at(record.files, distance), line = value_at(record.lines, distance);
    if (file < 0 || line < 0) return {"", ""};
    const uint32_t name = cursor(units_, (uint64_t{record.unit} + file) * sizeof(uint32_t)).u32();
    return {"", name == ~0U ? "" : text_at(files_, name), uint32_t(line)};
}

// Each inlined call names its function, and an instruction that has the line of the call.
std::vector<TabledSource> Pclntab::source(const TabledFunction& function, uint64_t address) const
    try {
    constexpr size_t deepest = 1000;
    const uint64_t call_size = is_before_1_20_ ? 20 : 16, name_field = is_before_1_20_ ? 12 : 4;
    const Record record = record_of(function);
    std::vector<TabledSource> sources;
    for (uint64_t distance = address - function.start; sources.size() < deepest;) {
        TabledSource& source = sources.emplace_back(line_at(record, distance));
        const int32_t index = value_at(record.inlined_calls, distance);
        if (index < 0 || !record.inline_tree) {
            source.function = function.name;
            return sources;
        }
        Cursor call = cursor(function_data_, *record.inline_tree + index * call_size + name_field);
        source.function = text_at(names_, call.u32());
        distance = call.u32();
    }
    return {};
} catch (const OutOfBounds&) {
    return {};
}

} // namespace perfplug
