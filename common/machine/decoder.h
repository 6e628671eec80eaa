// SPDX-License-Identifier: MIT
// How to read an architecture's code.
#pragma once

#include <functional>
#include <vector>

#include "common/disassembly/disassembly.h"
#include "common/elf/elf-file.h"
#include "common/machine/frame-shape.h"
#include "common/machine/instruction.h"

namespace perfplug {

struct Decoder {
    // Optional: the address that a file's code keeps in a register to reach its GOT.
    uint64_t (*global_pointer)(const ElfView& elf) = nullptr;
    void (*decode)(const Text& text, std::vector<Instruction>& instructions) = nullptr;
    // Whether the bytes before `address` read as a call.
    bool (*follows_call)(const ElfView& elf, uint64_t address) = nullptr;
    // Optional: what one instruction that goes on does to registers and the stack. With it, code
    // without CFI can be judged and unwound.
    void (*stack_effects)(Bytes code, std::vector<StackEffect>& effects) = nullptr;
    // All stubs of a linked file, by address.
    std::vector<Stub> (*find_stubs)(const ElfView& elf) = nullptr;
    // Optional, where decode() is too slow for a whole file. It may report too much.
    void (*scan_references)(const Text& text,
                            const std::function<void(const Reference&)>& report) = nullptr;
    // With a CloneCall: where code that starts with tests of its result goes on, if that is zero or
    // else positive.
    uint64_t (*after_clone_tests)(const Text& text, bool is_zero) = nullptr;
    // Optional: the instructions as people read them.
    Disassembly (*disassemble)(const Text& text, unsigned word_size) = nullptr;

    Text code_of(const ElfView& elf, const Section& section) const {
        return {elf.contents(section), section.header.sh_addr, elf.order(),
                global_pointer ? global_pointer(elf) : 0};
    }
};

inline bool is_plt(const Section& section) {
    return section.is_code() && (section.name.starts_with(".plt") || section.name == ".iplt");
}

// For PLTs whose stubs have one or two units. slot_of(code, address) gives the slot if the code
// starts with a stub, and may run off its end.
template <class SlotOf>
std::vector<Stub> find_plt_stubs(const ElfView& elf, size_t unit, SlotOf slot_of) {
    std::vector<Stub> stubs;
    for (const Section& section : elf.sections()) {
        const Bytes bytes = is_plt(section) ? elf.contents(section) : Bytes();
        for (size_t at = 0; at < bytes.size(); at += unit) try {
                const uint64_t start = section.header.sh_addr + at;
                const std::optional<uint64_t> slot = slot_of(bytes.subspan(at), start);
                if (!slot) continue;
                if (!stubs.empty() && stubs.back().start < start)
                    stubs.back().end = std::min(stubs.back().end, start);
                stubs.push_back({start, start + std::min(2 * unit, bytes.size() - at), *slot});
            } catch (const OutOfBounds&) { // a stub that is cut off is none
            }
    }
    return stubs;
}

} // namespace perfplug
