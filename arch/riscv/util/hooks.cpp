// SPDX-License-Identifier: MIT
#include "arch/riscv/util/hooks.h"

#include "arch/riscv/util/abi.h"

namespace perfplug::riscv {

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.decode = decode, .follows_call = follows_call, .find_stubs = find_stubs},
    .repair = {.frame_rule = frame_rule,
               .repair_user_chain = repair_user_chain,
               .describe = describe},
};

} // namespace perfplug::riscv
