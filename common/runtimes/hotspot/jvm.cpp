// SPDX-License-Identifier: MIT
#include "common/runtimes/hotspot/jvm.h"

namespace perfplug::jvm {
namespace {

constexpr unsigned oldest_java = 8, newest_java = 25;

// Up to Java 8, HotSpot had numbers of its own, and 25 was the last.
unsigned java_version(const VmStructs& structs, const ProcessMemory& memory) {
    const bool is_javas = bool(structs.find({"Abstract_VM_Version::_vm_security_version"}));
    const uint64_t version =
        is_javas ? structs.field({"Abstract_VM_Version::_vm_major_version"}).of(memory, 0)
        : structs.find({"Method::_constMethod"}) ? oldest_java
                                                 : oldest_java - 1;
    if (version < oldest_java || version > newest_java)
        fail("this is Java {}, and perfplug knows {} to {}", version, oldest_java, newest_java);
    return version;
}

std::string_view text_before(const Text& code, uint64_t address) {
    return text_of(code.bytes).substr(0, address - code.address);
}

// [REX] ff e0+r
std::optional<uint8_t> x86_jump_register(const Text& code, const Instruction& jump) {
    constexpr uint8_t dwarf_numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    const Bytes bytes = code.bytes.subspan(jump.address - code.address, jump.size);
    if (bytes.size() < 2 || bytes.size() > 3 || bytes.end()[-2] != 0xff ||
        (bytes.back() & ~7) != 0xe0)
        return std::nullopt;
    const uint8_t number = bytes.back() & 7;
    return bytes.size() == 3 && (bytes[0] & 1) ? 8 + number : dwarf_numbers[number];
}

// movabs $target, %r10
bool x86_is_far_jump(const Text& code, const Instruction& jump) {
    constexpr uint8_t r10 = 10;
    return x86_jump_register(code, jump) == r10 &&
           text_before(code, jump.address - sizeof(uint64_t)).ends_with("\x49\xba");
}

std::optional<uint8_t> arm64_jump_register(const Text& code, const Instruction& jump) {
    return bit_field(word_in(code, jump.address), 5, 5);
}

bool arm64_is_far_jump(const Text& code, const Instruction& jump) {
    constexpr Opcode movk{0xf2800000, 0xff800000}, adrp{0x90000000, 0x9f000000};
    return movk.matches(word_in(code, jump.address - 4)) ||
           adrp.matches(word_in(code, jump.address - 8));
}

// From HotSpot's frame_*.hpp and assembler_*.hpp.
Port port_for(const ElfView& elf, unsigned version) {
    constexpr uint8_t r13 = 13, x13 = 13, x19 = 19, x22 = 22;
    if (elf.machine() == EM_X86_64 && elf.word_size() == 8)
        return {.bcp_register = r13,
                .sender_sp_register = r13,
                .bcp_slot = version == 8 ? -7 : -8,
                .jump_register = x86_jump_register,
                .is_far_jump = x86_is_far_jump};
    if (elf.machine() == EM_AARCH64)
        return {.bcp_register = x22,
                .sender_sp_register = version < 20 ? x13 : x19,
                .bcp_slot = version == 8 ? -7 : -9,
                .jump_register = arm64_jump_register,
                .is_far_jump = arm64_is_far_jump};
    fail("perfplug knows a JVM's frames only on x86-64 and arm64");
}

} // namespace

Jvm::Jvm(const LoadedRuntime& library)
    : memory(library.memory),
      structs(library),
      version(java_version(structs, memory)),
      port(port_for(library.elf, version)),
      arch(*arch_for(library.elf.machine())),
      number_code(version < 20 ? NumberCode::with_zeros : NumberCode::without_zeros) {}

} // namespace perfplug::jvm
