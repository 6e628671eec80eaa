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
    // A function has two names. Its short first part jumps to the second, which makes the frame on
    // x86-64, and gives it up before each tail call. Shared code makes one only when it has to.
    constexpr uint64_t frame_setup = 4; // push %rbp; mov %rsp, %rbp
    const bool is_named_leaf = !place.is_return_address && !place.name.empty();
    const bool is_x86 = place.machine == EM_X86_64;
    const bool is_first_part = place.name.ends_with("-CodeInfoPrologue");
    const bool is_body = !is_first_part && place.name.find("::") == place.name.npos;
    if (is_named_leaf && is_x86 && is_first_part)
        return {.shape = {FrameState::frameless}, .is_entered_midway = true, .needs_flag = true};
    return {.may_be_in_prologue = is_named_leaf && (!is_body || place.offset < frame_setup),
            .is_entered_midway = !(is_named_leaf && is_x86 && is_body),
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
