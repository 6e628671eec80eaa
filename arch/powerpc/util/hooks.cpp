// SPDX-License-Identifier: MIT
#include "arch/powerpc/util/hooks.h"

#include "arch/powerpc/util/abi.h"

namespace perfplug::powerpc {

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.global_pointer = global_pointer,
                .decode = decode,
                .follows_call = follows_call,
                .find_stubs = find_stubs},
    .repair = {.frame_rule = frame_rule,
               .repair_user_chain = repair_user_chain,
               .repair_kernel_chain = repair_kernel_chain,
               .describe = describe},
    .sibling = &hooks32,
};
constexpr Arch hooks32 = {
    .abi = abi32, .decoder = hooks.decoder, .repair = hooks.repair, .sibling = &hooks};

} // namespace perfplug::powerpc
