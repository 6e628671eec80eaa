// SPDX-License-Identifier: MIT
#include "arch/s390/util/hooks.h"

#include "arch/s390/util/abi.h"
#include "common/repair/frame-records.h"

namespace perfplug::s390 {

constexpr Arch hooks = {
    .abi = abi,
    .decoder = {.decode = decode, .follows_call = follows_call, .find_stubs = find_stubs},
    .repair = {.frame_rule = frame_rule,
               .repair_user_chain = repair_user_chain,
               .repair_kernel_chain = repair_leaf_record,
               .describe = describe},
};

} // namespace perfplug::s390
