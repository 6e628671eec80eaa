// SPDX-License-Identifier: MIT
// Which files export and import each name. All address spaces share it, so that a process that
// loads one more library pays for that library alone.
#pragma once

#include <absl/container/inlined_vector.h>

#include "common/repair/code-cache.h"
#include "common/repair/process-code.h"

namespace perfplug {

class FileIndex {
public:
    explicit FileIndex(CodeCache& codes) : codes_(codes) {}

    // Opens those that are new. The result must not outlive this.
    ProcessCode::Files files_of(std::span<const perfplug_module* const> modules, bool are_all);

private:
    struct File {
        bool is_known = false, is_absent = false;
        BinaryIndex* code = nullptr; // null unless it is a program or a library
    };

    // Modules in rising order, by the hash of a name.
    using ByName = HashMap<size_t, absl::InlinedVector<uint32_t, 4>>;

    static void add(ByName& table, const std::vector<size_t>& hashes, uint32_t module);
    const File& file_of(const perfplug_module& module);

    CodeCache& codes_;
    IdTable<File> files_; // by module
    ByName exporters_, importers_;
};

} // namespace perfplug
