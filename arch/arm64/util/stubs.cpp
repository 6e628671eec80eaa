// SPDX-License-Identifier: MIT
#include "arch/arm64/util/hooks.h"
#include "arch/arm64/util/opcodes.h"

namespace perfplug::arm64 {
namespace {

constexpr uint32_t bti_c = 0xd503245f, br_x17 = 0xd61f0220;
constexpr uint32_t push_x16_x30 = 0xa9bf7bf0; // starts the entry that calls the dynamic linker
constexpr uint64_t longest_stub = 20;         // from its adrp on

} // namespace

// [bti c]; adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; [autia1716]; br x17
std::vector<Stub> find_stubs(const ElfView& elf) {
    std::vector<Stub> stubs;
    for (const Section& section : elf.sections()) {
        if (!section.is_code() || !(section.name.starts_with(".plt") || section.name == ".iplt"))
            continue;
        const Text text{elf.contents(section), section.header.sh_addr};
        for_each_word(text, [&](uint32_t word, uint64_t address) {
            const uint32_t before = word_in(text, address - 4), load = word_in(text, address + 4);
            if (!adrp.matches(word) || !ldr_immediate.matches(load) || before == push_x16_x30)
                return;
            uint64_t end = address + 4;
            while (end < address + longest_stub && word_in(text, end - 4) != br_x17) end += 4;
            stubs.push_back({before == bti_c ? address - 4 : address, end,
                             address_by(word, address) + 8 * immediate12(load)});
        });
    }
    return stubs;
}

} // namespace perfplug::arm64
