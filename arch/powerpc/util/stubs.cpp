// SPDX-License-Identifier: MIT
// powerpc's PLT holds no code: the linker puts stubs among the functions. They look like
//
//   64-bit:   [std r2, N(r1)]; [addis rX, r2, HIGH]; ld r12, LOW(rX or r2); mtctr r12; ...; bctr
//   Power10:  pld r12, SLOT; mtctr r12; bctr
//   32-bit:   [addis r11, r30 or 0, HIGH]; lwz r11, LOW(r11 or r30); mtctr r11; bctr
#include "arch/powerpc/util/hooks.h"
#include "arch/powerpc/util/opcodes.h"

namespace perfplug::powerpc {
namespace {

constexpr unsigned pic_base = 30;
constexpr uint64_t longest_tail = 28; // ELFv1 loads the callee's r2 and r11 after the mtctr

// Given its mtctr; leaves the end open.
std::optional<Stub> head_of_stub(const Text& text, uint64_t move) {
    const uint32_t load = word_in(text, move - 4), before = word_in(text, move - 8);
    const bool has_high = addis.matches(before) && destination(before) == base(load);
    Stub stub{.start = has_high ? move - 8 : move - 4};
    const int64_t offset = (has_high ? high_immediate(before) : 0) + immediate(load);
    const unsigned table = base(has_high ? before : load);

    if (pld_prefix.matches(before))
        return Stub{move - 8, 0, move - 8 + prefixed_immediate(before, load)};
    if (ld.matches(load) && destination(load) == r12 && table == r2) {
        if (save_toc.matches(word_in(text, stub.start - 4))) stub.start -= 4;
        stub.slot = text.global_pointer + offset;
        return stub;
    }
    if (!lwz.matches(load) || destination(load) != r11 || (table != r0 && table != pic_base))
        return std::nullopt;
    if (table == r0) stub.slot = uint32_t(offset); // r30 is whatever each caller made it
    return stub;
}

// Past its bctr, or 0 if this is a call made in line.
uint64_t end_of_stub(const Text& text, uint64_t move) {
    for (uint64_t address = move + 4; address <= move + longest_tail; address += 4) {
        const uint32_t word = word_in(text, address);
        if (is_call(word)) return 0;
        if (bcctr.matches(word)) return is_unconditional(word) ? address + 4 : address + 8;
    }
    return 0;
}

} // namespace

std::vector<Stub> find_stubs(const ElfView& elf) {
    const Section* const tables[] = {elf.section(".plt"), elf.section(".iplt")};
    const auto is_in_plt = [&](uint64_t slot) {
        return std::ranges::any_of(
            tables, [&](const Section* table) { return table && table->contains(slot); });
    };
    std::vector<Stub> stubs;
    for (const Section& section : elf.sections()) {
        if (!section.is_code() || !(tables[0] || tables[1])) continue;
        const Text text = hooks.decoder.code_of(elf, section);
        for_each_word(text, [&](uint32_t word, uint64_t address) {
            std::optional<Stub> stub =
                mtctr.matches(word) ? head_of_stub(text, address) : std::nullopt;
            if (!stub || (stub->slot && !is_in_plt(stub->slot))) return;
            stub->end = end_of_stub(text, address);
            if (stub->end) stubs.push_back(*stub);
        });
    }
    return stubs;
}

} // namespace perfplug::powerpc
