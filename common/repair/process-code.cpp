// SPDX-License-Identifier: MIT
#include "common/repair/process-code.h"

namespace perfplug {

ProcessCode::Files ProcessCode::Files::of(const std::vector<BinaryIndex*>& codes, bool are_all) {
    const auto all = [codes](auto...) { return codes; };
    return {all, all, all, are_all};
}

const ProcessCode::Files& ProcessCode::files() {
    if (!files_) files_ = load_();
    return *files_;
}

// An ifunc stands for every function whose address its resolver takes.
void ProcessCode::add_defined(BinaryIndex& code, Definition definition, Targets& targets) {
    const Function* function = code.functions().at(definition.address);
    if (!function) {
        // A call to a weak symbol that nothing defines leads outside the code.
        targets.is_unread |=
            std::ranges::any_of(code.elf().sections(), [&](const Section& section) {
                return section.is_code() && section.contains(definition.address);
            });
        return;
    }
    if (!definition.is_resolver) return targets.routines.push_back({&code, function});
    const size_t known = targets.routines.size();
    for (const Instruction& instruction : code.body(*function).instructions())
        if (const Function* choice = instruction.via == Instruction::Via::none
                                         ? code.functions().at(instruction.target)
                                         : nullptr)
            targets.routines.push_back({&code, choice});
    if (targets.routines.size() == known) targets.by_pointer = true;
}

const ProcessCode::Targets& ProcessCode::targets(BinaryIndex& from, const Exit& exit) {
    std::unique_ptr<Targets>& known = targets_[{&from, exit.target, exit.via}];
    if (!known) known = std::make_unique<Targets>(find_targets(from, exit));
    return *known;
}

ProcessCode::Targets ProcessCode::find_targets(BinaryIndex& from, const Exit& exit) {
    Targets targets;
    if (exit.via == Instruction::Via::gate) return targets;
    if (exit.via == Instruction::Via::direct) {
        add_defined(from, {exit.target}, targets);
        return targets;
    }
    const auto& slots = from.links().slots();
    const auto slot = exit.via == Instruction::Via::slot ? slots.find(exit.target) : slots.end();
    if (slot == slots.end()) {
        targets.by_pointer = true;
    } else if (slot->second.name.empty()) {
        add_defined(from, slot->second.definition, targets);
    } else {
        // Whichever file the dynamic linker preferred, and whichever version of the symbol.
        for (BinaryIndex* code : files().exporting(slot->second.name))
            for (const Links::Export& exported : code->links().exported(slot->second.name))
                add_defined(*code, exported.definition, targets);
        targets.is_elsewhere = targets.routines.empty() && !files().are_all;
    }
    return targets;
}

// Itself, and the ifuncs that may choose it.
std::vector<Definition> ProcessCode::definitions_of(FunctionRef routine) {
    BinaryIndex& code = *routine.code;
    std::vector<Definition> definitions{{routine.function->start, false}};
    for (const Reference& reference : code.references_to(routine.function->start)) {
        const Function* referrer =
            reference.takes_address ? code.functions().at(reference.from) : nullptr;
        if (referrer && code.links().is_resolver(referrer->start))
            definitions.push_back({referrer->start, true});
    }
    return definitions;
}

std::vector<std::string_view> ProcessCode::names_of(FunctionRef routine) {
    std::vector<std::string_view> names;
    for (const Definition definition : definitions_of(routine))
        for (const Links::Export& exported : routine.code->links().exported(definition))
            names.push_back(exported.name);
    return names;
}

bool ProcessCode::is_exported(FunctionRef routine) {
    return !names_of(routine).empty();
}

bool ProcessCode::looks_up_names() {
    return std::ranges::any_of(std::array{"dlsym", "dlvsym"}, [&](std::string_view name) {
        return std::ranges::any_of(files().importing(name), [&](BinaryIndex* code) {
            return !code->links().slots_with({name, {}}).empty();
        });
    });
}

// Its own address, and each slot that may hold it. Nothing if too many files call it for any one
// caller to be singled out.
std::optional<std::vector<ProcessCode::Alias>> ProcessCode::aliases(FunctionRef routine) {
    constexpr size_t most_importers = 150;
    std::vector<Alias> aliases{{routine.code, routine.function->start}};
    const auto add_slots = [&](BinaryIndex* code, const Slot& content) {
        for (const uint64_t slot : code->links().slots_with(content))
            aliases.push_back({code, slot});
    };
    for (const Definition definition : definitions_of(routine))
        add_slots(routine.code, {"", definition});
    for (const std::string_view name : names_of(routine)) {
        const std::vector<BinaryIndex*> importers = files().importing(name);
        if (importers.size() > most_importers) return std::nullopt;
        for (BinaryIndex* code : importers) add_slots(code, {name, {}});
    }
    return aliases;
}

std::optional<std::vector<FunctionRef>> ProcessCode::likely_callers(FunctionRef routine) {
    const std::optional<std::vector<Alias>> places = aliases(routine);
    if (!places) {
        routine.code->give_up(GivenUp::backward_search);
        return std::nullopt;
    }
    std::vector<FunctionRef> callers;
    for (const Alias& alias : *places) {
        if (alias.code->is_unsearchable()) {
            alias.code->give_up(GivenUp::large_binary);
            return std::nullopt;
        }
        for (const Reference& reference : alias.code->references_to(alias.address)) {
            if (reference.takes_address) continue;
            const FunctionRef caller{alias.code, alias.code->functions().at(reference.from)};
            if (caller ? alias.code->is_unread(*caller.function)
                       : !alias.code->functions().are_all_known()) {
                alias.code->give_up(GivenUp::unread_code);
                return std::nullopt;
            }
            if (caller && (callers.empty() || callers.back() != caller)) callers.push_back(caller);
        }
    }
    return callers;
}

bool ProcessCode::leads_to(BinaryIndex& from, const Exit& exit, FunctionRef routine) {
    return std::ranges::count(targets(from, exit).routines, routine) > 0;
}

std::vector<BinaryIndex*> ProcessCode::files_taking_address(FunctionRef routine) {
    BinaryIndex& code = *routine.code;
    const auto hands_it_out = [&](const Reference& reference) {
        const Function* referrer =
            reference.takes_address ? code.functions().at(reference.from) : nullptr;
        return reference.takes_address && !(referrer && code.links().is_resolver(referrer->start));
    };
    std::vector<BinaryIndex*> taken_in;
    if (std::ranges::any_of(code.references_to(routine.function->start), hands_it_out))
        taken_in.push_back(&code);
    for (const std::string_view name : names_of(routine))
        for (BinaryIndex* other : files().importing(name))
            if (other->links().stores(name)) taken_in.push_back(other);
    return taken_in;
}

} // namespace perfplug
