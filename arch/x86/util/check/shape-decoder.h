// SPDX-License-Identifier: MIT
// Zydis, behind a cache. A large program has millions of instructions but few shapes: the bytes
// before the displacement and immediate decide all the rest. So Zydis sees each shape once, and a
// trie over those bytes answers after that, several times faster.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "arch/x86/util/check/instruction.h"

namespace perfplug::x86::validator {

class ShapeDecoder {
public:
    ShapeDecoder() { forget(); }

    // `bytes` is not empty. What can't be decoded is one byte of Op::invalid.
    Instruction decode(Bytes bytes, uint64_t address) {
        uint32_t node = 0;
        for (const uint8_t byte : bytes) {
            node = nodes_[node][byte];
            if (node == absent) break;
            if (node < first_leaf) continue;
            const Shape& shape = shapes_[node - first_leaf];
            if (shape.length > bytes.size()) break;
            return {shape, bytes.data(), address};
        }
        return {learn(bytes), bytes.data(), address};
    }

    // Calls visit(instruction) for each in turn.
    template <class Visit>
    void sweep(Bytes bytes, uint64_t address, const Visit& visit) {
        for (size_t offset = 0; offset < bytes.size();) {
            const Instruction instruction = decode(bytes.subspan(offset), address + offset);
            offset += instruction.length;
            visit(instruction);
        }
    }

private:
    static constexpr uint32_t absent = 0, first_leaf = 1U << 31;

    Shape learn(Bytes bytes);
    void forget();

    std::vector<std::array<uint32_t, 256>> nodes_;
    std::vector<Shape> shapes_;
};

// In AT&T syntax. `target` stands for the operand of a direct call or jump, unless it is empty.
std::string disassemble(Bytes bytes, std::string_view target);

} // namespace perfplug::x86::validator
