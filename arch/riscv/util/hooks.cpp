// SPDX-License-Identifier: MIT
#include "arch/riscv/util/hooks.h"

namespace perfplug::riscv {
namespace {

constexpr unsigned sampled_pc = 0;        // enum perf_event_riscv_regs
constexpr unsigned sigcontext_regs = 304; // uc.uc_mcontext.sc_regs in struct rt_sigframe

constexpr std::string_view perf_names[] = {"pc", "ra", "sp",  "gp",  "tp", "t0", "t1", "t2",
                                           "s0", "s1", "a0",  "a1",  "a2", "a3", "a4", "a5",
                                           "a6", "a7", "s2",  "s3",  "s4", "s5", "s6", "s7",
                                           "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6"};

int sampled(unsigned number) {
    return number != x0 && number <= x31 ? int(number) : -1;
}

std::string register_name(unsigned number) {
    return number == ra   ? "ra"
           : number == sp ? "sp"
           : number == s0 ? "s0"
                          : fmt::format("x{}", number);
}

} // namespace

constexpr Abi abi = {
    .name = "riscv64",
    .frame_pointer_flags = "-fno-omit-frame-pointer",
    .registers = {.stack_pointer = sp,
                  .frame_pointer = s0,
                  .return_address = ra,
                  .sampled_pc = sampled_pc,
                  .sampled = sampled,
                  .name = register_name,
                  .sampled_names = {.others = perf_names}},
    .frame_layout = {.saved_frame_pointer = -2,
                     .saved_return_address = -1,
                     .frame_end = 0,
                     .signal_registers = sigcontext_regs},
    .ifunc_relocation = 58, // R_RISCV_IRELATIVE, which musl's elf.h lacks
};

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.decode = decode,
                .follows_call = follows_call,
                .find_stubs = find_stubs,
                .disassemble = disassemble},
    .repair = {.frame_rule = frame_rule,
               .repair_user_chain = repair_user_chain,
               .describe = describe},
};

} // namespace perfplug::riscv
