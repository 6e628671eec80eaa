// SPDX-License-Identifier: MIT
#include "plugins/script/payload-text.h"

#include <linux/perf_event.h>

#include "common/machine/arch.h"

namespace perfplug {
namespace {

using NameTable = std::span<const std::string_view>;

std::string_view name_at(NameTable names, size_t index) {
    return index < names.size() ? names[index] : "";
}

void add_register_name(TextBuffer& out, uint32_t machine, unsigned number) {
    constexpr size_t width = 5;
    const SampledNames names = sampled_names_for(machine);
    if (number < names.numbered)
        return out.add_padded(std::string(names.prefix) + std::to_string(number), width);
    if (const auto name = name_at(names.others, number - names.numbered); !name.empty())
        return out.add_padded(name, width);
    out.add("unknown");
}

// Older kernel headers lack the later members.
struct BranchFlags {
    uint64_t mispredicted : 1, predicted : 1, in_transaction : 1, aborted : 1, cycles : 16,
        type : 4, speculation : 2, extended_type : 4, reserved : 34;
};

std::string_view branch_type(const BranchFlags& flags) {
    static constexpr std::string_view types[] = {
        "",       "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",  "SYSCALL",
        "SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX"};
    static constexpr std::string_view extended_types[] = {
        "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5"};
    return flags.type < std::size(types) ? types[flags.type]
                                         : name_at(extended_types, flags.extended_type);
}

} // namespace

void add_mode(TextBuffer& out, uint16_t misc) {
    constexpr size_t width = 6;
    // perf tests bits although the modes are numbers, so a guest's kernel reads G, its user Kg.
    constexpr std::string_view letters[] = {"", "K", "U", "KUH", "G", "KGg", "UG", "KUHGg"};
    const size_t start = out.size();
    out.add(letters[misc & PERF_RECORD_MISC_CPUMODE_MASK]);
    out.pad_to(start + width);
}

void add_registers(TextBuffer& out, const perfplug_sample& sample, uint32_t machine) {
    if (!sample.registers) return;
    out.add(" ABI:");
    out.add_decimal(sample.registers_abi);
    out.add(' ');
    const uint64_t* value = sample.registers;
    for (uint64_t left = sample.event->sample_regs_user; left; left &= left - 1) {
        add_register_name(out, machine, std::countr_zero(left));
        out.add(":0x");
        out.add_hex(*value++);
        out.add(' ');
    }
}

void add_branch_flags(TextBuffer& out, uint64_t word) {
    const auto flags = std::bit_cast<BranchFlags>(word);
    const char unpredicted = flags.mispredicted ? 'M' : '-';
    out.add('/', flags.predicted ? 'P' : unpredicted, '/', flags.in_transaction ? 'X' : '-', '/',
            flags.aborted ? 'A' : '-', '/');
    out.add_decimal(flags.cycles);
    out.add('/', branch_type(flags), ' ');
}

void add_bpf_output(TextBuffer& out, Bytes data) {
    constexpr size_t row_size = 8, title_width = 17, byte_width = sizeof " ff" - 1;
    out.add('\n');
    for (size_t at = 0; at < data.size(); at += row_size) {
        const Bytes row = data.subspan(at, std::min(row_size, data.size() - at));
        out.add_padded(at ? "" : "BPF output:", title_width);
        out.add(' ');
        out.add_hex(at, 4, '0');
        out.add(':');
        const size_t characters = out.size() + row_size * byte_width + 2;
        for (const uint8_t byte : row) {
            out.add(' ');
            out.add_hex(byte, 2, '0');
        }
        out.pad_to(characters);
        for (const char c : text_of(row)) out.add(is_plain_ascii(c) ? c : '.');
        out.pad_to(characters + row_size);
        out.add('\n');
    }
    const std::string_view padded = text_of(data), text = padded.substr(0, padded.find('\0'));
    if (text != padded && std::ranges::all_of(text, is_plain_ascii) &&
        padded.find_first_not_of('\0', text.size()) == padded.npos) {
        out.add_padded("BPF string:", title_width);
        out.add(" \"", text, "\"\n");
    }
}

} // namespace perfplug
