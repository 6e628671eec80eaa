// SPDX-License-Identifier: MIT
#include "arch/i386/util/hooks.h"

#include "arch/i386/util/abi.h"
#include "arch/x86/util/form-decoder.h"
#include "arch/x86/util/hooks.h"
#include "arch/x86/util/mode.h"
#include "common/repair/frame-records.h"

namespace perfplug::ia32 {
namespace {

using x86::Mode;

void decode(const Text& text, std::vector<Instruction>& instructions) {
    x86::decode_in(Mode::bits32, text, instructions);
}

void stack_effects(Bytes code, std::vector<StackEffect>& effects) {
    stack_effects_of(Mode::bits32, x86::decode_one(code, 0, Mode::bits32), effects);
}

uint64_t after_tests(const Text& text, bool is_zero) {
    return x86::after_tests_in(Mode::bits32, text, is_zero);
}

} // namespace

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.global_pointer = global_pointer,
                .decode = decode,
                .follows_call = x86::follows_call,
                .stack_effects = stack_effects,
                .find_stubs = find_stubs,
                .scan_references = scan_references,
                .after_clone_tests = after_tests},
    .repair = {.frame_rule = x86::frame_rule,
               .repair_user_chain = repair_user_chain,
               .repair_kernel_chain = x86::repair_kernel_chain,
               .describe = describe_frame_records},
    .sibling = &x86::hooks,
};

} // namespace perfplug::ia32
