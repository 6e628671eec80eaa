// SPDX-License-Identifier: MIT
#include "common/runtimes/cpython/thread-states.h"

namespace perfplug::python {
namespace {

struct ThreadState {
    uint64_t address = 0, pthread = 0, tid = 0, next = 0;
};

// The newest interpreter's come first.
std::vector<ThreadState> all_thread_states(const Layout& layout, const ProcessMemory& memory,
                                           uint64_t runtime) {
    constexpr size_t most_states = 16384;
    std::vector<ThreadState> states;
    size_t steps = 0;
    for (uint64_t interpreter = memory.word(runtime + layout.first_interpreter);
         interpreter && ++steps < most_states;
         interpreter = memory.word(interpreter + layout.next_interpreter))
        for (uint64_t address = memory.word(interpreter + layout.first_thread);
             address && ++steps < most_states; address = states.back().next) {
            const std::vector<uint8_t> bytes =
                memory.bytes(address, std::max({layout.next_thread, layout.pthread, layout.tid}) +
                                          sizeof address);
            const auto word = [&](uint32_t at) {
                return load<uint64_t>(&bytes[at], std::endian::little);
            };
            states.push_back({address, word(layout.pthread), layout.tid ? word(layout.tid) : 0,
                              word(layout.next_thread)});
        }
    return states;
}

// Where the `struct pthread` of glibc has the kernel's id, and then that of musl.
bool pthread_has_tid(const Layout& layout, const ProcessMemory& memory, uint64_t pthread,
                     int32_t tid) {
    constexpr std::array<uint32_t, 2> on_x86 = {0x2d0, 0x30}, elsewhere = {0xd0, 0x20};
    return std::ranges::any_of(layout.machine == EM_X86_64 ? on_x86 : elsewhere, [&](uint32_t at) {
        int32_t found = 0;
        const ProcessMemory::Piece piece = ProcessMemory::piece_for(pthread + at, found);
        return memory.read_pieces({&piece, 1}) && found == tid;
    });
}

bool has_frames(const Layout& layout, const ProcessMemory& memory, const ThreadState& state) {
    const uint64_t holder =
        layout.cframe ? memory.word(state.address + layout.cframe) : state.address;
    return memory.word(holder + layout.newest_frame) != 0;
}

// glibc keeps the values of the first 32 keys in its `struct pthread`, each after an odd count.
uint64_t slot_of(const ProcessMemory& memory, const ThreadState& state) {
    constexpr size_t end_of_values = 0x520, pair = 2 * sizeof(uint64_t);
    std::array<uint8_t, end_of_values> bytes{};
    memory.read_some(state.pthread, bytes);
    for (Cursor cursor(bytes, std::endian::little); cursor.remaining() >= pair;) {
        const uint64_t count = cursor.u64(), slot = state.pthread + cursor.position();
        if (cursor.u64() == state.address && count % 2 == 1) return slot;
    }
    return 0;
}

} // namespace

// Before 3.11 a state has no id of the kernel's, and after a fork it may have the parent's. Only
// from 3.12 on does the slot follow a thread from one interpreter into another.
std::optional<ThreadPlace> find_thread(const Layout& layout, const ProcessMemory& memory,
                                       uint64_t runtime, int32_t inner_tid) {
    std::vector<ThreadState> states = all_thread_states(layout, memory, runtime);
    const bool is_named = std::ranges::count(states, uint64_t(inner_tid), &ThreadState::tid) > 0;
    std::erase_if(states, [&](const ThreadState& state) {
        return is_named ? state.tid != uint64_t(inner_tid)
                        : !pthread_has_tid(layout, memory, state.pthread, inner_tid);
    });
    if (states.empty()) return std::nullopt;
    constexpr size_t most_of_one_thread = 64;
    states.resize(std::min(states.size(), most_of_one_thread));
    std::stable_partition(states.begin(), states.end(), [&](const ThreadState& state) {
        return has_frames(layout, memory, state);
    });
    if (!layout.since(12)) states.resize(1);
    for (const ThreadState& state : states)
        if (const uint64_t slot = slot_of(memory, state))
            return ThreadPlace{state.address, state.pthread, slot};
    return ThreadPlace{states.front().address, states.front().pthread};
}

} // namespace perfplug::python
