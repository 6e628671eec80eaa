// SPDX-License-Identifier: MIT
// Julia compiles with LLVM, which writes a jitdump on request. Its code keeps frame pointers.
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

bool has_julia(const ElfView& elf) {
    return defines_symbol(elf, "ijl_apply_generic");
}

constexpr RuntimeFlag julia_flags[] = {{"ENABLE_JITPROFILING", "1", {"ENABLE_JITPROFILING="}}};

} // namespace

extern constexpr Runtime julia = {
    .key = "julia",
    .name = "Julia",
    .is_in = has_julia,
    .to_name_jit_code =
        "Run Julia with `ENABLE_JITPROFILING=1` in its environment, for `perfplug record` or "
        "`perf inject --jit`",
    .option_variables = {"ENABLE_JITPROFILING"},
    .record_flags = julia_flags,
};

} // namespace perfplug
