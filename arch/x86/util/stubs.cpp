// SPDX-License-Identifier: MIT
#include "arch/x86/util/hooks.h"

namespace perfplug::x86 {
namespace {

using namespace std::string_view_literals;

constexpr size_t smallest_stub = 8, largest_stub = 16;

// [endbr64] [mov $INDEX, %r11d] [bnd] jmp *SLOT(%rip). mold has the mov; the first entry of a
// PLT, which calls the dynamic linker, starts with a push and so is no stub.
std::optional<Stub> stub_at(Bytes bytes, uint64_t address) try {
    Cursor code(bytes, std::endian::little);
    const auto accept = [&](std::string_view opcode) {
        if (!text_of(code.rest()).starts_with(opcode)) return false;
        code.skip(opcode.size());
        return true;
    };
    accept("\xf3\x0f\x1e\xfa"sv);
    if (accept("\x41\xbb"sv)) code.skip(sizeof(uint32_t));
    accept("\xf2"sv);
    if (!accept("\xff\x25"sv)) return std::nullopt;
    const auto distance = code.read<int32_t>();
    return Stub{address, address + std::min(largest_stub, bytes.size()),
                address + code.position() + distance};
} catch (const OutOfBounds&) {
    return std::nullopt;
}

} // namespace

std::vector<Stub> find_stubs(const ElfView& elf) {
    std::vector<Stub> stubs;
    for (const Section& section : elf.sections()) {
        if (!section.is_code() || !(section.name.starts_with(".plt") || section.name == ".iplt"))
            continue;
        const Bytes bytes = elf.contents(section);
        for (size_t at = 0; at < bytes.size(); at += smallest_stub) {
            const std::optional<Stub> stub =
                stub_at(bytes.subspan(at), section.header.sh_addr + at);
            if (!stub) continue;
            if (!stubs.empty() && stubs.back().start < stub->start)
                stubs.back().end = std::min(stubs.back().end, stub->start);
            stubs.push_back(*stub);
        }
    }
    return stubs;
}

} // namespace perfplug::x86
