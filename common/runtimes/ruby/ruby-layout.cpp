// SPDX-License-Identifier: MIT
#include "common/runtimes/ruby/ruby-layout.h"

#include "common/runtimes/loaded-runtime.h"

namespace perfplug::cruby {
namespace {

constexpr Layout layouts[] = {
    {.version = "3.1",
     .thread_context = 40,
     .native_thread = 0,
     .tid = 88,
     .frame_size = 64,
     .line_entries = 120,
     .local_iseq = 176,
     .singleton_flag = 0x1000,
     .class_variables = ClassVariables::in_table,
     .has_fixed_slots = true},
    {.version = "3.2",
     .thread_context = 48,
     .native_thread = 40,
     .tid = 16,
     .frame_size = 64,
     .line_entries = 112,
     .local_iseq = 168,
     .singleton_flag = 0x1000,
     .class_variables = ClassVariables::by_shape},
    {.version = "3.3",
     .thread_context = 48,
     .native_thread = 40,
     .tid = 24,
     .frame_size = 56,
     .line_entries = 112,
     .local_iseq = 168,
     .singleton_flag = 0x1000,
     .class_path = 152,
     .attached_object = 128},
    {.version = "3.4",
     .thread_context = 48,
     .native_thread = 40,
     .tid = 24,
     .frame_size = 56,
     .line_entries = 112,
     .local_iseq = 168,
     .singleton_flag = 0x2000,
     .class_path = 152,
     .attached_object = 128},
    {.version = "4.0",
     .thread_context = 48,
     .native_thread = 40,
     .tid = 24,
     .frame_size = 56,
     .line_entries = 112,
     .local_iseq = 176,
     .singleton_flag = 0x2000,
     .class_path = 152,
     .attached_object = 136},
};

} // namespace

const Layout& layout_of(const ElfView& elf) {
    require_known_machine(elf);
    const std::optional<ElfSymbol> symbol = find_symbol(elf, "ruby_version");
    if (!symbol) fail("this Ruby doesn't tell its version");
    const std::string_view version =
        Cursor(elf.bytes_at(symbol->value), elf.order()).terminated_text();
    for (const Layout& layout : layouts)
        if (version.substr(0, version.rfind('.')) == layout.version) return layout;
    fail("this is Ruby {:.16}, and only {} to {} can be read", version, layouts[0].version,
         std::end(layouts)[-1].version);
}

} // namespace perfplug::cruby
