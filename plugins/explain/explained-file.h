// SPDX-License-Identifier: MIT
// The file to explain, as `check` names it: linked or not, compressed, or LIBRARY(MEMBER).
#pragma once

#include <elfutils/libdw.h>

#include "common/plugin/index.h"

namespace perfplug {

class ExplainedFile {
public:
    ExplainedFile(Host host, const std::string& path);
    ExplainedFile(const ExplainedFile&) = delete;

    const BinaryIndex& code() { return *code_; }
    // Its addresses are then our own, and mean nothing to a user.
    bool is_object() const { return is_object_; }

private:
    std::optional<ElfFile> file_; // unless the host can open it, with its separate debug file
    std::optional<BinaryIndex> own_code_;
    const BinaryIndex* code_ = nullptr;
    bool is_object_ = false;
};

} // namespace perfplug
