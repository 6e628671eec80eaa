// SPDX-License-Identifier: MIT
#include "host/address-space.h"

namespace perfplug {
namespace {

bool adds_nothing(const Mapping& added, const Mapping& old) {
    return added.end <= old.end && added.module == old.module && !old.precedes_exec &&
           added.is_executable == old.is_executable &&
           added.start - added.offset == old.start - old.offset;
}

} // namespace

void AddressSpace::map(const Mapping& mapping, SpaceIds& ids) {
    if (mapping.end <= mapping.start) return;
    // JIT compilers announce the same memory again with each mprotect().
    if (const Mapping* old = find(mapping.start); old && adds_nothing(mapping, *old)) return;
    unmap(mapping.start, mapping.end, ids);
    by_end_[mapping.end] = mapping;
}

void AddressSpace::unmap(uint64_t start, uint64_t end, SpaceIds& ids) {
    id_ = ids.next();
    for (auto at = by_end_.upper_bound(start); at != by_end_.end() && at->second.start < end;) {
        Mapping& old = at->second;
        if (old.start < start) {
            Mapping& below = by_end_[start] = old;
            below.end = start;
        }
        if (old.end > end) {
            old.offset += end - old.start;
            old.start = end;
            return;
        }
        at = by_end_.erase(at);
    }
}

void AddressSpace::begin_exec(SpaceIds& ids) {
    for (auto& [end, mapping] : by_end_) mapping.precedes_exec = true;
    is_in_exec_ = true;
    id_ = ids.next();
}

void AddressSpace::end_exec(SpaceIds& ids) {
    std::erase_if(by_end_, [](const auto& entry) { return entry.second.precedes_exec; });
    is_in_exec_ = false;
    id_ = ids.next();
}

const Mapping* AddressSpace::find(uint64_t address) const {
    const auto at = by_end_.upper_bound(address);
    return at != by_end_.end() && at->second.start <= address ? &at->second : nullptr;
}

Location AddressSpace::locate(uint64_t address) const {
    const Mapping* mapping = find(address);
    return mapping ? Location{mapping->module, address - mapping->start + mapping->offset}
                   : Location{};
}

std::vector<perfplug_mapping> AddressSpace::code_mappings() const {
    std::vector<perfplug_mapping> result;
    for (const auto& [end, mapping] : by_end_)
        if (mapping.is_executable && !mapping.precedes_exec)
            result.push_back(
                {sizeof(perfplug_mapping), mapping.module, mapping.start, end, mapping.offset});
    return result;
}

} // namespace perfplug
