// SPDX-License-Identifier: MIT
#include "arch/x86/util/abi.h"

#include "arch/x86/util/registers.h"
#include "arch/x86/util/relocations.h"

namespace perfplug::x86 {
namespace {

struct Register {
    std::string_view name;
    int sampled; // enum perf_event_x86_regs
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

int sampled(unsigned number) {
    return number < std::size(registers) ? registers[number].sampled : -1;
}

std::string register_name(unsigned number) {
    return number < std::size(registers) ? std::string(registers[number].name)
                                         : fmt::format("reg{}", number);
}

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
                  .sampled = sampled,
                  .name = register_name,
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

} // namespace perfplug::x86
