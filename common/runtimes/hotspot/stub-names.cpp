// SPDX-License-Identifier: MIT
#include "common/runtimes/hotspot/stub-names.h"

namespace perfplug::jvm {

// A StubCodeDesc has the next one, its group, its name, in Java 8 an index, its start and its end.
std::vector<StubNames::Routine> StubNames::read_routines() const {
    constexpr size_t most_routines = 2048, longest_routine_name = 80;
    const size_t start = jvm_.version == 8 ? 4 : 3;
    std::vector<Routine> routines;
    for (uint64_t next = newest_; next && routines.size() < most_routines;) {
        const auto words = jvm_.memory.read<std::array<uint64_t, 6>>(next);
        routines.push_back(
            {words[start], words[start + 1], jvm_.memory.text(words[2], longest_routine_name)});
        next = words[0];
    }
    return routines;
}

std::string StubNames::name_at(const Blob& blob, uint64_t pc) {
    const auto newest = unless_unverified([&] { return list_ ? jvm_.memory.word(list_) : 0; });
    if (newest && std::exchange(newest_, *newest) != *newest)
        routines_ = unless_unverified([&] { return read_routines(); }).value_or(routines_);
    for (const Routine& routine : routines_)
        if (routine.start <= pc && pc < routine.end && blob.contains(routine.start))
            return routine.name;
    return blob.name;
}

} // namespace perfplug::jvm
