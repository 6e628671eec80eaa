// SPDX-License-Identifier: MIT
// The source lines of an ELF file from `perf inject --jit`.
#include "common/symbols/jit-lines.h"

#include <cstdlib>

using namespace perfplug;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
    const ElfFile file = ElfFile::from_memory({data, data + size}, "input");
    for (const JitLine& line : read_jit_lines(file.view()))
        if (line.file && std::string_view(line.file).size() >= size) std::abort();
    return 0;
} catch (const Error&) {
    return 0;
}
