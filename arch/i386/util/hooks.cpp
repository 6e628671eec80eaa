// SPDX-License-Identifier: MIT
#include "arch/i386/util/hooks.h"

#include "arch/x86/util/form-decoder.h"
#include "arch/x86/util/hooks.h"
#include "arch/x86/util/mode.h"
#include "arch/x86/util/registers.h"
#include "common/repair/frame-records.h"

namespace perfplug::ia32 {
namespace {

// In DWARF's order.
constexpr x86::Register registers[] = {{"eax", 0}, {"ecx", 2}, {"edx", 3}, {"ebx", 1}, {"esp", 7},
                                       {"ebp", 6}, {"esi", 4}, {"edi", 5}, {"eip", 8}};
constexpr unsigned esp = 4, ebp = 5, eip = 8;

// A handler without SA_SIGINFO gets the signal's number and a struct sigcontext. One with it gets
// the number, two pointers, the siginfo that the first points to, and a struct ucontext.
constexpr unsigned sigcontext = 4;
constexpr OtherSignalFrame with_siginfo = {.registers = 160, .pointer_at = 4, .points_to = 12};
// Four segments, edi, esi, ebp, esp, ebx, edx, ecx, eax, the trap, its error code and eip.
constexpr int sigcontext_order[] = {15, 14, 13, 12, 5, 4, 6, 7, 1, 3, 2, 0, -1, -1, 8};
// pop %eax; mov $__NR_sigreturn, %eax; int $0x80. Or __NR_rt_sigreturn, without the pop.
constexpr std::string_view trampolines[] = {{"\x58\xb8\x77\0\0\0\xcd\x80", 8},
                                            {"\xb8\xad\0\0\0\xcd\x80", 7}};
// mov $__NR_clone to %eax or %al, and $__NR_clone3; then two ways to clear %ecx.
constexpr std::string_view loads_clone[] = {{"\xb8\x78\0\0\0", 5}, "\xb0\x78"};
constexpr std::string_view loads_clone3[] = {{"\xb8\xb3\x01\0\0", 5}};
constexpr std::string_view clears_stack[] = {"\x31\xc9", {"\xb9\0\0\0\0", 5}};
constexpr uint8_t preserved[] = {3, 6, 7};

// __kernel_vsyscall pushes ecx, edx and ebp, and then may use ebp.
constexpr FrameShape after_pushes(int32_t count) {
    using Where = FrameShape::Location;
    const int32_t top = -4 * count;
    return {.state = FrameState::frameless,
            .stack_pointer = top,
            .return_address = {Where::Kind::on_stack, 0},
            .callers_frame_pointer = count == 3 ? Where{Where::Kind::on_stack, top}
                                                : Where{Where::Kind::in_register, ebp}};
}
constexpr FrameShape gate_shapes[] = {after_pushes(3), after_pushes(2), after_pushes(1),
                                      after_pushes(0)};
constexpr std::string_view gate_call{"\x65\xff\x15\x10\0\0\0", 7}; // call *%gs:0x10

using x86::Mode;

void stack_effects(Bytes code, std::vector<StackEffect>& effects) {
    stack_effects_of(Mode::bits32, x86::decode_one(code, 0, Mode::bits32), effects);
}

} // namespace

constexpr Abi abi = {
    .name = "i386",
    .word_size = 4,
    .frame_pointer_flags = "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer",
    .registers = {.stack_pointer = esp,
                  .frame_pointer = ebp,
                  .return_address = eip,
                  .preserved = preserved,
                  .has_link_register = false,
                  .sampled_pc = registers[eip].sampled,
                  .sampled = x86::sampled<registers>,
                  .name = x86::register_name<registers>,
                  .sampled_names = {.others = x86::perf_names}},
    .frame_layout = {.saved_frame_pointer = 0,
                     .saved_return_address = 1,
                     .frame_end = 2,
                     .signal_registers = sigcontext,
                     .other_signal_frame = with_siginfo,
                     .signal_order = sigcontext_order,
                     .signal_trampolines = trampolines,
                     .gate = {gate_call, gate_shapes},
                     .clone = {"\xcd\x80", loads_clone, loads_clone3, clears_stack, 0}},
    .ifunc_relocation = R_386_IRELATIVE,
};

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.global_pointer = global_pointer,
                .decode = x86::decode<Mode::bits32>,
                .follows_call = x86::follows_call,
                .stack_effects = stack_effects,
                .find_stubs = find_stubs,
                .scan_references = scan_references,
                .after_clone_tests = x86::after_tests<Mode::bits32>,
                .disassemble = x86::disassemble},
    .repair = {.frame_rule = x86::frame_rule,
               .repair_user_chain = repair_user_chain,
               .repair_kernel_chain = x86::repair_kernel_chain,
               .describe = describe_frame_records},
    .sibling = &x86::hooks,
};

} // namespace perfplug::ia32
