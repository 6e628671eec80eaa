// SPDX-License-Identifier: MIT
// The frame-pointer check of every architecture, on an ELF file or an archive of them.
#include "arch/arch-list.h"
#include "arch/check-list.h"
#include "common/check/image.h"
#include "common/check/static-library.h"

namespace perfplug::check {
namespace {

void check_elf(Bytes bytes) {
    const ElfFile file = ElfFile::from_memory({bytes.begin(), bytes.end()}, "input");
    const FrameCheck check_frames = frame_check_for(file->machine());
    if (!obstacle(file.view()).empty() || !check_frames) return;
    CheckJob job{*arch_for(file->machine()),
                 file.view(),
                 nullptr,
                 {.wants_paths = true, .wants_lines = true},
                 {}};
    check_frames(job);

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
