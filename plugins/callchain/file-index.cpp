// SPDX-License-Identifier: MIT
#include "plugins/callchain/file-index.h"

#include "common/plugin/linked-files.h"

namespace perfplug {

void FileIndex::add(ByName& table, const std::vector<size_t>& hashes, uint32_t module) {
    table.reserve(table.size() + hashes.size());
    for (const size_t hash : hashes) {
        auto& modules = table[hash];
        const auto* place = std::ranges::lower_bound(modules, module);
        if (place == modules.end() || *place != module) modules.insert(place, module);
    }
}

const FileIndex::File& FileIndex::file_of(const perfplug_module& module) {
    File& file = files_[module.id];
    if (std::exchange(file.is_known, true) || !is_linked_file(&module)) return file;
    file.code = codes_.of(module);
    file.is_absent = !file.code;
    if (file.is_absent) return file;
    add(exporters_, file.code->links().hashes_of_exports(), module.id);
    add(importers_, file.code->links().hashes_of_imports(), module.id);
    return file;
}

ProcessCode::Files FileIndex::files_of(std::span<const perfplug_module* const> modules,
                                       bool are_all) {
    const auto is_member = std::make_shared<std::vector<bool>>();
    for (const perfplug_module* module : modules) {
        const File& file = file_of(*module);
        are_all = are_all && !file.is_absent;
        if (!file.code) continue;
        if (module->id >= is_member->size()) is_member->resize(2 * size_t{module->id} + 1);
        (*is_member)[module->id] = true;
    }
    const auto all = [this, is_member] {
        std::vector<BinaryIndex*> codes;
        for (uint32_t id = 0; id < is_member->size(); ++id)
            if ((*is_member)[id]) codes.push_back(files_.peek(id).code);
        return codes;
    };
    const auto members_in = [&](const ByName& table) {
        return [this, is_member, &table](std::string_view name) {
            std::vector<BinaryIndex*> codes;
            if (const auto found = table.find(Links::hash_of(name)); found != table.end())
                for (const uint32_t id : found->second)
                    if (id < is_member->size() && (*is_member)[id])
                        codes.push_back(files_.peek(id).code);
            return codes;
        };
    };
    return {all, members_in(exporters_), members_in(importers_), are_all};
}

} // namespace perfplug
