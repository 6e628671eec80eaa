// SPDX-License-Identifier: MIT
#include "common/runtimes/php/opcache-frames.h"
#include "common/runtimes/php/php-functions.h"
#include "common/runtimes/php/php-reader.h"
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

bool has_php(const ElfView& elf) {
    return defines_symbol(elf, "zend_vm_kind");
}

} // namespace

extern constexpr Runtime php = {
    .key = "php",
    .name = "PHP",
    .is_in = has_php,
    .read_frames = zend::make_opcache_reader,
    .read_interpreter = zend::make_reader,
    .language_module = zend::language_module,
    .interpreter = "execute_ex",
    .waits = {.wrappers = "u?sleep|time_nanosleep|flock|f(read|gets|write)|stream_select"},
};

} // namespace perfplug
