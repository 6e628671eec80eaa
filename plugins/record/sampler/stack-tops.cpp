// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/stack-tops.h"

#include "common/base/text.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

// `startstack` of proc(5), or 0. The fields before the name's end are two.
uint64_t first_stack_pointer(int32_t pid) {
    constexpr size_t startstack = 28 - 3;
    const std::string line = text_of_file(fmt::format("/proc/{}/stat", pid));
    const auto fields = split(std::string_view(line).substr(line.rfind(')') + 1), ' ');
    return fields.size() > startstack ? parse_number<uint64_t>(fields[startstack]).value_or(0) : 0;
}

} // namespace

// Asking costs as much as a few dumps, so a short process is not asked.
size_t StackTops::frame_bytes(int32_t pid, uint64_t stack_pointer, size_t dump_size) {
    constexpr uint64_t samples_until_asked = 16, margin = 256;
    Process& process = processes_[pid];
    if (++process.samples == samples_until_asked) process.top = first_stack_pointer(pid);
    const uint64_t used = process.top - stack_pointer;
    return used < dump_size ? std::min<size_t>(used + margin, dump_size) : dump_size;
}

} // namespace perfplug::record
