// SPDX-License-Identifier: MIT
// CFI rows, as the assembler encodes them, applied to a made-up x86-64 thread.
#include <dwarf.h>
#include <fmt/format.h>

#include "common/unwind/rule.h"
#include "tests/arch/assembled.h"

using namespace perfplug;
using namespace perfplug::test;

namespace {

[[maybe_unused]] const bool has_binutils = need("x86_64-linux-gnu-as");

constexpr int rbx = 1, rbp = 6, rsp = 7; // in a sample
constexpr uint64_t top = 0x1000, stack_words = 32;

// Word N of the stack holds 100 + N.
struct Thread {
    std::vector<uint8_t> stack = std::vector<uint8_t>(stack_words * 8);
    Machine machine;
    Word return_address;

    explicit Thread(const std::string& directives) {
        for (uint64_t i = 0; i < stack_words; ++i)
            store<uint64_t>(&stack[i * 8], 100 + i, std::endian::little);
        machine.start(stack, top, std::endian::little, 8);
        machine.set(rsp, top);
        machine.set(rbp, top + 64);
        machine.set(rbx, 5);
        Assembled program({"x86_64-linux-gnu-", "", "", ""},
                          "FUNCTION _start;" + directives + "; nop; END _start");
        if (const auto row = program.code().cfi().row_at(program.address_of("_start")))
            return_address = Rule(program.code().arch(), *row).apply(machine);
    }
};

// The value that an expression gives %rbx, or -1.
int64_t value_of(std::initializer_list<int> expression) {
    const Thread thread(fmt::format(".cfi_escape {}, 3, {}, {}", int{DW_CFA_val_expression},
                                    expression.size(), fmt::join(expression, ",")));
    return int64_t(thread.machine.get(rbx).value_or(-1));
}

} // namespace

TEST(registers_come_from_the_callees_values) {
    const Thread thread(".cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16; .cfi_register %rbx, %rbp");
    ck_assert(thread.return_address == 109);
    ck_assert(thread.machine.get(rsp) == top + 80);
    ck_assert(thread.machine.get(rbp) == 108);
    ck_assert(thread.machine.get(rbx) == top + 64);
}

TEST(register_that_was_popped_keeps_its_value) {
    ck_assert(Thread(".cfi_offset %rbp, -16").machine.get(rbp) == top + 64);
}

TEST(frame_past_the_copy_has_no_return_address) {
    const Thread thread(".cfi_def_cfa_offset 4096");
    ck_assert(!thread.return_address);
    ck_assert(thread.machine.ran_off_stack());
}

TEST(expressions_compute_as_dwarf_says) {
    ck_assert_int_eq(value_of({DW_OP_breg7, 16, DW_OP_deref}), 102);
    ck_assert_int_eq(value_of({DW_OP_plus_uconst, 3}), top + 8 + 3); // the CFA comes first
    ck_assert_int_eq(value_of({DW_OP_lit7, DW_OP_lit2, DW_OP_minus, DW_OP_lit3, DW_OP_shl}), 40);
    ck_assert_int_eq(value_of({DW_OP_const1s, 0xf8, DW_OP_lit2, DW_OP_div}), -4);
    ck_assert_int_eq(value_of({DW_OP_const1s, 0xff, DW_OP_lit0, DW_OP_lt}), 1);
    ck_assert_int_eq(
        value_of({DW_OP_lit1, DW_OP_lit2, DW_OP_lit4, DW_OP_rot, DW_OP_minus, DW_OP_mul}), -4);
    ck_assert_int_eq(value_of({DW_OP_lit5, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_lit9, DW_OP_nop}), 5);
    ck_assert_int_eq(value_of({DW_OP_lit5, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit9, DW_OP_nop}), 9);
}

TEST(bad_expressions_give_nothing) {
    ck_assert_int_eq(value_of({DW_OP_lit1, DW_OP_lit0, DW_OP_div}), -1);
    ck_assert_int_eq(value_of({DW_OP_drop, DW_OP_drop, DW_OP_lit1}), -1);
    ck_assert_int_eq(value_of({DW_OP_nop, DW_OP_skip, 0xfc, 0xff}), -1); // a loop
    ck_assert_int_eq(value_of({DW_OP_breg12, 0}), -1);                   // not sampled
}
