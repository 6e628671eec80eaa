// SPDX-License-Identifier: MIT
#include "common/runtimes/hotspot/code-path.h"

#include "common/base/hash-map.h"

namespace perfplug::jvm {
namespace {

using Flow = Instruction::Flow;
using Effect = StackEffect::Kind;

constexpr size_t longest_instruction = 15;

// Empty outside the code.
Bytes code_from(const Text& code, uint64_t address) {
    const uint64_t at = address - code.address;
    return at < code.bytes.size()
               ? code.bytes.subspan(at, std::min(longest_instruction, code.bytes.size() - at))
               : Bytes();
}

void add_effects(const Arch& arch, const Text& code, const Instruction& instruction,
                 std::vector<StackEffect>& effects) {
    const Registers& registers = arch.abi.registers;
    if (instruction.flow == Flow::call && registers.has_link_register)
        effects.push_back({Effect::clobber, uint8_t(registers.return_address)});
    if (instruction.flow != Flow::goes_on) return;
    effects.push_back({Effect::clobber, StackEffect::other});
    arch.decoder.stack_effects(code_from(code, instruction.address), effects);
}

} // namespace

std::optional<CodePath> shortest_path(const Arch& arch, const Text& code, uint64_t start,
                                      const std::function<PathEnd(const Instruction&)>& ends) {
    constexpr size_t most_visits = 16384; // the unrolled ciphers have thousands of instructions
    struct Visit {
        Instruction instruction;
        size_t came_from = 0;
    };
    std::vector<Visit> visits;
    HashSet<uint64_t> seen;
    std::vector<Instruction> decoded;
    const auto go_to = [&](uint64_t address, size_t from) {
        if (!seen.insert(address).second) return;
        decoded.clear();
        arch.decoder.decode({code_from(code, address), address, code.order}, decoded);
        if (!decoded.empty() && !decoded[0].is_invalid) visits.push_back({decoded[0], from});
    };

    std::optional<size_t> last;
    go_to(start, 0);
    for (size_t i = 0; i < visits.size() && i < most_visits; ++i) {
        const Instruction instruction = visits[i].instruction;
        const PathEnd end = ends(instruction);
        if (end == PathEnd::yes || (end == PathEnd::last_resort && !last)) last = i;
        if (end == PathEnd::yes) break;
        if (instruction.falls_through()) go_to(instruction.end(), i);
        if (instruction.via == Instruction::Via::direct && instruction.flow != Flow::call)
            go_to(instruction.target, i);
    }
    if (!last) return std::nullopt;

    std::vector<size_t> backwards;
    for (size_t i = *last; i != 0;) backwards.push_back(i = visits[i].came_from);
    CodePath path{{}, visits[*last].instruction};
    for (; !backwards.empty(); backwards.pop_back())
        add_effects(arch, code, visits[backwards.back()].instruction, path.effects);
    return path;
}

void keep_effects_on(const Abi& abi, uint64_t registers, std::vector<StackEffect>& effects) {
    const auto bit = [](unsigned reg) { return uint64_t{1} << reg; };
    const uint64_t stack = bit(abi.registers.stack_pointer) | bit(abi.registers.frame_pointer);
    uint64_t needed = registers;
    std::vector<StackEffect> kept;
    for (; !effects.empty(); effects.pop_back()) {
        const StackEffect& effect = effects.back();
        if (effect.kind == Effect::store) {
            if (!(stack & bit(effect.base))) continue;
            needed |= bit(effect.reg);
        } else {
            if (!((needed | stack) & bit(effect.reg))) continue;
            needed &= ~bit(effect.reg);
            if (effect.kind != Effect::clear && effect.kind != Effect::clobber)
                needed |= bit(effect.base);
        }
        kept.push_back(effect);
    }
    effects = {kept.rbegin(), kept.rend()};
}

bool follows_call(const Arch& arch, const Text& code, uint64_t address) {
    constexpr uint64_t longest_call = 8;
    std::vector<Instruction> decoded;
    for (uint64_t start = address - longest_call; start != address; ++start) {
        decoded.clear();
        arch.decoder.decode({code_from(code, start), start, code.order}, decoded);
        if (!decoded.empty() && decoded[0].flow == Flow::call && decoded[0].end() == address)
            return true;
    }
    return false;
}

Word Replay::read_at(Word base, int words) {
    if (!base) return std::nullopt;
    const uint64_t address = *base + int64_t{words} * abi_.word_size;
    for (auto store = stores_.rbegin(); store != stores_.rend(); ++store)
        if (store->first == address) return store->second;
    return sample_.read(address);
}

void Replay::run(std::span<const StackEffect> effects) {
    // Code that moves the stack pointer by an unknown amount reads only what it stores there. So
    // any address will do that is not on the real stack.
    constexpr uint64_t made_up_stack = 1 << 20, alignment = 16;
    for (const StackEffect& effect : effects) {
        const Word base = (*this)[effect.base];
        const Word address = base ? Word(*base + int64_t{effect.offset}) : Word();
        Word& reg = (*this)[effect.reg];
        switch (effect.kind) {
        case Effect::copy: reg = address; break;
        case Effect::store:
            if (address) stores_.emplace_back(*address, reg);
            break;
        case Effect::load: reg = read_at(address); break;
        case Effect::align: reg = base ? Word(*base & -alignment) : Word(); break;
        case Effect::clear: reg = 0; break;
        case Effect::clobber: reg.reset(); break;
        }
        if (Word& top = (*this)[abi_.registers.stack_pointer]; !top) top = made_up_stack;
    }
}

} // namespace perfplug::jvm
