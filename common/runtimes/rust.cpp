// SPDX-License-Identifier: MIT
// Rust's stacks follow C's rules, but its compiler has a flag of its own for frame pointers.
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

// Stripping may drop .comment, but the library's panic messages keep the paths of its source.
bool has_rust(const ElfView& elf) {
    const auto holds = [&](std::string_view name, std::string_view text) {
        const Section* section = elf.section(name);
        const Bytes bytes = section ? elf.contents(*section) : Bytes();
        return !bytes.empty() && memmem(bytes.data(), bytes.size(), text.data(), text.size());
    };
    return holds(".comment", "rustc version") || holds(".rodata", "library/core/src/");
}

} // namespace

extern const Runtime rust;
constexpr Runtime rust = {
    .key = "rust",
    .name = "Rust",
    .is_in = has_rust,
    .to_keep_frames = "Build Rust with `RUSTFLAGS='-C force-frame-pointers=yes'`",
};

} // namespace perfplug
