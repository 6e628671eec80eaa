// SPDX-License-Identifier: MIT
// Usage: zydis-decode FILE OFFSET SIZE. Decodes x86-64 code, without operands, and does no more.
#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>

int main(int count, char** words) {
    if (count != 4) return EXIT_FAILURE;
    const size_t start = std::strtoul(words[2], nullptr, 0);
    const size_t end = start + std::strtoul(words[3], nullptr, 0);
    const void* file =
        mmap(nullptr, end, PROT_READ, MAP_PRIVATE, open(words[1], O_RDONLY | O_CLOEXEC), 0);
    if (file == MAP_FAILED) return EXIT_FAILURE;

    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    size_t instructions = 0;
    for (size_t at = start; at < end; ++instructions) {
        ZydisDecodedInstruction instruction;
        const ZyanStatus status = ZydisDecoderDecodeInstruction(
            &decoder, nullptr, static_cast<const char*>(file) + at, end - at, &instruction);
        at += ZYAN_SUCCESS(status) ? instruction.length : 1;
    }
    std::printf("%zu\n", instructions);
}
