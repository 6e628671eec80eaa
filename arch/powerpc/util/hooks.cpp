// SPDX-License-Identifier: MIT
#include "arch/powerpc/util/hooks.h"

#include "arch/powerpc/util/registers.h"
#include "arch/powerpc/util/relocations.h"

namespace perfplug::powerpc {
namespace {

constexpr unsigned sampled_nip = 32, sampled_link = 36; // enum perf_event_powerpc_regs
constexpr unsigned gp_regs = 128 + 232; // a dummy frame, then uc.uc_mcontext.gp_regs

int sampled(unsigned number) {
    return number <= r31 ? int(number) : number == lr ? int{sampled_link} : -1;
}

std::string register_name(unsigned number) {
    return number == lr ? "lr" : fmt::format("r{}", number);
}

} // namespace

constexpr Arch hooks = {
    .name = "powerpc",
    .frame_pointer_flags = "",
    .registers = {.stack_pointer = r1,
                  .frame_pointer = r1,
                  .return_address = lr,
                  .sampled_pc = sampled_nip,
                  .sampled = sampled,
                  .name = register_name},
    .frame_layout = {.saved_return_address = 2, .is_back_chain = true, .signal_registers = gp_regs},
    .ifunc_relocation = R_PPC64_IRELATIVE, // R_PPC_IRELATIVE is the same number
    .local_entry_offset = 8,               // past the two instructions that set r2 up
    .decode = decode,
    .follows_call = follows_call,
    .find_stubs = find_stubs,
    .frame_rule = frame_rule,
    .repair_user_part = repair_user_part,
    .repair_kernel_part = repair_kernel_part,
    .describe = describe,
    .relocations = relocations,
};

} // namespace perfplug::powerpc
