// SPDX-License-Identifier: MIT
// The file to explain, as `check` names it: linked or not, compressed, or LIBRARY(MEMBER).
#pragma once

#include "common/check/image.h"
#include "common/plugin/index.h"

namespace perfplug {

class ExplainedFile {
public:
    ExplainedFile(Host host, const std::string& path);
    ExplainedFile(const ExplainedFile&) = delete;

    const BinaryIndex& code() { return *code_; }
    // Its addresses are then our own, and mean nothing to a user.
    bool is_object() const { return image_ && image_->is_relocatable(); }

private:
    std::optional<ElfFile> file_; // unless the host can open it, with its separate debug file
    std::optional<check::Image> image_;
    const BinaryIndex* code_ = nullptr;
};

} // namespace perfplug
