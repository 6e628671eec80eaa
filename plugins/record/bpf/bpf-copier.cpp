// SPDX-License-Identifier: MIT
#include "plugins/record/bpf/bpf-copier.h"

#include "common/base/text.h"

namespace perfplug::record {

std::unique_ptr<BpfCopier> BpfCopier::load(const Host& host, bool watches_machine,
                                           WaitTracing tracing) try {
    std::unique_ptr<CopierProgram> program = load_copier_program(host, tracing);
    if (const auto other = watches_machine ? program->would_hide_any() : std::nullopt)
        fail("it would hide the time in the BPF program {}", *other);
    return std::make_unique<BpfCopier>(std::move(program), watches_machine);
} catch (const Error& error) {
    const bool may_do_less = tracing != WaitTracing::none;
    host.say(PERFPLUG_DEBUG, "doing without our BPF program{}: {}",
             may_do_less ? " for wake-ups" : "", error.what());
    return may_do_less ? load(host, watches_machine, WaitTracing::none) : nullptr;
}

BpfCopier::BpfCopier(std::unique_ptr<CopierProgram> program, bool watches_machine)
    : program_(std::move(program)), watches_machine_(watches_machine) {}

// A link takes another descriptor, and a process's threads may have thousands of events.
void BpfCopier::attach(int event) {
    const bool is_attached = watches_machine_ ? bool(links_.emplace_back(program_->link(event)))
                                              : program_->attach(event);
    if (!is_attached) attach_error_ = errno;
}

void BpfCopier::copy_stacks_beyond(uint32_t dump_size, uint32_t rate) {
    constexpr uint64_t second = 1'000'000'000;
    program_->set_state({.sure_dump_size = dump_size,
                         .sample_interval = second / std::max(rate, 1U),
                         .misses = {}});
}

bool BpfCopier::must_yield_to(uint32_t program_id) {
    if (links_.empty()) return false;
    yielded_to_ = program_->would_hide(program_id);
    return yielded_to_.has_value();
}

void BpfCopier::drain() {
    ring_.drain([this](Bytes record) { pairing_.add(record); });
}

SampleCopies BpfCopier::take(uint32_t cpu, uint64_t position, int32_t tid) {
    drain();
    SampleCopies copies = pairing_.take(cpu, position, tid);
    frame_lists_ += copies.frames.has_value();
    return copies;
}

void BpfCopier::keep_stack(int32_t tid, uint64_t time, uint64_t stack_pointer,
                           LongStacks::Pages pages) {
    const bool is_kept = stacks_.add(tid, time, stack_pointer, std::move(pages));
    ++(is_kept ? stacks_kept_ : stacks_not_kept_);
}

void BpfCopier::say_last_words(const Host& host) const {
    host.say(PERFPLUG_DEBUG, "our BPF program copied {} and {} of an interpreter's frames",
             counted(stacks_kept_, "long stack"), counted(frame_lists_, "list"));
    if (attach_error_)
        host.say(PERFPLUG_DEBUG, "an event refused our BPF program: {}",
                 std::strerror(attach_error_));
    if (yielded_to_)
        host.say(PERFPLUG_DEBUG,
                 "our BPF program was detached, or it would have hidden the time in {}",
                 *yielded_to_);

    const copier_state state = program_->state();
    const CopyPairing::Counts& counts = pairing_.counts();
    if (const uint64_t skipped = state.misses[MISS_OVER_BUDGET])
        host.say(PERFPLUG_NOTE,
                 "{} had only the kernel's dump, since copying so much would slow the program; "
                 "record with a lower -F",
                 counted(skipped, "long stack"));
    if (const uint64_t lost =
            state.misses[MISS_NO_ROOM] + counts.unpaired + counts.not_kept + stacks_not_kept_)
        host.say(PERFPLUG_NOTE,
                 "perfplug fell behind, and lost what its BPF program copied for {}; record with a "
                 "lower -F",
                 counted(lost, "sample"));
}

} // namespace perfplug::record
