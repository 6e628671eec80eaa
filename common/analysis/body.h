// SPDX-License-Identifier: MIT
// A function's instructions, and what each does to the frame pointer on the way there.
#pragma once

#include <vector>

#include "common/machine/instruction.h"

namespace perfplug {

// What the frame pointer may hold when an instruction is reached; one bit for each possibility.
enum Holds : uint8_t { callers_frame = 1, own_frame = 2, something_else = 4 };

class Body {
public:
    explicit Body(std::vector<Instruction> instructions) : instructions_(std::move(instructions)) {}

    const std::vector<Instruction>& instructions() const { return instructions_; }
    const Instruction* at(uint64_t address) const;

private:
    std::vector<Instruction> instructions_;
};

// The `Holds` bits before each instruction, on every path from the first.
std::vector<uint8_t> trace_frame_pointer(const Body& body);

} // namespace perfplug
