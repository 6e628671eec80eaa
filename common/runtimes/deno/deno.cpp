// SPDX-License-Identifier: MIT
// Deno has V8 inside, but exports neither its functions nor its layout, so it takes a perf map.
#include "common/runtimes/runtime.h"

namespace perfplug {

extern const Runtime v8;

namespace {

// Few files get as far as the last test, which reads megabytes.
bool has_deno(const ElfView& elf) {
    return section_holds(elf, ".dynstr", "napi_create_function") &&
           !section_holds(elf, ".dynstr", "node_module_register") &&
           section_holds(elf, ".rodata", "DENO_V8_FLAGS");
}

JitFrame deno_frame(const JitPlace& place) {
    return v8.jit_frame(place);
}

// The last two send V8's log to a file without a name. It takes stdout in place of /dev/null.
constexpr RuntimeFlag deno_flags[] = {
    {.variable = "DENO_V8_FLAGS",
     .flag = "--perf-basic-prof,--interpreted-frames-native-stack,"
             "--no-logfile-per-isolate,--logfile=+",
     .opposites = {"perf-basic-prof", "--perf-prof", "--log", "--prof"},
     .separator = ','}};

} // namespace

extern constexpr Runtime deno = {
    .key = "deno",
    .name = "Deno",
    .is_in = has_deno,
    .frames_code_without_cfi = true,
    .jit_frame = deno_frame,
    .to_name_jit_code =
        "Run Deno with `--v8-flags=--perf-basic-prof,--interpreted-frames-native-stack`",
    .map_flags = {"--perf-basic-prof", "--perf_basic_prof"},
    .option_variables = {"DENO_V8_FLAGS"},
    .record_flags = deno_flags,
    .flags_need_tmp = true, // it aborts if it can't write its map
};

} // namespace perfplug
