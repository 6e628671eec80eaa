// SPDX-License-Identifier: MIT
#include "common/runtimes/ruby/ruby-threads.h"

namespace perfplug::cruby {
namespace {

constexpr size_t most_nodes = 1 << 16;

// The other nodes of a circular list.
std::vector<uint64_t> nodes_after(const ProcessMemory& memory, uint64_t start) {
    std::vector<uint64_t> nodes;
    for (uint64_t node = memory.word(start); node != start; node = memory.word(node)) {
        verify(nodes.size() < most_nodes, "a list has an end");
        nodes.push_back(node);
    }
    return nodes;
}

// A thread starts with its node. Where a ractor has its own node and its list of threads depends on
// the machine, but the main ractor shows both: it is the first, and has the main thread.
std::vector<uint64_t> all_threads(const ProcessMemory& memory, uint64_t vm_address) {
    const std::vector<uint64_t> ractors = nodes_after(memory, vm_address + vm::ractors);
    const std::vector<uint64_t> nodes =
        nodes_after(memory, memory.word(vm_address + vm::main_thread));
    const auto head = std::find_if(nodes.rbegin(), nodes.rend(), [&](uint64_t node) {
        return memory.word(node + thread::vm) != vm_address;
    });
    verify(head != nodes.rend() && !ractors.empty(), "the main thread is in a ractor");
    std::vector<uint64_t> threads;
    for (const uint64_t ractor : ractors) {
        verify(threads.size() < most_nodes, "threads have an end");
        std::ranges::copy(nodes_after(memory, ractor + (*head - ractors[0])),
                          std::back_inserter(threads));
    }
    return threads;
}

// 0 for a thread that waits for a native one to run it.
uint64_t native_thread_of(const Objects& objects, uint64_t thread) {
    const uint32_t offset = objects.layout.native_thread;
    return offset ? objects.memory.word(thread + offset) : thread;
}

// Each call of the interpreter leaves a tag on the native stack.
bool runs_near(const Objects& objects, uint64_t thread, uint64_t stack_pointer) {
    constexpr uint64_t near = 256 << 10;
    const uint64_t context = objects.memory.word(thread + objects.layout.thread_context);
    return objects.memory.word(context + context::tag) - stack_pointer + near < 2 * near;
}

// The variables of the files that a program starts with lie right below the thread's descriptor on
// x86-64, and right above it on arm64. Its stack, which has copies, is further off.
std::optional<int32_t> distance_to(const ProcessMemory& memory, uint64_t pthread, uint64_t value) {
    constexpr int32_t reach = 4096, step = sizeof(uint64_t);
    for (int32_t distance = step; distance < reach; distance += step)
        for (const int32_t offset : {-distance, distance}) {
            std::array<uint8_t, step> word{};
            memory.read_some(pthread + offset, word);
            if (std::bit_cast<uint64_t>(word) == value) return offset;
        }
    return std::nullopt;
}

} // namespace

std::optional<ContextPointer> context_pointer_of(const Objects& objects, uint64_t vm_address,
                                                 int32_t tid, uint64_t stack_pointer) {
    const ProcessMemory& memory = objects.memory;
    const Layout& layout = objects.layout;
    const std::vector<uint64_t> threads = all_threads(memory, vm_address);
    const auto found = std::ranges::find_if(threads, [&](uint64_t thread) {
        const uint64_t native = native_thread_of(objects, thread);
        return native && memory.read<int32_t>(native + layout.tid) == tid;
    });
    // After a fork, older versions keep the id that the thread had in the parent.
    const uint64_t thread =
        found != threads.end() ? *found : memory.word(vm_address + vm::main_thread);
    if (found == threads.end() && !runs_near(objects, thread, stack_pointer)) return std::nullopt;

    const uint64_t member = thread + layout.thread_context;
    const uint64_t pthread =
        memory.word(native_thread_of(objects, thread) + layout.tid - sizeof(uint64_t));
    const std::optional<int32_t> distance = distance_to(memory, pthread, memory.word(member));
    return ContextPointer{distance ? pthread + *distance : member, distance};
}

} // namespace perfplug::cruby
