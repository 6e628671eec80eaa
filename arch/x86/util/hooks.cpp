// SPDX-License-Identifier: MIT
#include "arch/x86/util/hooks.h"

#include "arch/i386/util/hooks.h"
#include "arch/x86/util/abi.h"
#include "common/repair/frame-records.h"

namespace perfplug::x86 {

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.decode = decode,
                .follows_call = follows_call,
                .stack_effects = stack_effects,
                .find_stubs = find_stubs,
                .scan_references = scan_references,
                .after_clone_tests = after_tests},
    .repair = {.frame_rule = frame_rule,
               .repair_user_chain = repair_user_chain,
               .repair_kernel_chain = repair_kernel_chain,
               .describe = describe_frame_records},
    .sibling = &ia32::hooks,
};

} // namespace perfplug::x86
