// SPDX-License-Identifier: MIT
#include "plugins/script/payload-text.h"

#include <elf.h>
#include <linux/perf_event.h>

namespace perfplug {
namespace {

using NameTable = std::span<const std::string_view>;

// perf numbers a machine's registers as asm/perf_regs.h does: perhaps a numbered run, then others.
struct RegisterNames {
    uint16_t machine, sibling;
    std::string_view prefix;
    unsigned numbered;
    NameTable others;
};

constexpr std::string_view x86_names[] = {"AX", "BX",    "CX",  "DX",  "SI",  "DI",  "BP",  "SP",
                                          "IP", "FLAGS", "CS",  "SS",  "DS",  "ES",  "FS",  "GS",
                                          "R8", "R9",    "R10", "R11", "R12", "R13", "R14", "R15"};
constexpr std::string_view arm64_names[] = {"lr", "sp", "pc", "", "", "", "", "",  "",
                                            "",   "",   "",   "", "", "", "", "vg"};
constexpr std::string_view arm_names[] = {"fp", "ip", "sp", "lr", "pc"};
constexpr std::string_view powerpc_names[] = {
    "nip",   "msr",   "orig_r3", "ctr",   "link",  "xer",   "ccr",   "softe", "trap",
    "dar",   "dsisr", "sier",    "mmcra", "mmcr0", "mmcr1", "mmcr2", "mmcr3", "sier2",
    "sier3", "pmc1",  "pmc2",    "pmc3",  "pmc4",  "pmc5",  "pmc6",  "sdar",  "siar"};
constexpr std::string_view riscv_names[] = {"pc", "ra", "sp",  "gp",  "tp", "t0", "t1", "t2",
                                            "s0", "s1", "a0",  "a1",  "a2", "a3", "a4", "a5",
                                            "a6", "a7", "s2",  "s3",  "s4", "s5", "s6", "s7",
                                            "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};
constexpr std::string_view s390_names[] = {"FP0",  "FP1",  "FP2",  "FP3",  "FP4",  "FP5",
                                           "FP6",  "FP7",  "FP8",  "FP9",  "FP10", "FP11",
                                           "FP12", "FP13", "FP14", "FP15", "MASK", "PC"};

constexpr RegisterNames register_names[] = {
    {EM_X86_64, EM_386, "", 0, x86_names},    {EM_AARCH64, EM_AARCH64, "x", 30, arm64_names},
    {EM_ARM, EM_ARM, "r", 11, arm_names},     {EM_PPC64, EM_PPC, "r", 32, powerpc_names},
    {EM_RISCV, EM_RISCV, "", 0, riscv_names}, {EM_S390, EM_S390, "R", 16, s390_names},
};

std::string_view name_at(NameTable names, size_t index) {
    return index < names.size() ? names[index] : "";
}

void add_register_name(TextBuffer& out, uint32_t machine, unsigned number) {
    constexpr size_t width = 5;
    for (const RegisterNames& names : register_names) {
        if (names.machine != machine && names.sibling != machine) continue;
        if (number < names.numbered)
            return out.add_padded(std::string(names.prefix) + std::to_string(number), width);
        if (const auto name = name_at(names.others, number - names.numbered); !name.empty())
            return out.add_padded(name, width);
    }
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
