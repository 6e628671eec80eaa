// SPDX-License-Identifier: MIT
// Go keeps frame pointers on amd64 and arm64, which its CFI doesn't mention. Its own table has the
// depth of the stack at each instruction, and the frame's layout follows from that.
#include "common/runtimes/go-pclntab.h"
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

FunctionRole go_role(std::string_view name, bool writes_stack_pointer) {
    constexpr std::pair<std::string_view, FunctionRole> roles[] = {
        {"runtime.goexit", FunctionRole::root},
        {"runtime.mstart", FunctionRole::root},
        {"runtime.rt0_go", FunctionRole::root},
        {"runtime.clone", FunctionRole::root},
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

class GoTable final : public FunctionTable {
public:
    GoTable(Pclntab table, uint16_t machine) : table_(std::move(table)), machine_(machine) {}

    const std::vector<TabledFunction>& functions() const override { return table_.functions(); }

    const TabledFunction* function_at(uint64_t address) const override {
        const auto next =
            std::ranges::upper_bound(functions(), address, {}, &TabledFunction::start);
        return next != functions().begin() && address < next[-1].end ? &next[-1] : nullptr;
    }

    FunctionRole role_at(uint64_t address) const override {
        const TabledFunction* function = function_at(address);
        return function ? go_role(function->name, table_.flags(*function) & Pclntab::writes_sp)
                        : FunctionRole::ordinary;
    }

    std::optional<FrameShape> shape_at(uint64_t address) const override {
        const TabledFunction* function = function_at(address);
        if (!function || (table_.flags(*function) & Pclntab::is_assembly)) return std::nullopt;
        return go_shape(machine_, table_.stack_depth(*function, address));
    }

    std::vector<TabledSource> source_at(uint64_t address) const override {
        const TabledFunction* function = function_at(address);
        return function ? table_.source(*function, address) : std::vector<TabledSource>();
    }

    bool lacks_inlined_calls() const override { return table_.lacks_inlined_calls(); }

private:
    Pclntab table_;
    uint16_t machine_;
};

bool has_go(const ElfView& elf) {
    return std::ranges::any_of(elf.sections(), [](const Section& section) {
        return section.name.ends_with(".gopclntab") || section.name == ".go.buildinfo" ||
               section.name == ".note.go.buildid";
    });
}

std::unique_ptr<FunctionTable> read_go_table(const ElfView& elf) {
    std::optional<Pclntab> table = Pclntab::find(elf);
    return table ? std::make_unique<GoTable>(std::move(*table), elf.machine()) : nullptr;
}

} // namespace

extern const Runtime go;
constexpr Runtime go = {
    .key = "go",
    .name = "Go",
    .is_in = has_go,
    .read_table = read_go_table,
    .switches_stacks = true,
    .grows_stack = "runtime.morestack",
    .to_keep_frames = "Build the program's C with `CGO_CFLAGS='-O2 -g -fno-omit-frame-pointer'`",
};

} // namespace perfplug
