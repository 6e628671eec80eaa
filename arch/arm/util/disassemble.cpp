// SPDX-License-Identifier: MIT
// A function may hold ARM code, Thumb code and constants. Only its symbols tell them apart.
#include <map>

#include "arch/arm/util/abi.h"
#include "common/base/text.h"
#include "common/disassembly/capstone.h"

namespace perfplug::arm {
namespace {

enum class Content : char { arm = 'a', thumb = 't', data = 'd' }; // as in the symbols $a, $t and $d

// Where each stretch of the text starts. A stripped file still has an odd address for each Thumb
// function that it exports.
std::map<uint64_t, Content> stretches_of(const Text& text, std::span<const ElfSymbol> symbols) {
    std::map<uint64_t, Content> starts;
    for (const ElfSymbol& symbol : symbols) {
        const bool is_function = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
        const uint64_t address = is_function ? symbol.value & ~uint64_t{1} : symbol.value;
        if (address < text.address || address - text.address >= text.bytes.size()) continue;
        const std::string_view stem = symbol.name.substr(0, symbol.name.find('.'));
        if (stem == "$a" || stem == "$t" || stem == "$d")
            starts[address] = Content(stem[1]);
        else if (is_function)
            starts.try_emplace(address, symbol.value == address ? Content::arm : Content::thumb);
    }
    starts.try_emplace(text.address, Content::arm);
    return starts;
}

size_t thumb_size(uint32_t halfword) {
    return bit_field(halfword, 11, 5) >= 0b11101 ? 4 : 2;
}

// The last operand of b, bl, blx, cbz and cbnz, with or without a condition.
std::optional<uint64_t> target_in(std::string_view text) {
    constexpr std::string_view lead = " #0x";
    const size_t at = text.rfind(lead);
    const bool is_branch = at != text.npos && !text.starts_with("bkpt") &&
                           (text.starts_with("cb") || (text[0] == 'b' && at == text.find(' ')));
    return is_branch ? parse_number<uint64_t>(text.substr(at + lead.size()), 16) : std::nullopt;
}

Disassembly disassemble_stretch(const Text& text, Content content) {
    constexpr InstructionSet arm{.arch = CS_ARCH_ARM, .mode = cs_mode(CS_MODE_ARM | CS_MODE_V8)};
    constexpr InstructionSet thumb{.arch = CS_ARCH_ARM,
                                   .mode = cs_mode(CS_MODE_THUMB | CS_MODE_V8),
                                   .unit = 2,
                                   .size_of = thumb_size};
    if (content == Content::data) return data_words(text);
    return disassemble_as(content == Content::arm ? arm : thumb, text);
}

} // namespace

Disassembly disassemble(const Text& text, std::span<const ElfSymbol> symbols) {
    const std::map<uint64_t, Content> starts = stretches_of(text, symbols);
    Disassembly all;
    for (auto stretch = starts.begin(); stretch != starts.end();) {
        const auto [start, content] = *stretch++;
        Bytes bytes = text.bytes.subspan(start - text.address);
        if (stretch != starts.end()) bytes = bytes.first(stretch->first - start);
        // Since ARMv6, code is little-endian in big-endian files too.
        const std::endian order = content == Content::data ? text.order : std::endian::little;
        for (InstructionText& each : disassemble_stretch({bytes, start, order}, content)) {
            each.target = target_in(each.text);
            all.push_back(std::move(each));
        }
    }
    return all;
}

} // namespace perfplug::arm
