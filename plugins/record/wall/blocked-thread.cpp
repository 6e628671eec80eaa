// SPDX-License-Identifier: MIT
#include "plugins/record/wall/blocked-thread.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/perf_event.h>

#include "common/base/text.h"
#include "common/machine/arch.h"
#include "common/symbols/running-kernel.h"
#include "common/unwind/machine.h"
#include "plugins/record/live/running-memory.h"
#include "plugins/record/proc-files.h"
#include "plugins/record/wall/system-calls.h"

namespace perfplug::record {
namespace {

using AllRegisters = decltype(task_snapshot::registers);

bool is_32_bit(int32_t tid) {
    const FileDescriptor program(
        open(fmt::format("/proc/{}/exe", tid).c_str(), O_RDONLY | O_CLOEXEC));
    uint8_t word_class = 0;
    return pread(program.get(), &word_class, 1, EI_CLASS) == 1 && word_class == ELFCLASS32;
}

uint64_t hex_value(std::string_view word) {
    return parse_number<uint64_t>(word.substr(std::min<size_t>(word.size(), 2)), 16).value_or(0);
}

// The file has "running"; or the call's number, its arguments, the stack pointer and the pc.
// Outside a call, the number is -1 and there are no arguments.
std::optional<perfplug_state> ask_proc(int32_t tid, const Registers& known, AllRegisters& values) {
    const std::string line = text_of_file(fmt::format("/proc/{0}/task/{0}/syscall", tid));
    const std::vector<std::string_view> words = split(trim(line), ' ');
    if (words.size() < 3) return std::nullopt;
    std::ranges::fill(values, unknown_register);
    const uint64_t stack_pointer = hex_value(words[words.size() - 2]);
    values[known.sampled(known.stack_pointer)] = stack_pointer;
    values[known.sampled_pc] = hex_value(words.back());
    const long call = parse_number<long>(words[0]).value_or(0);
    const char state = scheduler_state(tid);
    if (call < 0) return state == 'D' ? PERFPLUG_ON_PAGE_FAULT : PERFPLUG_ASLEEP;
    if (stack_pointer <= UINT32_MAX && sizeof(long) > sizeof(uint32_t) && is_32_bit(tid))
        return PERFPLUG_ASLEEP; // its calls have other numbers
    // A sleep that no signal ends is mostly for a disk, but also for the child of a vfork.
    const perfplug_state wait = wait_of_system_call(call);
    return state == 'D' && wait != PERFPLUG_ON_CHILD ? PERFPLUG_ON_DISK : wait;
}

void add_user_side(int32_t tid, const Registers& known, const AllRegisters& values, uint64_t mask,
                   BlockedThread& thread) {
    constexpr size_t longest_copy = 61 << 10; // a record has room for this and the rest
    const uint64_t stack_pointer = values[known.sampled(known.stack_pointer)];
    thread.chain.insert(thread.chain.end(), {PERF_CONTEXT_USER, values[known.sampled_pc]});
    thread.registers_abi = stack_pointer <= UINT32_MAX && is_32_bit(tid) ? PERF_SAMPLE_REGS_ABI_32
                                                                         : PERF_SAMPLE_REGS_ABI_64;
    for (; mask; mask &= mask - 1) {
        const size_t bit = std::countr_zero(mask);
        thread.registers.push_back(bit < std::size(values) ? values[bit] : unknown_register);
    }
    thread.stack.resize(longest_copy);
    const size_t size = RunningMemory(tid).read_some(stack_pointer, thread.stack);
    thread.stack.resize(size - size % sizeof(uint64_t));
}

} // namespace

std::optional<BlockedThread> look_at_thread(int32_t tid, WaitTracer* tracer, uint64_t mask) {
    static const Arch* const arch = arch_for(running_machine());
    if (!arch) return std::nullopt;
    const Registers& known = arch->abi.registers;
    BlockedThread thread;
    std::optional<task_snapshot> snapshot = tracer ? tracer->look_at(tid) : std::nullopt;
    if (snapshot) {
        if (snapshot->awaits_disk) thread.state = PERFPLUG_ON_DISK;
        if (!snapshot->is_asleep) thread.state = PERFPLUG_RUNNABLE;
        if (snapshot->kernel_frames) thread.chain = {PERF_CONTEXT_KERNEL};
        thread.chain.insert(thread.chain.end(), snapshot->kernel_chain,
                            snapshot->kernel_chain + snapshot->kernel_frames);
    } else if (const auto state = ask_proc(tid, known, snapshot.emplace().registers)) {
        thread.state = *state;
    } else {
        return std::nullopt;
    }
    if (snapshot->registers[known.sampled_pc])
        add_user_side(tid, known, snapshot->registers, mask, thread);
    return thread.chain.empty() ? std::nullopt : std::optional(std::move(thread));
}

} // namespace perfplug::record
