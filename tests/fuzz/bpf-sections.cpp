// SPDX-License-Identifier: MIT
// The input: a byte for the byte order, a u32 size, that much of a BPF_PROG_INFO section, and then
// a BPF_BTF section.
#include <cstdlib>

#include "common/bpf-utils/stored-programs.h"

using namespace perfplug;

namespace {

void use(const bpf::Program& program) {
    program.name();
    program.type_name();
    program.map_ids();
    for (const bpf::Subprogram& function : program.functions()) {
        if (!function.code.empty() && function.code.size() != function.size) std::abort();
        for (const bpf::SourceLine& line : function.lines) {
            if (!function.contains(line.address)) std::abort();
            const bpf::SourceLine* found = function.line_at(line.address);
            if (found && found->address != line.address) std::abort();
        }
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        Cursor input(bytes_of(data, size), std::endian::little);
        const std::endian order = byte_order(input.u8() != 0);
        const Bytes infos = input.take(input.u32());
        for (const auto& [id, program] :
             bpf::read_stored_programs(infos, input.rest(), order).by_id)
            use(program);
    } catch (const OutOfBounds&) {
    }
    return 0;
}
