// SPDX-License-Identifier: MIT
#include "common/repair/process-code.h"

namespace perfplug {
namespace {

// An ifunc stands for every function whose address its resolver takes.
void add_defined(const BinaryIndex& code, Definition definition, ProcessCode::Targets& targets) {
    const Function* function = code.functions().at(definition.address);
    if (!function) {
        // A call to a weak symbol that nothing defines leads outside the code.
        targets.is_unread |=
            std::ranges::any_of(code.elf().sections(), [&](const Section& section) {
                return section.is_code() && section.contains(definition.address);
            });
        return;
    }
    if (!definition.is_resolver) return targets.functions.push_back({&code, function});
    const size_t known = targets.functions.size();
    for (const Instruction& instruction : code.body(*function).instructions())
        if (const Function* choice = instruction.via == Instruction::Via::none
                                         ? code.functions().at(instruction.target)
                                         : nullptr)
            targets.functions.push_back({&code, choice});
    if (targets.functions.size() == known) targets.by_pointer = true;
}

// Itself, and the ifuncs that may choose it.
std::vector<Definition> definitions_of(FunctionRef callee) {
    const BinaryIndex& code = *callee.code;
    std::vector<Definition> definitions{{callee.function->start, false}};
    for (const Reference& reference : code.references_to(callee.function->start)) {
        const Function* referrer =
            reference.takes_address ? code.functions().at(reference.from) : nullptr;
        if (referrer && code.links().is_resolver(referrer->start))
            definitions.push_back({referrer->start, true});
    }
    return definitions;
}

} // namespace

// Whichever file the dynamic linker preferred, and whichever version of the symbol.
ProcessCode::Targets ProcessCode::targets_named(std::string_view name) const {
    Targets targets;
    const std::optional<LinkMap::Files> exporters = files_.exporting(name);
    targets.is_unread = !exporters;
    if (!exporters) return targets;
    for (const BinaryIndex* code : *exporters)
        for (const Links::Export& exported : code->links().exported(name))
            add_defined(*code, exported.definition, targets);
    targets.is_elsewhere = targets.functions.empty() && !files_.is_complete();
    return targets;
}

ProcessCode::Targets ProcessCode::targets(const BinaryIndex& from, const Exit& exit) const {
    using Via = Instruction::Via;
    const Slot* slot = exit.via == Via::slot ? from.links().slot_at(exit.target) : nullptr;
    if (slot && !slot->name.empty())
        return by_name_.get(slot->name, [&] { return targets_named(slot->name); });
    Targets targets;
    if (slot || exit.via == Via::direct)
        add_defined(from, slot ? slot->definition : Definition{exit.target}, targets);
    else
        targets.by_pointer = exit.via != Via::gate;
    return targets;
}

std::vector<std::string_view> ProcessCode::names_of(FunctionRef callee) {
    std::vector<std::string_view> names;
    for (const Definition definition : definitions_of(callee))
        for (const Links::Export& exported : callee.code->links().exported(definition))
            names.push_back(exported.name);
    return names;
}

bool ProcessCode::looks_up_names() const {
    const auto is_imported = [&](std::string_view name) {
        const std::optional<LinkMap::Files> importers = files_.importing(name);
        return !importers || std::ranges::any_of(*importers, [&](const BinaryIndex* code) {
            return !code->links().slots_with({name, {}}).empty();
        });
    };
    return looks_up_names_.get([&] { return is_imported("dlsym") || is_imported("dlvsym"); });
}

// Its own address, and each slot that may hold it. Nothing if too many files call it.
std::optional<std::vector<Site>> ProcessCode::aliases(FunctionRef callee) const {
    std::vector<Site> aliases{{callee.code, callee.function->start}};
    const auto add_slots = [&](const BinaryIndex* code, const Slot& content) {
        for (const Links::PlacedSlot& slot : code->links().slots_with(content))
            aliases.push_back({code, slot.address});
    };
    for (const Definition definition : definitions_of(callee))
        add_slots(callee.code, {"", definition});
    for (const std::string_view name : names_of(callee)) {
        const std::optional<LinkMap::Files> importers = files_.importing(name);
        if (!importers) return std::nullopt;
        for (const BinaryIndex* code : *importers) add_slots(code, {name, {}});
    }
    return aliases;
}

std::optional<std::vector<FunctionRef>> ProcessCode::likely_callers(FunctionRef callee) const {
    const std::optional<std::vector<Site>> places = aliases(callee);
    if (!places) {
        callee.code->give_up(GivenUp::backward_search, callee.function->start);
        return std::nullopt;
    }
    std::vector<FunctionRef> callers;
    for (const auto& [code, address] : *places) {
        if (code->is_unsearchable()) {
            code->give_up(GivenUp::large_binary, address);
            return std::nullopt;
        }
        for (const Reference& reference : code->references_to(address)) {
            if (reference.takes_address) continue;
            const FunctionRef caller{code, code->functions().at(reference.from)};
            if (caller ? code->is_unread(*caller.function)
                       : code->functions().may_have_missed(reference.from)) {
                code->give_up(GivenUp::unread_code, reference.from);
                return std::nullopt;
            }
            if (caller && (callers.empty() || callers.back() != caller)) callers.push_back(caller);
        }
    }
    return callers;
}

bool ProcessCode::leads_to(const BinaryIndex& from, const Exit& exit, FunctionRef callee) const {
    // Most exits are plain calls of other functions.
    if (exit.via == Instruction::Via::direct &&
        (&from != callee.code || !callee.function->contains(exit.target)))
        return false;
    return std::ranges::count(targets(from, exit).functions, callee) > 0;
}

LinkMap::Files ProcessCode::files_taking_address(FunctionRef callee) const {
    const BinaryIndex& code = *callee.code;
    const auto hands_it_out = [&](const Reference& reference) {
        const Function* referrer =
            reference.takes_address ? code.functions().at(reference.from) : nullptr;
        return reference.takes_address && !(referrer && code.links().is_resolver(referrer->start));
    };
    LinkMap::Files taken_in;
    if (std::ranges::any_of(code.references_to(callee.function->start), hands_it_out))
        taken_in.push_back(&code);
    // If too many files import it, its own stands for them.
    for (const std::string_view name : names_of(callee)) {
        const std::optional<LinkMap::Files> importers = files_.importing(name);
        for (const BinaryIndex* other : importers.value_or(LinkMap::Files{&code}))
            if (!importers || other->links().stores(name)) taken_in.push_back(other);
    }
    return taken_in;
}

} // namespace perfplug
