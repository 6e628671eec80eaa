// SPDX-License-Identifier: MIT
// Rust's stacks follow C's rules, but its compiler has a flag of its own for frame pointers.
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

// Stripping may drop .comment, but the library's panic messages keep the paths of its source.
bool has_rust(const ElfView& elf) {
    return section_holds(elf, ".comment", "rustc version") ||
           section_holds(elf, ".rodata", "library/core/src/");
}

} // namespace

extern constexpr Runtime rust = {
    .key = "rust",
    .name = "Rust",
    .is_in = has_rust,
    .to_keep_frames = "Build Rust with `RUSTFLAGS='-C force-frame-pointers=yes'`",
    .waits = {.wrappers = R"(<?(core|parking_lot|parking_lot_core|crossbeam_\w+|mio)::.*)"},
};

} // namespace perfplug
