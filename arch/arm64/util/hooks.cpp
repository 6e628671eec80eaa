// SPDX-License-Identifier: MIT
#include "arch/arm64/util/hooks.h"

#include "arch/arm/util/abi.h"
#include "arch/arm64/util/abi.h"
#include "common/repair/frame-records.h"

namespace perfplug::arm64 {

constexpr Arch arm_processes = {.abi = arm::under_arm64};

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.decode = decode,
                .follows_call = follows_call,
                .stack_effects = stack_effects,
                .find_stubs = find_stubs,
                .after_clone_tests = after_tests},
    .repair = {.frame_rule = frame_rule,
               .repair_user_chain = repair_user_chain,
               .repair_kernel_chain = repair_leaf_record,
               .describe = describe},
    .sibling = &arm_processes,
};

} // namespace perfplug::arm64
