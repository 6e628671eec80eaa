// SPDX-License-Identifier: MIT
// The JavaScript engine of Node.js. All its code makes a frame before it calls anything: what it
// generates, and the builtins in its own file, which have no CFI.
#include "common/runtimes/v8/v8.h"

#include "common/base/text.h"

namespace perfplug {
namespace {

bool has_v8(const ElfView& elf) {
    return defines_symbol(elf, "_ZN2v87Isolate10GetCurrentEv");
}

// A name is a kind, a colon, a mark for the compiler, and the function.
std::string_view kind_in(std::string_view name) {
    return name.substr(0, name.find(':') + 1);
}

bool is_script_function(std::string_view name) {
    constexpr std::string_view kinds[] = {
        "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"};
    return std::ranges::count(kinds, kind_in(name)) > 0;
}

bool is_v8_name(std::string_view name) {
    constexpr std::string_view kinds[] = {"Builtin:", "BytecodeHandler:", "RegExp:", "RegExp.>",
                                          "Stub:",    "Handler:"};
    return is_script_function(name) || std::ranges::any_of(kinds, [&](std::string_view kind) {
               return name.starts_with(kind);
           });
}

// "JS:*get total /srv/shop.js:12:3". Both the function and its file may have spaces.
std::optional<JitFunction> script_function(std::string_view name) {
    if (!is_script_function(name)) return std::nullopt;
    name.remove_prefix(kind_in(name).size());
    name.remove_prefix(std::min(name.find_first_not_of("~^+*'"), name.size()));
    const size_t space =
        std::min({name.find(" /"), name.find(" file:"), name.rfind(' '), name.size()});
    std::string_view file = trim(name.substr(space));
    file = file.substr(0, file.rfind(':')); // without the column
    const size_t colon = file.rfind(':');
    const uint32_t line = parse_number<uint32_t>(file.substr(colon + 1)).value_or(0);
    return JitFunction{space ? std::string(name.substr(0, space)) : js::anonymous_name(line),
                       file.substr(0, colon)};
}

// Optimised code first checks that it is still valid, and then makes its frame.
constexpr uint64_t v8_prologue = 0x18;

JitFrame v8_frame(const JitPlace& place) {
    if (place.is_return_address || place.name.empty())
        return {.shape = {FrameState::framed}, .is_entered_midway = true};
    if (place.name.starts_with("BytecodeHandler:")) return {{FrameState::frameless}};
    // Many builtins make a frame on their slow path alone.
    if (place.name.starts_with("Builtin:")) return {{FrameState::framed}, true};
    // The baseline compiler's code has a builtin make its frame.
    const bool is_baseline = place.name.substr(kind_in(place.name).size()).starts_with('^');
    return {.shape = {FrameState::framed},
            .may_be_in_prologue = place.offset < v8_prologue,
            .is_entered_midway = is_baseline};
}

// With a script's function on the stack, that is the one which blocked, and none of these holds.
constexpr IdleRule node_idle[] = {
    {".*epoll_p?wait.*", "uv_run|uv__io_poll"},
    {"uv_(cond|sem)_wait",
     "|worker|node::.*(PlatformWorkerThread|BlockingPop|StartIoThreadMain).*"},
};

} // namespace

extern constexpr Runtime v8 = {
    .key = "v8",
    .name = "Node.js",
    .is_in = has_v8,
    .frames_code_without_cfi = true,
    .read_frames = js::read_frames,
    .language_module = "[javascript]",
    .owns_jit_name = is_v8_name,
    .jit_function = script_function,
    .jit_frame = v8_frame,
    .to_name_jit_code = "Run Node.js with `--perf-basic-prof --interpreted-frames-native-stack`",
    .map_flags = {"--perf-basic-prof", "--perf_basic_prof"},
    .waits = {.wrappers = R"(uv_+(cond|sem|mutex|rwlock|thread)_\w+|uv__epoll_\w+|.*@node:.*)",
              .idle = node_idle},
};

} // namespace perfplug
