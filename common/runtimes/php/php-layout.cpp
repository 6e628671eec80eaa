// SPDX-License-Identifier: MIT
#include "common/runtimes/php/php-layout.h"

#include "common/runtimes/loaded-runtime.h"

namespace perfplug::zend {
namespace {

constexpr Layout layouts[] = {
    {.version = "8.2",
     .current_frame = 488,
     .last = 80,
     .opcodes = 88,
     .file = 152,
     .lines = 160,
     .generator_parent = 152,
     .placeholder_frame = 184},
    {.version = "8.3",
     .current_frame = 488,
     .last = 76,
     .opcodes = 80,
     .file = 144,
     .lines = 152,
     .generator_parent = 152,
     .placeholder_frame = 184},
    {.version = "8.4",
     .current_frame = 488,
     .last = 96,
     .opcodes = 104,
     .file = 168,
     .lines = 176,
     .generator_parent = 152,
     .placeholder_frame = 184},
    {.version = "8.5",
     .current_frame = 512,
     .last = 96,
     .opcodes = 104,
     .file = 168,
     .lines = 176,
     .generator_parent = 152,
     .placeholder_frame = 184},
};

// No symbol has it, but a header for responses does.
std::string_view version_of(const ElfView& elf) {
    constexpr std::string_view header = "X-Powered-By: PHP/";
    const Section* section = elf.section(".rodata");
    const std::string_view constants = section ? text_of(elf.contents(*section)) : "";
    const size_t start = constants.find(header);
    if (start == constants.npos) fail("this PHP doesn't tell its version");
    const std::string_view version = constants.substr(start + header.size(), 16);
    return version.substr(0, version.find('\0'));
}

} // namespace

const Layout& layout_of(const ElfView& elf) {
    require_known_machine(elf);
    const std::string_view version = version_of(elf);
    if (find_symbol(elf, "executor_globals_offset"))
        fail("this is a thread-safe (ZTS) PHP {}, and only other builds can be read", version);
    for (const Layout& layout : layouts)
        if (version.substr(0, version.rfind('.')) == layout.version) return layout;
    fail("this is PHP {}, and only {} to {} can be read", version, layouts[0].version,
         std::end(layouts)[-1].version);
}

} // namespace perfplug::zend
