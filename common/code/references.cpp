// SPDX-License-Identifier: MIT
// Code's answers that need a pass over the whole file.
#include "common/base/hash-map.h"
#include "common/base/sorted.h"
#include "common/code/code.h"

namespace perfplug {
namespace {

// Pointers that need no relocation record: in a file that isn't PIE, and with packed relocations.
void scan_data(const Arch& arch, const ElfView& elf,
               const std::function<void(const Reference&)>& report) {
    for (const Section& section : elf.sections()) {
        const bool holds_pointers =
            section.name.starts_with(".data") || section.name.ends_with("_array") ||
            (section.name == arch.pointer_section && !section.name.empty()) ||
            section.name == ".got" ||
            (elf.type() == ET_EXEC && section.name.starts_with(".rodata"));
        if (!holds_pointers) continue;
        Cursor words(elf.contents(section), elf.order());
        while (words.remaining() >= elf.word_size())
            report({entry_point(arch, elf, elf.word_size() == 8 ? words.u64() : words.u32()), 0,
                    true});
    }
}

} // namespace

std::vector<Reference> Code::find_references() {
    const std::vector<const Function*> functions = functions_.all();
    HashMap<uint64_t, uint64_t> targets; // to the start of the function or slot
    targets.reserve(functions.size());
    for (const Function* function : functions) {
        targets[function->start] = function->start;
        targets.try_emplace(function->start + arch_.local_entry_offset, function->start);
    }
    for (const auto& [address, slot] : links().slots()) targets[address] = address;

    std::vector<Reference> found;
    const std::function report = [&](const Reference& reference) {
        if (const auto target = targets.find(reference.to); target != targets.end())
            found.push_back({target->second, reference.from, reference.takes_address});
    };
    scan_data(arch_, elf_, report);
    for (const uint64_t address : links().stored_addresses()) report({address, 0, true});

    if (table_)
        for (const TabledFunction& function : table_->functions())
            if (function.is_method) report({function.start, 0, true});

    if (arch_.scan_references) {
        for (const Section& section : elf_.sections())
            if (section.is_code())
                arch_.scan_references(code_of(arch_, elf_, section), elf_.type() != ET_EXEC,
                                      report);
    } else {
        for (const Function* function : functions)
            for (const Instruction& instruction : decode(*function))
                if (instruction.target && !function->is_stub)
                    report({instruction.target, instruction.address,
                            instruction.via == Instruction::Via::none});
    }
    for (const Function& stub : functions_.stubs()) report({stub.slot, stub.start, false});
    std::ranges::sort(found);
    return found;
}

std::span<const Reference> Code::references_to(uint64_t address) {
    if (!references_)
        references_ = is_unsearchable() ? std::vector<Reference>() : find_references();
    return all_with_key(*references_, address, &Reference::to);
}

// A split-stack prologue is a call and then a return. Other code would make that a jump, or align
// the stack around it.
bool Code::resumes_its_caller(const Function& function) {
    const std::span<const Reference> references = references_to(function.start);
    const Function* caller = references.empty() ? nullptr : functions_.at(references[0].from);
    const Instruction* call = caller ? body(*caller).at(references[0].from) : nullptr;
    if (!call || call->flow != Instruction::Flow::call) return false;
    const Instruction* next = body(*caller).at(call->end());
    return next && next->flow == Instruction::Flow::returns && has_entry_stack(call->address);
}

std::span<const Function* const> Code::some_taken_pointer_callers() {
    if (pointer_callers_) return *pointer_callers_;
    // Where functions have frames, such ones are too common to be missed in this many.
    constexpr size_t enough_to_be_ambiguous = 3, most_examined = 150;
    size_t examined = 0;
    std::vector<const Function*>& found = pointer_callers_.emplace();
    const auto calls_pointer = [&](const Exit& exit) {
        const bool is_pointer =
            exit.via == Instruction::Via::pointer ||
            (exit.via == Instruction::Via::slot && !links().slots().contains(exit.target));
        return is_pointer && exit.state == FrameState::framed;
    };
    for (const Function* function : functions_.all()) {
        if (found.size() == enough_to_be_ambiguous || examined == most_examined) break;
        const bool is_taken =
            std::ranges::any_of(references_to(function->start), &Reference::takes_address) ||
            !links().exported(Definition{function->start}).empty();
        examined += is_taken;
        if (is_taken && std::ranges::any_of(exits(*function), calls_pointer))
            found.push_back(function);
    }
    return found;
}

} // namespace perfplug
