// SPDX-License-Identifier: MIT
#include "common/repair/jit-examiner.h"

#include "common/plugin/linked-files.h"

namespace perfplug {
namespace {

std::optional<FrameShape> shape_by_bytes(const BinaryIndex& code, uint64_t address,
                                         bool is_return_address) {
    if (!code.can_have_run(address, is_return_address)) {
        code.give_up(GivenUp::jit_bytes, address);
        return std::nullopt;
    }
    return code.traced_shape_at(address - is_return_address);
}

std::optional<FrameShape> if_usable(std::optional<FrameShape> shape, bool is_return_address) {
    if (!shape || shape->state == FrameState::unknown || shape->state == FrameState::outermost)
        return std::nullopt;
    // A JIT's own calls need not keep any register.
    if (is_return_address) shape->anchor.reset();
    return shape;
}

} // namespace

void JitExaminer::begin(const perfplug_recording& recording) {
    machine_ = recording.machine;
    // A pipe is read while its processes run, and Java writes its map only at the end.
    maps_are_written_ = !recording.is_pipe;
}

// The one runtime with a JIT among the files of a process, or none.
JitExaminer::Mapped JitExaminer::mapped_runtime(uint32_t space) {
    const auto [known, is_new] = by_files_key_.try_emplace(host_.files_key(space));
    if (!is_new) return known->second;
    std::vector<const perfplug_module*> modules;
    for (const perfplug_mapping* mapping : host_.mappings(space))
        if (is_linked_file(mapping->module)) modules.push_back(mapping->module);
    Mapped found;
    for (const perfplug_module* module : modules) {
        const BinaryIndex* index = index_of(host_.binary(*module));
        const Runtime* runtime = index ? index->runtime() : nullptr;
        if (!runtime || !runtime->jit_frame || runtime == found.runtime) continue;
        if (found.runtime) return {};
        found = {runtime, module};
    }
    return known->second = found;
}

bool JitExaminer::reads_launcher_variable(const Runtime& runtime, uint32_t space) {
    const auto [known, is_new] = reads_variable_.try_emplace(host_.files_key(space));
    if (!is_new) return known->second;
    const perfplug_module* module = mapped_runtime(space).module;
    const BinaryIndex* index = module ? index_of(host_.binary(*module)) : nullptr;
    const auto is_launcher = [&](const perfplug_mapping* mapping) {
        return base_name(mapping->module->name) == runtime.launcher;
    };
    return known->second = index && runtime.has_launcher_variable(index->elf()) &&
                           std::ranges::any_of(host_.mappings(space), is_launcher);
}

bool JitExaminer::ran_with_frame_flag(const Runtime& runtime, uint32_t space) {
    constexpr uint32_t header_cmdline = 11;
    const std::string_view words = text_of(host_.feature(header_cmdline));
    const size_t on = words.rfind(runtime.frame_flag);
    if (on == words.npos || words.find(runtime.frame_flag_off, on) != words.npos) return false;
    const std::string_view before = words.substr(0, on);
    const bool is_in_variable =
        !runtime.launcher.empty() &&
        before.find(runtime.launcher_variable, before.rfind('\0') + 1) != before.npos;
    return !is_in_variable || reads_launcher_variable(runtime, space);
}

FrameFacts JitExaminer::examine(const perfplug_frame& frame, uint32_t space,
                                const BinaryIndex* code, uint64_t address) {
    if (!code) return examine(frame, space, Trace());
    return examine(frame, space, code->elf().machine(), true, [&] {
        return shape_by_bytes(*code, address, frame.role == PERFPLUG_RETURN_ADDRESS);
    });
}

FrameFacts JitExaminer::examine(const perfplug_frame& frame, uint32_t space, uint16_t machine,
                                bool may_have_name, const Trace& trace) {
    JitPlace place{
        .name = "", .is_return_address = frame.role == PERFPLUG_RETURN_ADDRESS, .machine = machine};
    if (may_have_name)
        if (const perfplug_symbol& symbol = host_.symbol(frame.id, PERFPLUG_NAMES); symbol.name) {
            place.name = symbol.name;
            place.offset = symbol.offset;
        }
    const Runtime* runtime = runtime_owning(place.name);
    // A Python process may hold another JIT's code too, which a map would not name as Python's.
    if (!runtime) runtime = mapped_runtime(space).runtime;
    if (runtime && runtime->owns_all_its_names && !place.name.empty() &&
        !runtime->owns_jit_name(place.name))
        runtime = nullptr;

    constexpr uint64_t shortest_prologue = 4; // push %rbp; mov %rsp, %rbp
    JitFrame known =
        runtime ? runtime->jit_frame(place)
                : JitFrame{.may_be_in_prologue = !place.is_return_address && !place.name.empty() &&
                                                 place.offset < shortest_prologue};
    if (known.needs_flag && ran_with_frame_flag(*runtime, space))
        known.shape.state = FrameState::framed;
    if (const auto traced = trace && !known.is_entered_midway
                                ? if_usable(trace(), place.is_return_address)
                                : std::nullopt)
        known = {.shape = *traced, .needs_flag = known.needs_flag};

    // Its calls lead to other files, by distances that mean nothing in this one: it has no routine.
    FrameFacts facts;
    facts.backing = FrameFacts::Backing::jit;
    facts.may_be_return_address = true;
    facts.site.address = frame.address;
    facts.rule = {known.shape.state, true};
    facts.shape = std::make_shared<FrameShape>(known.shape);
    facts.may_be_in_prologue = known.may_be_in_prologue;
    facts.needs_flag = known.needs_flag;
    facts.is_named = !place.name.empty();
    facts.jit_runtime = runtime;
    if (known.is_root) facts.make_outermost();
    if (runtime && !runtime->calls_shared_frame.empty())
        if (const perfplug_module* module = mapped_runtime(space).module)
            if (const BinaryIndex* interpreter = index_of(host_.binary(*module));
                interpreter && interpreter->frame_sharer())
                facts.frame_sharer = interpreter;
    return facts;
}

} // namespace perfplug
