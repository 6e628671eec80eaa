// SPDX-License-Identifier: MIT
// Generated code has no CFI, and a sample may find it anywhere: in a prologue, between a push and
// its pop, in hand-written assembly. But every path onward leads to a place where the frame is
// known, such as a return. So we find the shortest, and do to the sample's registers what it would.
#pragma once

#include <functional>

#include "common/machine/arch.h"
#include "common/unwind/machine.h"

namespace perfplug::jvm {

enum class PathEnd : uint8_t { no, last_resort, yes };

struct CodePath {
    std::vector<StackEffect> effects; // of all instructions before the last
    Instruction last;
};

// It takes branches either way, and steps over calls. `ends` is asked about each instruction.
std::optional<CodePath> shortest_path(const Arch& arch, const Text& code, uint64_t start,
                                      const std::function<PathEnd(const Instruction&)>& ends);
// Drops the effects that matter neither to the stack nor to these registers, a bit for each.
void keep_effects_on(const Abi& abi, uint64_t registers, std::vector<StackEffect>& effects);
bool follows_call(const Arch& arch, const Text& code, uint64_t address);

// The registers, by StackEffect's numbers, and the stack, as they will be further along a path.
class Replay {
public:
    // With no register known.
    Replay(const Abi& abi, const Machine& sample) : abi_(abi), sample_(sample) {}

    void run(std::span<const StackEffect> effects);
    Word& operator[](unsigned reg) { return registers_.at(reg); }
    Word read_at(Word base, int words = 0);

private:
    const Abi& abi_;
    Machine sample_;
    std::array<Word, StackEffect::other + 1> registers_{};
    std::vector<std::pair<uint64_t, Word>> stores_;
};

} // namespace perfplug::jvm
