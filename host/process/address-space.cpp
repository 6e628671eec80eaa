// SPDX-License-Identifier: MIT
#include "host/process/address-space.h"

#include <xxhash.h>

#include "common/plugin/linked-files.h"

namespace perfplug {
namespace {

bool adds_nothing(const Mapping& added, const Mapping& old) {
    return added.end <= old.end && added.module == old.module &&
           added.is_executable == old.is_executable && added.bias() == old.bias();
}

const Mapping* mapping_at(const SharedMap<Mapping>& by_end, uint64_t address) {
    const Mapping* next = by_end.first_above(address);
    return next && next->start <= address ? next : nullptr;
}

} // namespace

void AddressSpace::inherit(const AddressSpace& parent, SpaceIds& ids) {
    constexpr size_t most_generations = 16;
    std::vector<int32_t> lineage = {lineage_.front()};
    *this = parent;
    if (has_jit_code_) {
        lineage.insert(lineage.end(), lineage_.begin(), lineage_.end());
        // The oldest stays, as it most likely made the code.
        if (lineage.size() > most_generations) lineage.erase(lineage.end() - 2);
        id_ = ids.next(); // the same addresses may get other names here
    }
    lineage_ = std::move(lineage);
}

std::shared_ptr<const AddressSpace> AddressSpace::snapshot() const {
    if (!snapshot_ || snapshot_->id_ != id_) {
        snapshot_.reset();
        snapshot_ = std::make_shared<AddressSpace>(*this);
    }
    return snapshot_;
}

void AddressSpace::renumber(SpaceIds& ids) {
    snapshot_.reset();
    if (id_ != SpaceIds::empty) id_ = ids.next();
}

void AddressSpace::count(const Mapping& mapping, int change) {
    if (!mapping.is_executable) return;
    const Module& module = *mapping.module;
    has_jit_code_ = has_jit_code_ || module.kind == PERFPLUG_MODULE_JIT;
    if (!is_linked_file(&module)) return;
    const uint32_t* known = mappings_of_file_.find(module.id);
    const uint32_t before = known ? *known : 0, after = before + change;
    mappings_of_file_.set(module.id, after);
    if (before != 0 && after != 0) return;
    if (!known)
        loaded_files_ = &(mapping.module->loads[loaded_files_] = {mapping.module, loaded_files_});
    files_key_ ^= XXH3_64bits(&module.id, sizeof module.id);
}

void AddressSpace::add(const Mapping& mapping) {
    by_end_.set(mapping.end, mapping);
    count(mapping, +1);
}

void AddressSpace::map(const Mapping& mapping, SpaceIds& ids) {
    if (mapping.end <= mapping.start) return;
    // JIT compilers announce the same memory again with each mprotect().
    if (const Mapping* old = mapping_at(by_end_, mapping.start); old && adds_nothing(mapping, *old))
        return;
    unmap(mapping.start, mapping.end, ids);
    add(mapping);
    if (!program_ && is_linked_file(mapping.module)) program_ = mapping.module;
}

void AddressSpace::unmap(uint64_t start, uint64_t end, SpaceIds& ids) {
    id_ = ids.next();
    for (const Mapping& old : overlapping(start, end)) {
        by_end_.erase(old.end);
        count(old, -1);
        if (old.start < start) add(old.part(old.start, start));
        if (old.end > end) add(old.part(end, old.end));
    }
}

void AddressSpace::begin_exec(SpaceIds& ids) {
    before_exec_ = by_end_;
    by_end_.clear();
    mappings_of_file_.clear();
    lineage_.resize(std::min<size_t>(lineage_.size(), 1));
    program_ = nullptr;
    loaded_files_ = nullptr;
    files_key_ = 0;
    has_jit_code_ = false;
    id_ = ids.next();
}

void AddressSpace::end_exec(SpaceIds& ids) {
    before_exec_.clear();
    id_ = ids.next();
}

const Mapping* AddressSpace::find(uint64_t address) const {
    const Mapping* found = mapping_at(by_end_, address);
    return found ? found : mapping_at(before_exec_, address);
}

std::vector<Mapping> AddressSpace::overlapping(uint64_t start, uint64_t end) const {
    std::vector<Mapping> found;
    for (const Mapping* next = by_end_.first_above(start); next && next->start < end;
         next = by_end_.first_above(next->end))
        found.push_back(*next);
    return found;
}

Location AddressSpace::locate(uint64_t address) const {
    const Mapping* mapping = find(address);
    return mapping ? Location{mapping->module, address - mapping->bias(), !mapping->is_executable}
                   : Location{};
}

const Mapping* AddressSpace::code_mapping_at(uint64_t address) const {
    const Mapping* mapping = find(address);
    return mapping && mapping->is_executable ? mapping : nullptr;
}

std::vector<perfplug_mapping> AddressSpace::code_mappings() const {
    std::vector<perfplug_mapping> result;
    by_end_.for_each([&](const Mapping& mapping) {
        if (mapping.is_executable) result.push_back(mapping.for_plugins());
    });
    return result;
}

} // namespace perfplug
