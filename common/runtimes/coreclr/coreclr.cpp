// SPDX-License-Identifier: MIT
// The runtime of .NET. On request it lists what it compiles in a perf map, and in a jitdump also
// the precompiled methods that it runs from its libraries.
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

// A program that was published as a single file has only the second.
bool has_coreclr(const ElfView& elf) {
    return defines_symbol(elf, "coreclr_execute_assembly") ||
           defines_symbol(elf, "DotNetRuntimeInfo");
}

// Without the second, .NET 10 leaves the precompiled methods out.
constexpr RuntimeFlag coreclr_flags[] = {
    {"DOTNET_PerfMapEnabled", "1", {"_PerfMapEnabled="}},
    {"DOTNET_PerfMapStubGranularity", "2", {"_PerfMapEnabled=", "_PerfMapStubGranularity="}}};

} // namespace

extern constexpr Runtime coreclr = {
    .key = "coreclr",
    .name = ".NET",
    .is_in = has_coreclr,
    .to_name_jit_code = "Run .NET with `DOTNET_PerfMapEnabled=3` in its environment",
    .map_flags = {"_PerfMapEnabled=1", "_PerfMapEnabled=3"},
    .option_variables = {"DOTNET_PerfMapEnabled", "COMPlus_PerfMapEnabled",
                         "DOTNET_PerfMapStubGranularity"},
    .record_flags = coreclr_flags,
    .precompiled_ending = ".dll",
    .to_avoid_precompiled =
        "Only a jitdump names the precompiled code of .NET: use `perfplug record --runtime-flags`, "
        "or else run it with `DOTNET_ReadyToRun=0` in its environment",
};

} // namespace perfplug
