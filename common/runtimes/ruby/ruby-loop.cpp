// SPDX-License-Identifier: MIT
// Packages are stripped, and export neither function from 3.3 on. But rb_iseq_eval() goes on to
// vm_exec(), and of all that it calls only that calls a function as large as the interpreter.
#include "common/runtimes/ruby/ruby-loop.h"

#include <set>

namespace perfplug::cruby {

Loop loop_of(const ElfView& elf) {
    constexpr uint64_t smallest_interpreter = 12 << 10;
    const Cfi cfi(elf, {});
    std::set<const FrameEntry*> candidates;
    if (const FrameEntry* named = function_named(elf, cfi, "rb_vm_exec"))
        candidates = {named};
    else if (const FrameEntry* caller = function_named(elf, cfi, "rb_iseq_eval"))
        for (const DirectBranch& branch : branches_of(elf, cfi, *caller))
            candidates.insert(branch.target);
    std::set<std::pair<const FrameEntry*, const FrameEntry*>> found;
    for (const FrameEntry* candidate : candidates)
        for (const DirectBranch& branch : branches_of(elf, cfi, *candidate))
            if (branch.target->end - branch.target->start >= smallest_interpreter)
                found.emplace(candidate, branch.target);
    if (found.size() != 1) fail("the interpreter's loop can't be found in this build of Ruby");
    return {{cfi, *found.begin()->first}, {cfi, *found.begin()->second}};
}

} // namespace perfplug::cruby
