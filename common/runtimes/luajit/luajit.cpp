// SPDX-License-Identifier: MIT
// LuaJIT's traces have neither CFI nor a frame pointer. The interpreter jumps to them, and they run
// in its C frame, below which they add their spill slots.
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

bool has_luajit(const ElfView& elf) {
    return defines_symbol(elf, "luaJIT_setmode");
}

// Only a build with LUAJIT_USE_PERFTOOLS writes a perf map.
bool is_trace_name(std::string_view name) {
    return name.starts_with("TRACE_");
}

JitFrame trace_frame(const JitPlace& place) {
    const bool uses_frame_pointer = place.machine == EM_X86_64 || place.machine == EM_386;
    return {.shape = {uses_frame_pointer ? FrameState::overwritten : FrameState::unknown},
            .is_entered_midway = true};
}

} // namespace

extern constexpr Runtime luajit = {
    .key = "luajit",
    .name = "LuaJIT",
    .is_in = has_luajit,
    .owns_jit_name = is_trace_name,
    .owns_all_its_names = true,
    .jit_frame = trace_frame,
    .calls_shared_frame = "lua_pcall",
    // 256 spill slots of 4 bytes, and then all registers while a trace exits.
    .most_added_to_frame = 1024 + 640,
    .to_name_jit_code = "Build LuaJIT with `XCFLAGS=-DLUAJIT_USE_PERFTOOLS` to name its traces",
    .interpreter = "lua_pcall",
};

} // namespace perfplug
