// SPDX-License-Identifier: MIT
#include "arch/powerpc/util/hooks.h"

namespace perfplug::powerpc {
namespace {

constexpr uint32_t r_ppc64_rel24_notoc = 116; // not in <elf.h>
constexpr uint32_t long_branch_bits = 0x03fffffc, short_branch_bits = 0xfffc;

constexpr RelocationKind relocations[] = {
    {.type = R_PPC64_REL24, .size = 4, .is_relative = true, .mask = long_branch_bits},
    {.type = r_ppc64_rel24_notoc, .size = 4, .is_relative = true, .mask = long_branch_bits},
    {.type = R_PPC64_REL14, .size = 4, .is_relative = true, .mask = short_branch_bits},
    {R_PPC64_ADDR64, 8},
    {R_PPC64_ADDR32, 4},
    {R_PPC64_REL64, 8, true},
    {R_PPC64_REL32, 4, true},
};

constexpr unsigned sampled_nip = 32, sampled_link = 36; // enum perf_event_powerpc_regs
constexpr unsigned gp_regs = 128 + 232; // a dummy frame, then uc.uc_mcontext.gp_regs

constexpr std::string_view perf_names[] = {
    "nip",   "msr",   "orig_r3", "ctr",   "link",  "xer",   "ccr",   "softe", "trap",
    "dar",   "dsisr", "sier",    "mmcra", "mmcr0", "mmcr1", "mmcr2", "mmcr3", "sier2",
    "sier3", "pmc1",  "pmc2",    "pmc3",  "pmc4",  "pmc5",  "pmc6",  "sdar",  "siar"};

int sampled(unsigned number) {
    return number <= r31 ? int(number) : number == lr ? int{sampled_link} : -1;
}

std::string register_name(unsigned number) {
    return number == lr ? "lr" : fmt::format("r{}", number);
}

// The TOC pointer, in r2.
uint64_t global_pointer(const ElfView& elf) {
    constexpr uint64_t toc_bias = 0x8000; // so that signed offsets reach all of a 64 KiB table
    const Section* got = elf.section(".got");
    return got ? got->header.sh_addr + toc_bias : 0;
}

} // namespace

constexpr Abi abi = {
    .name = "powerpc",
    .frame_pointer_flags = "",
    .registers = {.stack_pointer = r1,
                  .frame_pointer = r1,
                  .return_address = lr,
                  .sampled_pc = sampled_nip,
                  .sampled = sampled,
                  .name = register_name,
                  .sampled_names = {"r", 32, perf_names}},
    .frame_layout = {.saved_return_address = 2,
                     .is_back_chain = true,
                     .is_required = true,
                     .entries_before_records = 2,
                     .signal_registers = gp_regs},
    .ifunc_relocation = R_PPC64_IRELATIVE, // R_PPC_IRELATIVE is the same number
    .local_entry_offset = 8,               // past the two instructions that set r2 up
    .descriptor_section = ".opd",          // ELFv1
    .relocations = relocations,
};

constexpr Abi abi32 = [] {
    Abi narrow = abi;
    narrow.word_size = 4;
    narrow.frame_layout = {.saved_return_address = 1,
                           .is_back_chain = true,
                           .is_required = true,
                           .entries_before_records = 2};
    narrow.local_entry_offset = 0;
    narrow.descriptor_section = {};
    return narrow;
}();

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.global_pointer = global_pointer,
                .decode = decode,
                .follows_call = follows_call,
                .find_stubs = find_stubs,
                .disassemble = disassemble},
    .repair = {.frame_rule = frame_rule,
               .repair_user_chain = repair_user_chain,
               .repair_kernel_chain = repair_kernel_chain,
               .describe = describe},
    .check_frames = check_frames,
    .sibling = &hooks32,
};
constexpr Arch hooks32 = {
    .abi = abi32, .decoder = hooks.decoder, .repair = hooks.repair, .sibling = &hooks};

} // namespace perfplug::powerpc
