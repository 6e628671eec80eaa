// SPDX-License-Identifier: MIT
// libdw is the oracle, on the C libraries of this machine and of its cross compilers.
#include "common/elf/cfi.h"

#include <dlfcn.h>
#include <elfutils/libdw.h>

#include "tests/support/unit-test.h"

namespace perfplug {
namespace {

using Kind = RegisterRule::Kind;

const bool has_cross_compilers =
    test::need("aarch64-linux-gnu-gcc") && test::need("i686-linux-gnu-gcc") &&
    test::need("powerpc64le-linux-gnu-gcc") && test::need("s390x-linux-gnu-gcc");

// Empty for an expression. libdw calls a register without a rule kept or undefined, by the ABI.
std::string libdws_rule(Dwarf_Frame* frame, unsigned reg) {
    Dwarf_Op buffer[3], *ops = nullptr;
    size_t count = 0;
    ck_assert_int_eq(dwarf_frame_register(frame, int(reg), buffer, &ops, &count), 0);
    if (count == 0) return "unsaved";
    if (ops != buffer) return "";
    if (ops[0].atom == DW_OP_regx) return fmt::format("in {}", ops[0].number);
    const bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    return fmt::format("{} {}", is_value ? "is" : "at",
                       count - is_value > 1 ? int64_t(ops[1].number) : 0);
}

std::string described(RegisterRule rule) {
    switch (rule.kind) {
    case Kind::undefined:
    case Kind::same: return "unsaved";
    case Kind::in_register: return fmt::format("in {}", rule.operand);
    case Kind::at_offset: return fmt::format("at {}", rule.operand);
    case Kind::is_offset: return fmt::format("is {}", rule.operand);
    default: return "";
    }
}

bool agrees(Dwarf_CFI* oracle, const CfiRow& row, uint64_t address) {
    Dwarf_Frame* frame = nullptr;
    if (dwarf_cfi_addrframe(oracle, address, &frame) != 0) return false;
    const Handle<Dwarf_Frame, std::free> owner(frame);
    Dwarf_Addr end = 0;
    bool is_signal_frame = false;
    const unsigned return_address = dwarf_frame_info(frame, nullptr, &end, &is_signal_frame);
    Dwarf_Op* cfa = nullptr;
    size_t count = 0;
    dwarf_frame_cfa(frame, &cfa, &count);
    const bool has_base = count == 1 && cfa[0].atom == DW_OP_bregx;
    bool is_same = end == row.end() && is_signal_frame == row.is_signal_frame() &&
                   return_address == row.return_address_register() &&
                   (has_base ? row.cfa().is(cfa[0].number, int64_t(cfa[0].number2))
                             : row.cfa().is_expression());
    for (unsigned reg = 0; reg <= std::max(31U, return_address); ++reg) {
        const std::string ours = described(row.rule(reg)), theirs = libdws_rule(frame, reg);
        is_same &= ours == theirs || (ours == "unsaved" && theirs == "is 0"); // the stack pointer
    }
    return is_same;
}

void compare_with_libdw(const std::string& path) {
    const ElfFile file = ElfFile::open(path);
    const Handle<Dwarf_CFI, dwarf_cfi_end> oracle(dwarf_getcfi_elf(file->handle()));
    const Cfi cfi(file.view(), {});
    cfi.verify_eh_frame();
    ck_assert_uint_gt(cfi.eh_frame().entries().size(), 100);
    for (const FrameEntry& entry : cfi.eh_frame().entries())
        for (uint64_t address = entry.start; address < entry.end;) {
            const std::optional<CfiRow> row = cfi.row_at(address);
            const FrameRow* flat = cfi.frame_row_at(address, 0);
            if (!row || !agrees(oracle.get(), *row, address) || !flat ||
                entry.start + flat->end != row->end() || flat->cfa.offset != row->cfa().offset)
                ck_abort_msg("%s differs at %#jx", path.c_str(), uintmax_t{address});
            address = row->end();
        }
}

TEST(every_row_of_the_loaded_cxx_library_is_libdws) {
    Dl_info library{};
    ck_assert(dladdr(dlsym(RTLD_NEXT, "__cxa_throw"), &library));
    compare_with_libdw(library.dli_fname);
}

TEST(every_row_of_other_architectures_is_libdws) {
    for (const char* machine : {"aarch64", "i686", "powerpc64le", "s390x"}) {
        compare_with_libdw(fmt::format("/usr/{}-linux-gnu/lib/libc.so.6", machine));
    }
}

} // namespace
} // namespace perfplug
