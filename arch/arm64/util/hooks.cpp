// SPDX-License-Identifier: MIT
#include "arch/arm64/util/hooks.h"

#include "arch/arm/util/abi.h"
#include "common/repair/frame-records.h"

namespace perfplug::arm64 {
namespace {

// A branch counts instructions, in `count` bits from bit `lowest` up.
constexpr RelocationKind branch_relocation(uint32_t type, uint8_t lowest, unsigned count) {
    return {.type = type,
            .size = 4,
            .is_relative = true,
            .shift = 2,
            .mask = ((uint64_t{1} << count) - 1) << lowest,
            .is_little_endian = true};
}

constexpr RelocationKind relocations[] = {
    branch_relocation(R_AARCH64_CALL26, 0, 26),
    branch_relocation(R_AARCH64_JUMP26, 0, 26),
    branch_relocation(R_AARCH64_CONDBR19, 5, 19),
    branch_relocation(R_AARCH64_TSTBR14, 5, 14),
    {R_AARCH64_ABS64, 8},
    {R_AARCH64_ABS32, 4},
    {R_AARCH64_PREL64, 8, true},
    {R_AARCH64_PREL32, 4, true},
};

constexpr unsigned sampled_pc = 32;
// Pointer authentication signs with the bits above these.
constexpr unsigned address_widths[] = {52, 48, 47, 42, 39, 36}, usual_width = 48;
constexpr unsigned sigcontext_regs = 312; // uc.uc_mcontext.regs in struct rt_sigframe
// mov x8, #__NR_rt_sigreturn; svc #0
constexpr std::string_view trampolines[] = {{"\x68\x11\x80\xd2\x01\0\0\xd4", 8}};
// mov x8 or w8, #__NR_clone, and likewise #__NR_clone3; then two ways to clear x1.
constexpr std::string_view loads_clone[] = {"\x88\x1b\x80\xd2", "\x88\x1b\x80\x52"};
constexpr std::string_view loads_clone3[] = {"\x68\x36\x80\xd2", "\x68\x36\x80\x52"};
constexpr std::string_view clears_stack[] = {{"\x01\0\x80\xd2", 4}, "\xe1\x03\x1f\xaa"};
constexpr uint8_t preserved[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28};

constexpr std::string_view perf_names[] = {"lr", "sp", "pc", "", "", "", "", "",  "",
                                           "",   "",   "",   "", "", "", "", "vg"};

int sampled(unsigned number) {
    return number <= sp ? int(number) : -1;
}

std::string register_name(unsigned number) {
    return number == sp ? "sp" : fmt::format("x{}", number);
}

} // namespace

constexpr Abi abi = {
    .name = "arm64",
    .frame_pointer_flags = "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer",
    .registers = {.stack_pointer = sp,
                  .frame_pointer = x29,
                  .return_address = x30,
                  .preserved = preserved,
                  .sampled_pc = sampled_pc,
                  .sampled = sampled,
                  .name = register_name,
                  .sampled_names = {"x", 30, perf_names},
                  .perf_adds_link = true},
    .frame_layout = {.saved_frame_pointer = 0,
                     .saved_return_address = 1,
                     .signal_registers = sigcontext_regs,
                     .signal_trampolines = trampolines,
                     .clone = {{"\x01\0\0\xd4", 4}, loads_clone, loads_clone3, clears_stack, 0}},
    .code_address_mask = (uint64_t{1} << usual_width) - 1,
    .address_widths = address_widths,
    .ifunc_relocation = 1032, // R_AARCH64_IRELATIVE, which musl's elf.h lacks
    .relocations = relocations,
};

constexpr Arch arm_processes = {.abi = arm::under_arm64};

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.decode = decode,
                .follows_call = follows_call,
                .stack_effects = stack_effects,
                .find_stubs = find_stubs,
                .after_clone_tests = after_tests,
                .disassemble = disassemble},
    .repair = {.frame_rule = frame_rule,
               .repair_user_chain = repair_user_chain,
               .repair_kernel_chain = repair_leaf_record,
               .describe = describe},
    .check_frames = check_frames,
    .sibling = &arm_processes,
};

} // namespace perfplug::arm64
