// SPDX-License-Identifier: MIT
#include "plugins/record/live/loop-calls.h"

#include "plugins/record/live/live-interpreter.h"

namespace perfplug::record {

// At a call, the other registers are the callee's.
void LoopCall::add_registers(const NativeFrame& frame) {
    const auto keep = [&](Word value) {
        if (value) registers.push_back(*value);
    };
    const Registers& known = frame.abi.registers;
    registers.reserve(registers.size() + 1 + known.preserved.size());
    keep(frame.frame_pointer);
    for (const uint8_t number : known.preserved) keep(frame.machine.get(known.sampled(number)));
    for (int bit = 0; frame.was_interrupted && bit < Machine::register_count; ++bit)
        keep(frame.machine.get(bit));
}

std::optional<FrameStep> LoopFinder::step(const NativeFrame& frame) {
    const uint64_t address = frame.pc.value_or(0) - !frame.was_interrupted;
    if (frame.stack_pointer && interpreter_.is_in_loop(address)) {
        LoopCall& call = seen_.emplace_back(std::exchange(next_, {}));
        call.start = *frame.stack_pointer;
        call.add_registers(frame);
    } else if (frame.is_in_file && !interpreter_.is_in_core(address)) {
        next_ = {};
    } else if (next_.core_frames++ == 0) {
        next_.add_registers(frame);
    }
    return others_.step(frame);
}

std::vector<LoopCall> LoopFinder::calls_in(const Host& host, const perfplug_chain& chain,
                                           const Walker& walker) {
    constexpr uint64_t largest_frame = 4096;
    const uint32_t walked = chain.joined_at ? chain.joined_at + 1 : chain.count;
    const std::span<const Word> stack_pointers = walker.stack_pointers();
    Machine dump = walker.machine();
    std::vector<LoopCall> calls;
    calls.reserve(seen_.size());
    auto seen = seen_.begin();
    for (uint32_t index = 0; index < chain.count; ++index) {
        const perfplug_frame& frame = host.frame(chain.frames[index]);
        if (frame.context != PERFPLUG_USER || is_marker(frame) ||
            !interpreter_.is_in_loop(frame.address - (frame.role == PERFPLUG_RETURN_ADDRESS)))
            continue;
        const bool was_seen =
            index < walked && seen != seen_.end() && seen->start == stack_pointers[index];
        LoopCall& call = calls.emplace_back(was_seen ? std::move(*seen++) : LoopCall());
        call.index = index;
        if (!was_seen) continue;
        uint32_t caller = index + 1;
        while (caller < walked && is_marker(host.frame(chain.frames[caller]))) ++caller;
        call.end = caller < walked ? stack_pointers[caller].value_or(0) : 0;
        const uint64_t end = std::min(call.end, call.start + largest_frame);
        if (end > call.start) call.slots.reserve((end - call.start) / dump.word_size());
        for (uint64_t slot = call.start; slot < end; slot += dump.word_size())
            if (const Word value = dump.read(slot)) call.slots.push_back(*value);
    }
    return calls;
}

} // namespace perfplug::record
