// SPDX-License-Identifier: MIT
#pragma once

#include <any>

#include "common/elf/elf-file.h"
#include "common/runtimes/process-memory.h"

namespace perfplug {

// A runtime's file in a running process, which may not have started the runtime yet. The file and
// the memory outlive any reader that is made from this.
struct LoadedRuntime {
    const ElfView& elf;
    uint64_t bias; // from the file's addresses to the process's
    const ProcessMemory& memory;
    // For an InterpreterReader: a place for what the readers of all processes with this file share,
    // or null. Only one of them runs at a time.
    std::any* shared = nullptr;
};

std::optional<ElfSymbol> find_symbol(const ElfView& elf, std::string_view name);
// Throws an Error unless it is x86-64 or arm64.
void require_known_machine(const ElfView& elf);

// What is in that place, which `make` gives the first time.
template <class Shared, class Make>
std::shared_ptr<Shared> shared_by_readers(const LoadedRuntime& loaded, const Make& make) {
    if (const auto* known = std::any_cast<std::shared_ptr<Shared>>(loaded.shared)) return *known;
    auto made = std::make_shared<Shared>(make());
    if (loaded.shared) *loaded.shared = made;
    return made;
}

} // namespace perfplug
