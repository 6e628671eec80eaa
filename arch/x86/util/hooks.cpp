// SPDX-License-Identifier: MIT
#include "arch/x86/util/hooks.h"

#include "arch/i386/util/hooks.h"
#include "arch/x86/util/mode.h"
#include "arch/x86/util/registers.h"
#include "common/repair/frame-records.h"

namespace perfplug::x86 {
namespace {

// An object has no GOT, so there a symbol's own address stands for its slot.
constexpr RelocationKind relocations[] = {
    {R_X86_64_PC32, 4, true},
    {R_X86_64_PLT32, 4, true},
    {R_X86_64_32S, 4},
    {R_X86_64_64, 8},
    {R_X86_64_32, 4},
    {R_X86_64_PC64, 8, true},
    {R_X86_64_GOTPCREL, 4, true},
    {R_X86_64_GOTPCRELX, 4, true},
    {R_X86_64_REX_GOTPCRELX, 4, true},
};

// In DWARF's order.
constexpr Register registers[] = {{"rax", 0},  {"rdx", 3},  {"rcx", 2},  {"rbx", 1},  {"rsi", 4},
                                  {"rdi", 5},  {"rbp", 6},  {"rsp", 7},  {"r8", 16},  {"r9", 17},
                                  {"r10", 18}, {"r11", 19}, {"r12", 20}, {"r13", 21}, {"r14", 22},
                                  {"r15", 23}, {"rip", 8}};

constexpr unsigned ucontext_gregs = 40; // uc_mcontext in struct ucontext
// r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp and rip.
constexpr int sigcontext_order[] = {16, 17, 18, 19, 20, 21, 22, 23, 5, 4, 6, 1, 3, 0, 2, 7, 8};
// mov $__NR_rt_sigreturn to %rax or %eax; syscall
constexpr std::string_view trampolines[] = {{"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9},
                                            {"\xb8\x0f\0\0\0\x0f\x05", 7}};
// mov $__NR_clone to %eax, %rax or %al, and likewise $__NR_clone3; then two ways to clear %esi.
constexpr std::string_view loads_clone[] = {
    {"\xb8\x38\0\0\0", 5}, {"\xc7\xc0\x38\0\0\0", 6}, "\x31\xc0\xb0\x38"};
constexpr std::string_view loads_clone3[] = {{"\xb8\xb3\x01\0\0", 5}, {"\xc7\xc0\xb3\x01\0\0", 6}};
constexpr std::string_view clears_stack[] = {"\x31\xf6", {"\xbe\0\0\0\0", 5}};
constexpr uint8_t preserved[] = {3, 12, 13, 14, 15};

} // namespace

constexpr Abi abi = {
    .name = "x86-64",
    .frame_pointer_flags = "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer",
    .registers = {.stack_pointer = rsp,
                  .frame_pointer = rbp,
                  .return_address = rip,
                  .preserved = preserved,
                  .has_link_register = false,
                  .sampled_pc = registers[rip].sampled,
                  .sampled = sampled<registers>,
                  .name = register_name<registers>,
                  .sampled_names = {.others = perf_names}},
    .frame_layout = {.saved_frame_pointer = 0,
                     .saved_return_address = 1,
                     .frame_end = 2,
                     .signal_registers = ucontext_gregs,
                     .signal_order = sigcontext_order,
                     .signal_trampolines = trampolines,
                     .clone = {"\x0f\x05", loads_clone, loads_clone3, clears_stack, 0}},
    .ifunc_relocation = R_X86_64_IRELATIVE,
    .relocations = relocations,
};

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.decode = decode<Mode::bits64>,
                .follows_call = follows_call,
                .stack_effects = stack_effects,
                .find_stubs = find_stubs,
                .scan_references = scan_references,
                .after_clone_tests = after_tests<Mode::bits64>,
                .disassemble = disassemble},
    .repair = {.frame_rule = frame_rule,
               .repair_user_chain = repair_user_chain,
               .repair_kernel_chain = repair_kernel_chain,
               .describe = describe_frame_records},
    .check_frames = check_frames,
    .sibling = &ia32::hooks,
};

} // namespace perfplug::x86
