// SPDX-License-Identifier: MIT
#pragma once

#include "common/machine/arch.h"
#include "common/runtimes/hotspot/debug-streams.h"
#include "common/runtimes/hotspot/vm-structs.h"

namespace perfplug::jvm {

// What the JVM's generated code keeps where. Its tables say nothing of this.
struct Port {
    // By DWARF's numbers: the interpreter's pointer to the current bytecode, and the stack pointer
    // of whoever enters the interpreter.
    uint8_t bcp_register = 0, sender_sp_register = 0;
    // In words from an interpreted frame's frame pointer.
    int sender_sp_slot = -1, method_slot = -3, bcp_slot = 0;
    // For an indirect jump: the register that holds its target, unless memory does.
    std::optional<uint8_t> (*jump_register)(const Text& code, const Instruction& jump) = nullptr;
    // Whether the instructions before it have put a constant there.
    bool (*is_far_jump)(const Text& code, const Instruction& jump) = nullptr;
};

// A running JVM.
struct Jvm {
    // Throws an Error for a version or a machine that we don't know.
    explicit Jvm(const LoadedRuntime& library);

    const ProcessMemory& memory;
    VmStructs structs;
    unsigned version; // of Java
    Port port;
    const Arch& arch;
    NumberCode number_code;
};

// For a read that has an alternative.
template <class Read>
auto unless_unverified(Read read) -> std::optional<decltype(read())> {
    try {
        return read();
    } catch (const Unverified&) {
        return std::nullopt;
    } catch (const OutOfBounds&) {
        return std::nullopt;
    }
}

} // namespace perfplug::jvm
