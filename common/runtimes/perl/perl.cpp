// SPDX-License-Identifier: MIT
// Perl's stacks are plain C. It is here so that `health` can say why they show no Perl.
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

constexpr std::string_view perl_interpreter = "Perl_runops_standard";

bool has_perl(const ElfView& elf) {
    return defines_symbol(elf, perl_interpreter);
}

} // namespace

extern constexpr Runtime perl = {
    .key = "perl",
    .name = "Perl",
    .is_in = has_perl,
    .interpreter = perl_interpreter,
};

} // namespace perfplug
