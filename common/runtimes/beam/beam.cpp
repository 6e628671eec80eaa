// SPDX-License-Identifier: MIT
// The virtual machine of Erlang and Elixir. Each of its processes has a stack of its own, in which
// the JIT keeps frame pointers on request.
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

bool has_beam(const ElfView& elf) {
    return defines_symbol(elf, "enif_make_atom") && defines_symbol(elf, "erts_schedule");
}

// In its perf map: "$lists:map/2", or "$global::garbage_collect" for what all modules share.
bool is_beam_name(std::string_view name) {
    return name.starts_with('$') && name.find(':') != std::string_view::npos;
}

JitFrame beam_frame(const JitPlace& place) {
    // A function's frame is made in a part that has a name of its own, and shared code makes one
    // only when it has to.
    const bool may_lack_frame =
        place.name.ends_with("-CodeInfoPrologue") || place.name.find("::") != place.name.npos;
    return {.may_be_in_prologue = may_lack_frame && !place.is_return_address,
            .is_entered_midway = true,
            .needs_flag = true,
            // The first function of each process returns there.
            .is_root = place.name.find("erts_beamasm:normal_exit/") != place.name.npos};
}

// This variable comes before the command line, whose flags then win.
constexpr RuntimeFlag beam_flags[] = {{"ERL_AFLAGS", "+JPperf true", {"+JPperf"}}};

} // namespace

extern constexpr Runtime beam = {
    .key = "beam",
    .name = "Erlang",
    .is_in = has_beam,
    .switches_stacks = true,
    .owns_jit_name = is_beam_name,
    .jit_frame = beam_frame,
    .to_keep_frames = "Run Erlang with `+JPperf true`",
    .to_name_jit_code = "Run Erlang with `+JPperf true`",
    .map_flags = {"+JPperf true", "+JPperf map"},
    .option_variables = {"ERL_AFLAGS", "ERL_FLAGS", "ERL_ZFLAGS"},
    .record_flags = beam_flags,
    .flags_need_tmp = true,
};

} // namespace perfplug
