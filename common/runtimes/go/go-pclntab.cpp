// SPDX-License-Identifier: MIT
#include "common/runtimes/go/go-pclntab.h"

#include "common/elf/encoded-values.h"
#include "common/runtimes/go/go-module.h"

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

// "path/to/pkg.T.M" or "pkg.(*T).M". Closures are named alike, and are called by pointer too.
bool is_go_method(std::string_view name) {
    const size_t folder_end = name.substr(0, name.find('[')).rfind('/');
    return std::ranges::count(name.substr(folder_end + 1), '.') >= 2;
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
std::unique_ptr<FunctionTable> Pclntab::find(const ElfView& elf) {
    constexpr unsigned most_tries = 8; // a program may have another embedded in its data
    unsigned tries = 0;
    for (const bool is_its_own : {true, false})
        for (const Section& section : elf.sections()) {
            if (section.name.ends_with(".gopclntab") != is_its_own || section.is_code() ||
                !(section.header.sh_flags & SHF_ALLOC))
                continue;
            const Bytes bytes = elf.contents(section);
            for (size_t offset = 0; offset + go_word <= bytes.size(); offset += go_word) {
                if (!is_pclntab_header(bytes.subspan(offset), elf.order())) continue;
                try {
                    return std::make_unique<Pclntab>(elf, section.header.sh_addr + offset);
                } catch (const OutOfBounds&) {
                    if (++tries == most_tries) return nullptr;
                }
            }
        }
    return nullptr;
}

Pclntab::Pclntab(const ElfView& elf, uint64_t address)
    : order_(elf.order()), machine_(elf.machine()) {
    const Bytes all = elf.bytes_at(address);
    Cursor header(all, order_);
    is_before_1_20_ = header.u32() == magic_1_18;
    instruction_size_ = header.take(4)[2];
    const uint64_t count = header.u64();
    header.skip(go_word);                      // the number of files
    const uint64_t stated_code = header.u64(); // 0 from 1.26 on
    for (Bytes* table : {&names_, &units_, &files_, &values_, &records_})
        *table = cursor(all, header.u64()).rest();
    read_functions(count);

    // The module has the table's first and last address side by side.
    const uint64_t first = functions_.front().start, size = functions_.back().end - first;
    const auto bound_the_code = [&](uint64_t start, uint64_t end) {
        return end - start == size && std::ranges::any_of(elf.sections(), [&](const Section& text) {
                   return text.is_code() && text.contains(start);
               });
    };
    const std::vector<std::vector<uint64_t>> modules = find_go_modules(elf, address);
    uint64_t code = modules.empty() ? 0 : stated_code; // none points to an embedded program's table
    for (const std::vector<uint64_t>& words : modules)
        if (const auto bounds = std::ranges::adjacent_find(words, bound_the_code);
            bounds != words.end())
            code = *bounds - first;
    if (!code || code + first + size < code) throw OutOfBounds();
    for (TabledFunction& function : functions_) {
        function.start += code;
        function.end += code;
    }
    find_function_data(elf, modules);
}

// Pairs of (offset in the code, offset of a record), and then the end of the last function. Each
// record repeats its offset in the code.
void Pclntab::read_functions(uint64_t count) {
    Cursor pairs(records_, order_);
    for (uint32_t start = pairs.u32(); functions_.size() < count;) {
        Cursor record = cursor(records_, pairs.u32());
        const uint32_t end = pairs.u32();
        if (record.u32() != start || end < start) throw OutOfBounds();
        const std::string_view name = text_at(names_, record.u32());
        functions_.push_back({name, start, end, is_go_method(name)});
        start = end;
    }
    if (functions_.empty()) throw OutOfBounds();
}

// The trees of inlined calls count from the address at which those of a few functions make sense.
void Pclntab::find_function_data(const ElfView& elf,
                                 std::span<const std::vector<uint64_t>> modules) {
    constexpr size_t most_witnesses = 16;
    std::vector<std::pair<const TabledFunction*, Record>> witnesses;
    for (const TabledFunction& function : functions_) {
        if (witnesses.size() == most_witnesses) break;
        try {
            if (const Record record = record_of(function); record.inline_tree)
                witnesses.emplace_back(&function, record);
        } catch (const OutOfBounds&) {
            break;
        }
    }
    for (const std::vector<uint64_t>& words : modules)
        for (const uint64_t word : words) {
            function_data_ = elf.bytes_at(word);
            const size_t sound = std::ranges::count_if(witnesses, [&](const auto& witness) {
                return has_sound_tree(*witness.first, witness.second);
            });
            if (4 * sound > 3 * witnesses.size()) return;
        }
    function_data_ = {};
    lacks_inlined_calls_ = !witnesses.empty();
}

// A tree's first call is made by the function itself. Zeros would pass for a call too.
bool Pclntab::has_sound_tree(const TabledFunction& function, const Record& record) const try {
    const InlinedCall call = inlined_call(record, 0);
    return call.name && cursor(names_, call.name - 1).u8() == 0 &&
           !text_at(names_, call.name).empty() && call.distance < function.end - function.start &&
           value_at(record.inlined_calls, call.distance) < 0;
} catch (const OutOfBounds&) {
    return false;
}

Pclntab::InlinedCall Pclntab::inlined_call(const Record& record, uint32_t index) const {
    const uint64_t size = is_before_1_20_ ? 20 : 16, name_field = is_before_1_20_ ? 12 : 4;
    Cursor call =
        cursor(function_data_, record.inline_tree.value_or(0) + index * size + name_field);
    const uint32_t name = call.u32();
    return {name, call.u32()};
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
        const uint32_t change = read_uleb128(pairs);
        if (change == 0 && end > 0) return -1;
        value += (change >> 1) ^ -(change & 1);
        const uint64_t length = uint64_t{uint32_t(read_uleb128(pairs))} * instruction_size_;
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

std::vector<TabledSource> Pclntab::source_at(uint64_t address) const try {
    constexpr size_t deepest = 1000;
    const TabledFunction* function = function_at(address);
    if (!function) return {};
    const Record record = record_of(*function);
    std::vector<TabledSource> sources;
    for (uint64_t distance = address - function->start; sources.size() < deepest;) {
        TabledSource& source = sources.emplace_back(line_at(record, distance));
        const int32_t index = value_at(record.inlined_calls, distance);
        if (index < 0 || !record.inline_tree) {
            source.function = function->name;
            return sources;
        }
        const InlinedCall call = inlined_call(record, index);
        source.function = text_at(names_, call.name);
        distance = call.distance;
    }
    return {};
} catch (const OutOfBounds&) {
    return {};
}

} // namespace perfplug
