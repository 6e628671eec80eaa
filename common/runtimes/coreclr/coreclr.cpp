// SPDX-License-Identifier: MIT
// The runtime of .NET. Its code is followed by frame pointers, like any JIT's. It is here so that
// `health` can say how to name that code.
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

// A program that was published as a single file has only the second.
bool has_coreclr(const ElfView& elf) {
    return defines_symbol(elf, "coreclr_execute_assembly") ||
           defines_symbol(elf, "DotNetRuntimeInfo");
}

} // namespace

extern constexpr Runtime coreclr = {
    .key = "coreclr",
    .name = ".NET",
    .is_in = has_coreclr,
    .to_name_jit_code = "Run .NET with `DOTNET_PerfMapEnabled=3` in its environment",
    .map_flags = {"_PerfMapEnabled=1", "_PerfMapEnabled=3"},
    .precompiled_ending = ".dll",
    .to_avoid_precompiled =
        "Run .NET with `DOTNET_ReadyToRun=0` in its environment: precompiled code can't be named "
        "or checked",
};

} // namespace perfplug
