// SPDX-License-Identifier: MIT
#include "common/runtimes/cpython/layout.h"

#include "common/runtimes/cpython/known-layouts.h"

namespace perfplug::python {
namespace {

constexpr unsigned first_to_describe_itself = 13;

uint64_t address_of_export(std::span<const ElfSymbol> exports, std::string_view name) {
    const auto found = std::ranges::find(exports, name, &ElfSymbol::name);
    return found != exports.end() && found->section != SHN_UNDEF ? found->value : 0;
}

// As PY_VERSION_HEX. Before 3.11, only the functions that a version brought tell which it is.
uint32_t version_of(const ElfView& elf, std::span<const ElfSymbol> exports) {
    if (const uint64_t version = address_of_export(exports, "Py_Version"))
        return elf.word_at(version).value_or(0);
    if (address_of_export(exports, "PyIter_Send")) return 0x030a00f0;
    if (address_of_export(exports, "PyFrame_GetBack")) return 0x030900f0;
    fail("this Python is older than 3.9");
}

// `places` has where each offset is in _Py_DebugOffsets. That starts with a cookie, the version and
// whether there is no GIL.
void read_debug_offsets(Bytes description, const Offsets& places, Layout& layout) {
    constexpr uint64_t largest_offset = 1 << 20, free_threaded = 16;
    const auto word_at = [&](uint64_t place) {
        return Cursor(description, std::endian::little, place).u64();
    };
    if (!text_of(description).starts_with("xdebugpy")) fail("this Python doesn't describe itself");
    layout.is_free_threaded = word_at(free_threaded) != 0;
    auto offsets = std::bit_cast<std::array<uint32_t, sizeof(Offsets) / sizeof(uint32_t)>>(places);
    for (uint32_t& offset : offsets) {
        const uint64_t value = offset ? word_at(offset) : 0;
        if (value > largest_offset) fail("this Python's description of itself makes no sense");
        offset = value;
    }
    static_cast<Offsets&>(layout) = std::bit_cast<Offsets>(offsets);
}

} // namespace

Layout layout_of(const ElfView& elf) {
    if (elf.word_size() != sizeof(uint64_t) || elf.order() != std::endian::little)
        fail("only a 64-bit, little-endian Python can be read");
    std::vector<ElfSymbol> exports = elf.symbols_in(SHT_DYNSYM);
    if (const Section* all = elf.section_of_type(SHT_SYMTAB);
        all && !address_of_export(exports, "_PyRuntime"))
        exports = elf.symbols(*all);

    // Layouts still change up to the first release candidate.
    constexpr unsigned candidate = 0xc;
    const uint32_t version = version_of(elf, exports);
    const unsigned major = version >> 24, minor = version >> 16 & 0xff, level = version >> 4 & 0xf;
    const auto* known =
        std::ranges::find(known_layouts, minor, &std::pair<unsigned, Offsets>::first);
    if (major != 3 || known == std::end(known_layouts) || level < candidate)
        fail("this perfplug doesn't know {}Python {}.{}", level < candidate ? "previews of " : "",
             major, minor);

    Layout layout{known->second, minor, false, elf.machine(),
                  address_of_export(exports, "_PyRuntime")};
    if (!layout.runtime) fail("this Python has no symbol _PyRuntime");
    if (layout.since(first_to_describe_itself))
        read_debug_offsets(elf.bytes_at(layout.runtime), known->second, layout);
    return layout;
}

} // namespace perfplug::python
