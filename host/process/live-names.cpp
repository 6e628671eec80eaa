// SPDX-License-Identifier: MIT
#include "host/process/live-names.h"

#include "common/perf-data/live-name-records.h"

namespace perfplug {

const char* LiveNames::intern(const char* text) {
    if (!text) return nullptr;
    const std::string_view kept(text, strnlen(text, longest_live_text));
    if (const auto known = texts_.find(kept); known != texts_.end()) return known->data();
    return texts_.insert(arena_.copy(std::string(kept).c_str())).first->data();
}

Module& LiveNames::module_for(const char* name, int kind) {
    name = intern(name ? name : "[unknown]");
    const bool is_known = kind == PERFPLUG_MODULE_JIT || kind == PERFPLUG_MODULE_WAIT;
    const auto known_kind = is_known ? perfplug_module_kind(kind) : PERFPLUG_MODULE_LANGUAGE;
    Module*& module = modules_by_name_[{name, known_kind}];
    if (!module) {
        module = &modules_.add(known_kind, name, "");
        module->has_live_names = true;
    }
    return *module;
}

uint32_t LiveNames::add_function(Module& module, const perfplug_symbol& function,
                                 uint32_t inlined_into) {
    const Name* outer = inlined_into == none ? nullptr : names_[inlined_into];
    if (outer && outer->depth == deepest) return inlined_into;
    const char *name = intern(function.name), *file = intern(function.file);
    const Key key(&module, name, file, function.line, function.offset, inlined_into);
    if (const auto known = ids_.find(key); known != ids_.end()) return known->second;

    Name& added = arena_.make(Name{{sizeof function, function.line, name, name, function.offset,
                                    file, nullptr, outer ? &outer->symbol : nullptr, 0},
                                   nullptr,
                                   &module,
                                   outer ? outer->depth + 1 : 1});
    added.flat = &added.symbol;
    if (outer) {
        perfplug_symbol& flat = arena_.make(*outer->flat);
        flat.file = file;
        flat.line = function.line;
        added.flat = &flat;
    }
    names_.push_back(&added);
    return ids_[key] = names_.size() - 1;
}

uint32_t LiveNames::add(const char* module, int kind, const perfplug_symbol& innermost) {
    std::vector<const perfplug_symbol*> functions = {&innermost};
    while (functions.back()->inlined_into && functions.size() < deepest)
        functions.push_back(functions.back()->inlined_into);
    uint32_t id = none;
    for (Module& home = module_for(module, kind); !functions.empty(); functions.pop_back())
        id = add_function(home, *functions.back(), id);
    return id;
}

const perfplug_symbol& LiveNames::outermost(uint32_t id) const {
    const perfplug_symbol* function = &symbol(id);
    while (function->inlined_into) function = function->inlined_into;
    return *function;
}

void LiveNames::start_recording() {
    stored_texts_.clear();
    stored_names_.clear();
}

void LiveNames::read(Bytes record, std::endian order) {
    if (const auto text = decode_live_text(record, order); text && text->number)
        stored_texts_.try_emplace(text->number, intern(text->text.data()));
    const std::optional<LiveNameRecord> name = decode_live_name(record, order);
    if (!name) return;
    const auto text = [&](uint32_t number) {
        const auto found = stored_texts_.find(number);
        return found == stored_texts_.end() ? nullptr : found->second;
    };
    perfplug_symbol function{};
    function.name = text(name->name);
    function.file = text(name->file);
    function.line = name->line;
    function.offset = name->offset;
    const uint32_t outer = name->inlined_into ? stored(name->inlined_into) : none;
    stored_names_.try_emplace(
        name->number,
        add_function(module_for(text(name->module), int(name->kind)), function, outer));
}

uint32_t LiveNames::stored(uint32_t number) {
    const auto found = stored_names_.find(number);
    return found != stored_names_.end() ? found->second
                                        : add(nullptr, PERFPLUG_MODULE_LANGUAGE, {});
}

} // namespace perfplug
