// SPDX-License-Identifier: MIT
#include "host/process/remapped-text.h"

#include "common/plugin/linked-files.h"

namespace perfplug {
namespace {

bool is_in_huge_pages(const Mapping& mapping) {
    constexpr uint64_t smallest_huge_page = 2 << 20;
    return (mapping.start | mapping.end) % smallest_huge_page == 0;
}

bool is_text(const Mapping* mapping) {
    return mapping && mapping->is_executable && is_linked_file(mapping->module);
}

// No record tells of munmap(), so a JIT may have been given the place of a library that was
// unloaded. A program can't be unloaded.
bool is_copy_of(const Mapping& text, const Mapping& copy, const AddressSpace& space,
                const std::function<bool()>& is_jit_process) {
    if (text.module == space.program()) return true;
    if (copy.start < text.start || copy.end > text.end) return false;
    const bool is_exact = copy.start == text.start && copy.end == text.end;
    return copy.is_executable && (is_in_huge_pages(copy) || is_exact) && !is_jit_process();
}

} // namespace

std::vector<Mapping> text_under(const Mapping& copy, const AddressSpace& space,
                                const std::function<bool()>& is_jit_process) {
    std::vector<Mapping> parts;
    for (const Mapping& old : space.overlapping(copy.start, copy.end))
        if (is_text(&old) && is_copy_of(old, copy, space, is_jit_process))
            parts.push_back(old.part(std::max(old.start, copy.start), std::min(old.end, copy.end)));
    return parts;
}

std::optional<Mapping> text_before(const Mapping& tail, const AddressSpace& space) {
    const Mapping* copy = is_text(&tail) ? space.code_mapping_at(tail.start - 1) : nullptr;
    if (!copy || copy->module->kind != PERFPLUG_MODULE_JIT || !is_in_huge_pages(*copy))
        return std::nullopt;
    const Mapping* head = space.code_mapping_at(copy->start - 1);
    // Without a head, the copy starts where the file's code does.
    const bool fits = head ? head->module == tail.module && head->bias() == tail.bias()
                           : copy->start >= tail.bias() && copy->end - copy->start <= tail.offset;
    return fits ? std::optional(tail.part(copy->start, copy->end)) : std::nullopt;
}

} // namespace perfplug
