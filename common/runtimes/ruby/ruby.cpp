// SPDX-License-Identifier: MIT
#include "common/runtimes/ruby/native-frames.h"
#include "common/runtimes/ruby/ruby-names.h"
#include "common/runtimes/ruby/ruby-reader.h"
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

bool has_ruby(const ElfView& elf) {
    return defines_symbol(elf, "ruby_run_node");
}

} // namespace

extern constexpr Runtime ruby = {
    .key = "ruby",
    .name = "Ruby",
    .is_in = has_ruby,
    .read_frames = cruby::make_native_reader,
    .read_interpreter = cruby::make_reader,
    .language_module = cruby::language_module,
    .interpreter = "rb_vm_exec",
    .waits =
        {.wrappers =
             R"(Kernel#(sleep|system|`|loop)|(Thread(::\w+)?|Monitor|IO|\w*Socket|Process)[#.]\w+)",
         .timers = "Kernel#sleep",
         .joins = "Thread#(join|value)"},
};

} // namespace perfplug
