// SPDX-License-Identifier: MIT
// The index and the link map, for plugins that have only the public ABI.
#include "common/index/link-map.h"

namespace perfplug {
namespace {

// Fills as much of the caller's struct as it has. No exception may cross the ABI.
template <class Answer, class Find>
int answer(const perfplug_index* index, Answer* given, Find find) noexcept try {
    std::optional<Answer> found = find(static_cast<const BinaryIndex&>(*index));
    if (!found) return PERFPLUG_SKIP;
    found->size = std::min<uint32_t>(given->size, sizeof(Answer));
    std::memcpy(given, &*found, found->size);
    return PERFPLUG_OK;
} catch (const std::exception&) {
    return PERFPLUG_FAILED;
}

int find_function(const perfplug_index* index, uint64_t address, perfplug_function* given) {
    return answer(index, given, [&](const BinaryIndex& code) -> std::optional<perfplug_function> {
        const Function* function = code.functions().at(address);
        if (!function) return std::nullopt;
        return {{0, uint8_t(function->source), code.is_root(*function), function->start,
                 function->end}};
    });
}

int find_unwind_row(const perfplug_index* index, uint64_t address, perfplug_unwind_row* given) {
    const auto slot_of = [](RegisterRule rule) {
        return rule.kind == RegisterRule::Kind::at_offset ? rule.operand : PERFPLUG_NOT_SAVED;
    };
    return answer(index, given, [&](const BinaryIndex& code) -> std::optional<perfplug_unwind_row> {
        const FrameRow* row = code.row_at(address);
        if (!row) return std::nullopt;
        const bool has_base = row->cfa.base != CfaRule::no_register;
        return {{0, has_base ? int32_t(row->cfa.base) : -1, has_base ? row->cfa.offset : 0,
                 slot_of(row->return_address), slot_of(row->frame_pointer),
                 code.rule_at(address).state == FrameState::framed,
                 code.cfi().entry_at(address)->start + row->end}};
    });
}

int find_exit(const perfplug_index* index, uint64_t address, size_t number, perfplug_exit* given) {
    return answer(index, given, [&](const BinaryIndex& code) -> std::optional<perfplug_exit> {
        const Function* function = code.functions().at(address);
        if (!function || number >= code.exits(*function).size()) return std::nullopt;
        const Exit& exit = code.exits(*function)[number];
        const Slot* slot =
            exit.via == Instruction::Via::slot ? code.links().slot_at(exit.target) : nullptr;
        return {{0, exit.return_address, exit.via == Instruction::Via::direct ? exit.target : 0,
                 slot && !slot->name.empty() ? slot->name.data() : nullptr}};
    });
}

const perfplug_index* find_definition(const perfplug_link_map* map, const char* name, size_t number,
                                      uint64_t* address) noexcept try {
    for (const BinaryIndex* file :
         static_cast<const LinkMap&>(*map).exporting(name).value_or(LinkMap::Files()))
        for (const Links::Export& exported : file->links().exported(name))
            if (number-- == 0) {
                *address = exported.definition.address;
                return file;
            }
    return nullptr;
} catch (const std::exception&) {
    return nullptr;
}

} // namespace

LinkMap::LinkMap() : perfplug_link_map{sizeof(perfplug_link_map), find_definition} {}

perfplug_index index_interface() {
    return {sizeof(perfplug_index), find_function, find_unwind_row, find_exit};
}

} // namespace perfplug
