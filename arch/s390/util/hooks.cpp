// SPDX-License-Identifier: MIT
#include "arch/s390/util/hooks.h"

#include "common/repair/frame-records.h"

namespace perfplug::s390 {
namespace {

constexpr int sampled_mask = 32, sampled_pc = 33; // enum perf_event_s390_regs
constexpr unsigned save_area = 160; // at the bottom of each frame, for its callees' use

// Leaves keep integer registers in these. Samples have them too, but those from user mode hold
// what the kernel last saved, so they are never used. In DWARF's order, from its number 16 on.
constexpr int float_registers[] = {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15};

// A handler with SA_SIGINFO gets a struct rt_sigframe. One without it gets a struct sigcontext,
// which points to the registers that follow it.
constexpr unsigned ucontext_registers = save_area + 176;
constexpr OtherSignalFrame without_siginfo = {
    .registers = save_area + 16, .pointer_at = save_area + 8, .points_to = save_area + 16};
constexpr int sigregs_order[] = {sampled_mask, sampled_pc, 0,  1,  2,  3, 4, 5, 6, 7, 8, 9,
                                 10,           11,         12, 13, 14, 15};
// svc __NR_sigreturn or __NR_rt_sigreturn, and an invalid instruction
constexpr std::string_view trampolines[] = {{"\x0a\x77\0\0", 4}, {"\x0a\xad\0\0", 4}};

constexpr std::string_view perf_names[] = {"FP0",  "FP1",  "FP2",  "FP3",  "FP4",  "FP5",
                                           "FP6",  "FP7",  "FP8",  "FP9",  "FP10", "FP11",
                                           "FP12", "FP13", "FP14", "FP15", "MASK", "PC"};

int sampled(unsigned number) {
    return number <= r15 ? int(number) : -1;
}

std::string register_name(unsigned number) {
    const unsigned index = number - r15 - 1;
    return index < std::size(float_registers) ? fmt::format("f{}", float_registers[index])
                                              : fmt::format("r{}", number);
}

} // namespace

constexpr Abi abi = {
    .name = "s390x",
    .frame_pointer_flags = "-mbackchain",
    .registers = {.stack_pointer = r15,
                  .frame_pointer = r15,
                  .return_address = r14,
                  .cfa_bias = save_area,
                  .sampled_pc = sampled_pc,
                  .sampled = sampled,
                  .name = register_name,
                  .sampled_names = {"R", 16, perf_names}},
    .frame_layout = {.saved_return_address = 14,
                     .is_back_chain = true,
                     .signal_registers = ucontext_registers,
                     .other_signal_frame = without_siginfo,
                     .signal_order = sigregs_order,
                     .signal_trampolines = trampolines},
    .ifunc_relocation = 61, // R_390_IRELATIVE, which musl's elf.h lacks
};

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.decode = decode,
                .follows_call = follows_call,
                .find_stubs = find_stubs,
                .disassemble = disassemble},
    .repair = {.frame_rule = frame_rule,
               .repair_user_chain = repair_user_chain,
               .repair_kernel_chain = repair_leaf_record,
               .describe = describe},
};

} // namespace perfplug::s390
