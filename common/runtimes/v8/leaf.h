// SPDX-License-Identifier: MIT
// Whether interrupted code has a frame, and where its return address is if not. V8's builtins have
// no CFI, often no frame, and move the return address about as they push arguments.
#pragma once

#include <functional>

#include "common/machine/arch.h"
#include "common/runtimes/frame-reader.h"

namespace perfplug::js {

struct Leaf {
    enum class State : uint8_t {
        unknown,
        framed,
        frameless,
        jumps_away, // and so is frameless, if that is a tail call
    };

    State state = State::unknown;
    FrameRegisters caller{}; // for the last two
};

// The bytes from an address on, or none.
using CodeSource = std::function<Bytes(uint64_t address)>;

// Runs at most `budget` instructions ahead on the sample's registers and stack, along any path,
// until one makes, uses or leaves a frame.
Leaf examine_leaf(const Arch& arch, const Machine& sample, const CodeSource& code, uint64_t pc,
                  unsigned budget);

// Without a link register, baseline code leaves it to its first callee to make its frame. Nothing
// if it has got past that call.
std::optional<Leaf> before_baseline_prologue(const Arch& arch, const NativeFrame& frame, Bytes code,
                                             uint64_t start);

// From the record that a frame pointer points to.
FrameRegisters caller_by_record(const Abi& abi, Machine& stack, Word record);

} // namespace perfplug::js
