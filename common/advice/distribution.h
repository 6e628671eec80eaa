// SPDX-License-Identifier: MIT
// Whether a distribution built a binary, and where that keeps its debug symbols.
#pragma once

#include <string>

#include "common/elf/elf-file.h"

namespace perfplug {

// Each is empty if it isn't known.
struct DebugSource {
    std::string package, server;
};

// The file name in .gnu_debuglink, or "".
std::string_view debug_link_of(const ElfView& elf);

// By the marks that packaging leaves in a file, and by its recorded path.
bool is_packaged(const ElfView& elf, std::string_view path);
// For such a file. `root` holds the recorded machine's files; it is "" for this machine's own, and
// absent if they aren't at hand.
DebugSource debug_source_of(const ElfView& elf, std::string_view path,
                            const std::optional<std::string>& root);
// The package with the vmlinux of a distribution's kernel, or "".
std::string kernel_debug_package(std::string_view release);

} // namespace perfplug
