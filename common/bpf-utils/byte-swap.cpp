// SPDX-License-Identifier: MIT
#include "common/bpf-utils/byte-swap.h"

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>

namespace perfplug::bpf {
namespace {

// The width of each member of bpf_prog_info as of Linux 6.1; '-' is four bytes that stay in order.
// Later members, which we never read, are cleared.
constexpr std::string_view info_widths =
    "44--4488" // type, id, tag, lengths and pointers of the instructions
    "8448----" // load_time, created_by_uid, maps, name
    "4-88"     // ifindex, gpl_compatible, the network namespace
    "4488"     // JITed symbols and function lengths
    "4484488"  // btf_id, func info, line info
    "44448"    // JITed line info, record sizes, tags
    "8884444"; // statistics, verified_insns, what it is attached to

constexpr size_t gpl_compatible_at = offsetof(bpf_prog_info, ifindex) + sizeof(uint32_t);

void swap_instruction(std::span<uint8_t> instruction) {
    // u8 opcode, two 4-bit registers, s16 offset, s32 immediate
    instruction[1] = std::rotl(instruction[1], 4);
    std::ranges::reverse(instruction.subspan(offsetof(bpf_insn, off), sizeof(int16_t)));
    std::ranges::reverse(instruction.subspan(offsetof(bpf_insn, imm), sizeof(int32_t)));
}

} // namespace

void swap_info(bpf_prog_info& info) {
    const std::span bytes(reinterpret_cast<uint8_t*>(&info), sizeof info);
    size_t at = 0;
    for (const char member : info_widths) {
        const size_t width = member == '8' ? 8 : 4;
        if (at + width > bytes.size()) break;
        if (member != '-') std::ranges::reverse(bytes.subspan(at, width));
        at += width;
    }
    std::ranges::fill(bytes.subspan(at), 0);
    // A bit-field starts at the other end of its byte.
    const bool is_gpl = std::exchange(bytes[gpl_compatible_at], 0) != 0;
    info.gpl_compatible = is_gpl;
}

void swap_units(std::span<uint8_t> array, Unit unit) {
    const size_t width = unit == Unit::instruction ? sizeof(bpf_insn) : static_cast<size_t>(unit);
    for (; array.size() >= width; array = array.subspan(width)) {
        if (unit == Unit::instruction)
            swap_instruction(array);
        else
            std::ranges::reverse(array.first(width));
    }
}

} // namespace perfplug::bpf
