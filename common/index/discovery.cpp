// SPDX-License-Identifier: MIT
#include "common/index/discovery.h"

#include "common/analysis/body.h"

namespace perfplug {
namespace {

// Whether a branch inside a function passes over the point before each instruction.
std::vector<bool> find_spanned(const Body& gap, std::span<const uint64_t> starts) {
    const std::vector<Instruction>& code = gap.instructions();
    std::vector<int32_t> change(code.size() + 1);
    for (const Instruction& branch : code) {
        const bool may_stay =
            branch.via == Instruction::Via::direct && branch.flow != Instruction::Flow::call;
        const Instruction* target = may_stay ? gap.at(branch.target) : nullptr;
        if (!target) continue;
        const auto [low, high] = std::minmax({&branch, target});
        const auto start = std::ranges::upper_bound(starts, low->address);
        if (start != starts.end() && *start <= high->address) continue;
        ++change[low - code.data() + 1];
        --change[high - code.data() + 1];
    }
    std::vector<bool> is_spanned(code.size());
    for (int32_t index = 0, open = 0; index < std::ssize(code); ++index)
        is_spanned[index] = (open += change[index]) > 0;
    return is_spanned;
}

// A function starts at a known entry, or where nothing before it can lead.
void split(const Body& gap, std::span<const uint64_t> starts, std::vector<Function>& functions) {
    const std::vector<bool> is_spanned = find_spanned(gap, starts);
    const Instruction* last = nullptr;
    for (const Instruction& instruction : gap.instructions()) {
        const bool is_entry = std::ranges::binary_search(starts, instruction.address);
        if (instruction.is_padding && !is_entry) continue;
        const bool is_cut_off = last && !last->falls_through() &&
                                last->via != Instruction::Via::table &&
                                !is_spanned[&instruction - gap.instructions().data()];
        if (!last || is_entry || is_cut_off)
            functions.push_back({instruction.address, 0, PERFPLUG_FROM_CODE});
        functions.back().end = instruction.end();
        last = &instruction;
    }
}

} // namespace

std::vector<Text> code_between(const Arch& arch, const ElfView& elf,
                               std::span<const Function> known) {
    std::vector<Text> gaps;
    for (const Section& section : elf.sections()) {
        if (!section.is_code() || section.name.starts_with(".plt") || section.name == ".iplt")
            continue;
        const Text all = arch.decoder.code_of(elf, section);
        uint64_t done = 0;
        const auto add_until = [&](uint64_t end) {
            if (end <= done) return;
            gaps.push_back({all.bytes.subspan(done, end - done), all.address + done, all.order,
                            all.global_pointer});
        };
        for (auto function = std::ranges::lower_bound(known, all.address, {}, &Function::start);
             function != known.end() && function->start - all.address < all.bytes.size();
             ++function) {
            add_until(function->start - all.address);
            done = std::max(done, function->end - all.address);
        }
        add_until(all.bytes.size());
    }
    return gaps;
}

std::optional<std::vector<Function>> discover_functions(const Arch& arch, const ElfView& elf,
                                                        std::span<const Function> known,
                                                        std::vector<uint64_t> starts) {
    // Decoding more would take seconds.
    constexpr uint64_t most_bytes = 16 << 20;
    const std::vector<Text> texts = code_between(arch, elf, known);
    uint64_t total = 0;
    for (const Text& text : texts) total += text.bytes.size();
    if (total > most_bytes) return std::nullopt;

    std::vector<Body> gaps;
    std::vector<Instruction> code;
    for (const Text& text : texts) {
        code.clear();
        arch.decoder.decode(text, code);
        if (std::ranges::all_of(code, &Instruction::is_padding)) continue;
        for (const Instruction& instruction : code)
            if (instruction.flow == Instruction::Flow::call &&
                instruction.via == Instruction::Via::direct)
                starts.push_back(instruction.target);
        gaps.emplace_back(std::exchange(code, {}));
    }
    // After a call that never returns, only a pointer to the next function shows where it starts.
    std::vector<uint64_t> taken;
    for (const Body& gap : gaps)
        for (const Instruction& instruction : gap.instructions())
            if (instruction.via == Instruction::Via::none && instruction.target)
                taken.push_back(instruction.target);
    std::ranges::sort(taken);
    for (const Body& gap : gaps) {
        bool may_end = true;
        for (const Instruction& instruction : gap.instructions()) {
            if (may_end && std::ranges::binary_search(taken, instruction.address))
                starts.push_back(instruction.address);
            if (!instruction.is_padding)
                may_end =
                    !instruction.falls_through() || instruction.flow == Instruction::Flow::call;
        }
    }
    std::ranges::sort(starts);

    std::vector<Function> functions;
    for (const Body& gap : gaps) split(gap, starts, functions);
    std::ranges::sort(functions, {}, &Function::start);
    return functions;
}

} // namespace perfplug
