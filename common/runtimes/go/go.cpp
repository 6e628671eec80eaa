// SPDX-License-Identifier: MIT
// Go keeps frame pointers on amd64 and arm64, which its CFI doesn't mention. Its own table has the
// depth of the stack at each instruction, and the frame's layout follows from that.
#include "common/runtimes/go/go-pclntab.h"
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

FunctionRole go_role(std::string_view name, bool writes_stack_pointer) {
    constexpr std::pair<std::string_view, FunctionRole> roles[] = {
        {"runtime.goexit", FunctionRole::root},
        {"runtime.mstart", FunctionRole::root},
        {"runtime.rt0_go", FunctionRole::root},
        {"runtime.clone", FunctionRole::clones},
        {"runtime.mcall", FunctionRole::leaves_stack},
        {"runtime.asyncPreempt", FunctionRole::injected},
        {"runtime.sigpanic", FunctionRole::injected},
        {"runtime.sigpanic0", FunctionRole::injected},
    };
    for (const auto& [known, role] : roles)
        if (name == known) return role;
    if (name.starts_with("_rt0_")) return FunctionRole::root;
    return writes_stack_pointer ? FunctionRole::switches_stack : FunctionRole::ordinary;
}

// amd64 has the caller's frame pointer just below the return address. arm64 has the return address
// at the bottom of the frame, and the caller's frame pointer below that.
std::optional<FrameShape> go_shape(uint16_t machine, int32_t depth) {
    using Where = FrameShape::Location::Kind;
    constexpr int32_t word = 8, deepest = 1 << 30, rbp = 6, x29 = 29, x30 = 30;
    const bool is_arm64 = machine == EM_AARCH64;
    if ((!is_arm64 && machine != EM_X86_64) || depth < 0 || depth > deepest) return std::nullopt;
    if (depth == 0)
        return FrameShape{
            .state = FrameState::frameless,
            .stack_pointer = 0,
            .return_address = {is_arm64 ? Where::in_register : Where::on_stack, is_arm64 ? x30 : 0},
            .callers_frame_pointer = {Where::in_register, is_arm64 ? x29 : rbp}};
    const int32_t record = is_arm64 ? -depth - word : -word;
    return FrameShape{.state = FrameState::framed,
                      .stack_pointer = -depth,
                      .frame_pointer = record,
                      .return_address = {Where::on_stack, record + word},
                      .callers_frame_pointer = {Where::on_stack, record}};
}

bool has_go(const ElfView& elf) {
    return std::ranges::any_of(elf.sections(), [](const Section& section) {
        return section.name.ends_with(".gopclntab") || section.name == ".go.buildinfo" ||
               section.name == ".note.go.buildid";
    });
}

constexpr IdleRule go_idle[] = {
    {R"(runtime\.(find[rR]unnable|sysmon|stopm|stoplockedm|templateThread|signal_recv))"},
};

} // namespace

FunctionRole Pclntab::role_at(uint64_t address) const {
    const TabledFunction* function = function_at(address);
    return function ? go_role(function->name, flags(*function) & writes_sp)
                    : FunctionRole::ordinary;
}

std::optional<FrameShape> Pclntab::shape_at(uint64_t address) const {
    const TabledFunction* function = function_at(address);
    if (!function || (flags(*function) & is_assembly)) return std::nullopt;
    return go_shape(machine_, stack_depth(*function, address));
}

extern constexpr Runtime go = {
    .key = "go",
    .name = "Go",
    .is_in = has_go,
    .read_table = Pclntab::find,
    .switches_stacks = true,
    .grows_stack = "runtime.morestack",
    .to_keep_frames = "Build the program's C with `CGO_CFLAGS='-O2 -g -fno-omit-frame-pointer'`",
    .waits = {.wrappers =
                  R"((runtime|syscall|internal|golang\.org/x/sys)[./].*|(os|net)\.\(\*\w+\)\..*)",
              .idle = go_idle},
};

} // namespace perfplug
