// SPDX-License-Identifier: MIT
#include "common/runtimes/hotspot/vm-structs.h"

namespace perfplug::jvm {
namespace {

[[noreturn]] void fail_without(std::string_view name) {
    fail("this JVM doesn't describe its {}", name);
}

} // namespace

uint64_t Field::in(Bytes object) const {
    Cursor cursor(object, std::endian::native, offset);
    return size == 1 ? cursor.u8() : size == 2 ? cursor.u16() : cursor.word(size);
}

// The names are constants, so the file has them too, and that saves thousands of system calls.
std::string_view VmStructs::text_at(uint64_t address) const {
    if (!address) return {};
    const Bytes bytes = library_.elf.bytes_at(address - library_.bias);
    verify(!bytes.empty(), "the JVM's tables point into its file");
    return Cursor(bytes, std::endian::native).terminated_text();
}

Field VmStructs::column(std::string_view entry, std::string_view name, uint64_t size) const {
    return {library_.memory.word(symbol(fmt::format("gHotSpotVM{}Entry{}Offset", entry, name))),
            size};
}

// A row without a name ends the table.
template <class Visit>
void VmStructs::for_each_row(std::string_view table, std::string_view entry, Field name,
                             Visit visit) {
    constexpr uint64_t most_rows = 4096, longest_row = 256;
    const ProcessMemory& memory = library_.memory;
    const uint64_t stride = memory.word(symbol(fmt::format("gHotSpotVM{}EntryArrayStride", entry)));
    verify(stride > 0 && stride <= longest_row, "the JVM's tables have been filled in");
    std::vector<uint8_t> rows(most_rows * stride);
    rows.resize(memory.read_some(memory.word(symbol(fmt::format("gHotSpotVM{}", table))), rows));
    for (Cursor cursor(rows, std::endian::native);;) {
        const Bytes row = cursor.take(stride);
        if (!name.in(row)) return;
        visit(text_at(name.in(row)), row);
    }
}

VmStructs::VmStructs(const LoadedRuntime& library) : library_(library) {
    library.memory.word(library.bias); // fails far sooner than the rest would
    for (const uint32_t type : {SHT_DYNSYM, SHT_SYMTAB})
        for (const ElfSymbol& symbol : library.elf.symbols_in(type))
            if (symbol.type == STT_OBJECT && (symbol.name.starts_with("gHotSpotVM") ||
                                              symbol.name.starts_with("_ZN12StubCodeDesc")))
                symbols_[std::string(symbol.name)] = symbol.value + library.bias;

    const Field size = column("Type", "Size");
    for_each_row(
        "Types", "Type", column("Type", "TypeName"),
        [&](std::string_view type, Bytes row) { sizes_[std::string(type)] = size.in(row); });

    const Field value = column("IntConstant", "Value", 4);
    for_each_row(
        "IntConstants", "IntConstant", column("IntConstant", "Name"),
        [&](std::string_view name, Bytes row) { constants_[std::string(name)] = value.in(row); });

    const Field member = column("Struct", "FieldName"), type = column("Struct", "TypeString"),
                is_static = column("Struct", "IsStatic", 4), offset = column("Struct", "Offset"),
                address = column("Struct", "Address");
    for_each_row(
        "Structs", "Struct", column("Struct", "TypeName"), [&](std::string_view owner, Bytes row) {
            const auto known = sizes_.find(std::string(text_at(type.in(row)))); // pointers aren't
            fields_[fmt::format("{}::{}", owner, text_at(member.in(row)))] = {
                (is_static.in(row) ? address : offset).in(row),
                known == sizes_.end() ? sizeof(uint64_t) : known->second};
        });
}

Field VmStructs::find(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names)
        if (const auto found = fields_.find(std::string(name)); found != fields_.end())
            return found->second;
    return {};
}

Field VmStructs::field(std::initializer_list<std::string_view> names) const {
    const Field found = find(names);
    if (!found) fail_without(*names.begin());
    return found;
}

uint64_t VmStructs::size_of(std::string_view type) const {
    const auto found = sizes_.find(std::string(type));
    if (found == sizes_.end()) fail_without(type);
    return found->second;
}

uint64_t VmStructs::constant(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names)
        if (const auto found = constants_.find(std::string(name)); found != constants_.end())
            return found->second;
    fail_without(*names.begin());
}

uint64_t VmStructs::symbol(std::string_view name) const {
    const auto found = symbols_.find(std::string(name));
    return found == symbols_.end() ? 0 : found->second;
}

} // namespace perfplug::jvm
