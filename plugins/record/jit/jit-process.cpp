// SPDX-License-Identifier: MIT
#include "plugins/record/jit/jit-process.h"

#include "common/symbols/perf-maps.h"

namespace perfplug::record {

bool may_hold_generated_code(std::string_view path) {
    if (path.starts_with('[')) return path != "[vdso]" && path != "[vsyscall]";
    return path.starts_with("//") || path.starts_with("/dev/") || path.ends_with(" (deleted)") ||
           path.starts_with("/memfd:") || path.starts_with("/anon_hugepage");
}

JitProcess::JitProcess(JitContext& context, int32_t pid, time_t oldest,
                       std::shared_ptr<JitProcess> parent, uint64_t fork_time)
    : context_(context),
      pid_(pid),
      parent_(std::move(parent)),
      fork_time_(fork_time),
      files_(context.host, context.watch, pid, oldest, parent_ ? &parent_->files_ : nullptr),
      memory_(pid) {
    // A long line of ancestors that have listed nothing is not kept alive.
    if (parent_ && parent_->parent_ && !parent_->files_.has_any() && parent_->parent_->parent_) {
        fork_time_ = parent_->fork_time_;
        parent_ = parent_->parent_;
    }
}

uint64_t JitProcess::Listed::edition() const {
    return absl::Hash<std::array<uint64_t, 4>>()(
        {list->number(), code.start, code.entry.position, in_map.entry.position});
}

bool JitProcess::lists_code(uint64_t sample_time) {
    for (JitProcess* process = this; process; process = process->parent_.get()) {
        process->files_.read_until(context_.clock.monotonic(sample_time));
        if (process->files_.has_any()) return true;
    }
    return false;
}

// Where a map and a dump both list it, the map has the name that perf shows, and the dump the rest.
JitProcess::Listed JitProcess::listed_at(uint64_t address, uint64_t time) {
    files_.read_until(time);
    Listed found;
    for (const JitFiles::File& file : files_.all()) {
        const ListedCode* code = file.list ? file.list->find(address, time) : nullptr;
        if (!code) continue;
        if (found.list && found.list == files_.all()[0].list.get() &&
            found.code.start == code->start && found.code.size == code->size)
            found = {file.list.get(), *code, found.list, found.code};
        else if (!found.list || code->since >= found.code.since)
            found = {file.list.get(), *code};
    }
    return found;
}

std::string JitProcess::instructions_in_memory(const ListedCode& code) const {
    std::vector<uint8_t> bytes(code.size);
    return std::string(memory_.read_some(code.start, bytes) == code.size ? text_of(bytes) : "");
}

std::optional<FrameShape> JitProcess::trace(const Listed& listed, uint64_t address,
                                            bool is_return_address) {
    constexpr size_t longest_function = 256 << 10, most_instructions = 150'000;
    if (!context_.arch || listed.code.size > longest_function) return std::nullopt;
    const uint64_t edition = listed.edition();
    for (const bool is_from_memory : {false, true}) {
        auto function = context_.functions.find({edition, is_from_memory});
        if (function == context_.functions.end()) {
            if (context_.instruction_count > most_instructions) {
                context_.functions.clear();
                context_.instruction_count = 0;
            }
            const std::string bytes = is_from_memory ? instructions_in_memory(listed.code)
                                                     : listed.list->instructions(listed.code);
            const Text text{bytes_of(bytes), listed.code.start, std::endian::native};
            function =
                context_.functions.try_emplace({edition, is_from_memory}, *context_.arch, text)
                    .first;
            context_.instruction_count += 1 + function->second.instruction_count();
        }
        if (const auto shape = function->second.shape_at(address, is_return_address)) return shape;
    }
    return std::nullopt;
}

const JitProcess::Known* JitProcess::find_own(uint64_t address, bool is_return_address,
                                              uint64_t time, uint64_t latest_listed) {
    constexpr size_t most_known = 1 << 15;
    Listed listed = listed_at(address, time);
    // A call that never returns may end its function.
    if (is_return_address && (!listed.list || listed.code.start == address))
        if (const Listed before = listed_at(address - 1, time);
            before.list && (!listed.list || trace(before, address, true)))
            listed = before;
    if (!listed.list || listed.code.since > latest_listed) return nullptr;

    const uint64_t edition = listed.edition();
    if (known_.size() == most_known) known_.clear();
    Known& known = known_[{address, is_return_address}];
    if (known.frame.trace && known.frame.edition == edition) return known.name ? &known : nullptr;

    const uint64_t offset = address - listed.code.start;
    LiveFunction function =
        listed.list->function_at(listed.code, offset - (is_return_address && offset));
    if (listed.map) function.name = listed.map->function_at(listed.in_map, offset).name;
    known = {nullptr, {edition, [=, this] { return trace(listed, address, is_return_address); }}};
    if (function.name.empty()) return nullptr;
    known.name = std::make_shared<LiveName>(perf_map_name(pid_), PERFPLUG_MODULE_JIT,
                                            std::vector{std::move(function)}, offset);
    return &known;
}

const JitProcess::Known* JitProcess::find(uint64_t address, bool is_return_address,
                                          uint64_t sample_time) {
    const uint64_t time = context_.clock.monotonic(sample_time);
    uint64_t latest_listed = UINT64_MAX;
    for (JitProcess* process = this; process; process = process->parent_.get()) {
        if (const Known* known = process->find_own(address, is_return_address, time, latest_listed))
            return known;
        latest_listed = process->fork_time_;
    }
    return nullptr;
}

std::optional<FrameStep> JitProcess::step(const NativeFrame& frame) {
    if (frame.is_in_file || !frame.pc) return std::nullopt;
    memory_.note_thread(frame.tid);
    const Known* known = find(*frame.pc, !frame.was_interrupted, frame.time);
    if (!known) return std::nullopt;
    return FrameStep{.name = known->name, .listed = &known->frame};
}

// .NET's precompiled code is in files that are no ELF.
void JitProcess::name_frames(const perfplug_sample& sample, perfplug_chain& chain) {
    const Host& host = context_.host;
    if (!lists_code(sample.time)) return;
    for (FrameId& id : std::span(chain.frames, chain.count)) {
        const perfplug_frame& frame = host.frame(id);
        if (frame.context != PERFPLUG_USER || !frame.module || has_live_name(frame) ||
            (frame.module->kind != PERFPLUG_MODULE_JIT && host.binary(*frame.module)))
            continue;
        if (const Known* known =
                find(frame.address, frame.role == PERFPLUG_RETURN_ADDRESS, sample.time))
            id = known->name->frame(host, frame.address, perfplug_role(frame.role));
    }
}

void JitProcess::note_if_unnamed(const perfplug_frame& frame, uint64_t sample_time) {
    if (frame.context == PERFPLUG_USER && frame.module && !has_live_name(frame) &&
        (frame.module->kind == PERFPLUG_MODULE_JIT || may_hold_generated_code(frame.module->name)))
        unnamed_.try_emplace(frame.address, context_.clock.monotonic(sample_time));
}

std::optional<std::string> JitProcess::take_late_names() {
    std::optional<std::string> text;
    for (JitProcess* process = this; process; process = process->parent_.get()) {
        process->files_.read_until(UINT64_MAX);
        for (const JitFiles::File& file : process->files_.all())
            if (file.list) text = text.value_or("") + file.list->take_late_names(unnamed_);
    }
    if (text) unnamed_.clear();
    return text;
}

} // namespace perfplug::record
