// SPDX-License-Identifier: MIT
// The frame-pointer check of every architecture, on an ELF file or an archive of them.
#include "common/check/check-job.h"
#include "common/check/image.h"
#include "common/check/static-library.h"
#include "common/machine/arch.h"

namespace perfplug::check {
namespace {

void check_elf(Bytes bytes) {
    const ElfFile file = ElfFile::from_memory({bytes.begin(), bytes.end()}, "input");
    const Arch* arch = arch_for(file->machine());
    if (!obstacle(file.view()).empty() || !arch || !arch->check_frames) return;
    CheckJob job{*arch, file.view(), nullptr, {.wants_paths = true, .wants_lines = true}, {}};
    arch->check_frames(job);

    const FunctionCounts& counts = job.report.counts;
    if (counts.with_frames > counts.callers || counts.callers > counts.checked ||
        counts.not_analysed + counts.exempt != job.report.omissions.size())
        std::abort();
}

} // namespace
} // namespace perfplug::check

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
    using namespace perfplug::check;
    if (!is_archive({data, size}))
        check_elf({data, size});
    else
        for (const LibraryMember& member : read_archive({data, size})) check_elf(member.bytes);
    return 0;
} catch (const perfplug::Error&) {
    return 0;
}
