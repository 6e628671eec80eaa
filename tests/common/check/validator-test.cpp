// SPDX-License-Identifier: MIT
// The validator's parts, each by itself. tests/plugins/check-verdicts-test.py has whole verdicts.
#include "arch/x86/util/check/path-state.h"
#include "arch/x86/util/form-decoder.h"
#include "common/check/address-set.h"
#include "common/check/callees.h"
#include "common/check/check-job.h"
#include "common/check/kernel-table.h"
#include "common/check/outcome.h"
#include "tests/arch/assembled.h"

using namespace perfplug;
using namespace perfplug::check;
using namespace perfplug::test;
using namespace std::string_view_literals;

namespace {

[[maybe_unused]] const bool has_binutils =
    need("x86_64-linux-gnu-as") && need("aarch64-linux-gnu-as");

const Target x86_64{"x86_64-linux-gnu-", "", "-shared", ""};
const Target arm64{"aarch64-linux-gnu-", "", "-shared", ""};

struct Opened {
    Opened(const Target& target, std::string_view source) : file(target, source) {}

    uint64_t operator[](std::string_view label) const { return file.address_of(label); }

    Assembled file;
    CheckJob job{file.code().arch(), file.code().elf(), nullptr, {}, {}};
    Image image{job.arch, job.elf, job.debug};
    CheckedFunctions functions{image};
};

// Each finding and doubt about a function `f` without CFI, as KEY+OFFSET.
std::string verdict(const Target& target, std::string_view body) {
    Opened opened(
        target,
        fmt::format("FUNCTION g; ret; END g; .type f, @function; f: {}; .size f, . - f", body));
    opened.job.arch.check_frames(opened.job);
    std::string text;
    for (const FrameFinding& finding : opened.job.report.findings)
        text += fmt::format("{}+{}", wording(finding.fault).key, finding.position.offset);
    for (const Omission& omission : opened.job.report.omissions)
        text += fmt::format("{}+{}", wording(omission.doubt).key, omission.position.offset);
    return text;
}

x86::DecodedInstruction decoded(x86::FormDecoder& decoder, std::string_view code) {
    return decoder.decode(bytes_of(code.data(), code.size()), 0x1000);
}

x86::validator::PathState state_after(const std::string& instructions) {
    const Opened opened(x86_64, "FUNCTION f; " + instructions + "; end: ret; END f");
    x86::validator::PathState state;
    x86::FormDecoder().sweep(opened.image.bytes_at(opened["f"]).first(opened["end"] - opened["f"]),
                             opened["f"], [&](const x86::DecodedInstruction& next) {
                                 std::vector<StackEffect> effects;
                                 stack_effects_of(x86::Mode::bits64, next, effects);
                                 state.apply(effects, next);
                             });
    return state;
}

const std::string prologue = "push %rbp; mov %rsp, %rbp; ";

} // namespace

TEST(a_cached_form_gives_each_instruction_its_own_numbers) {
    x86::FormDecoder decoder;
    ck_assert_uint_eq(decoded(decoder, "\xe8\x10\0\0\0"sv).target(), 0x1015);
    ck_assert_uint_eq(decoded(decoder, "\xe8\xfb\xff\xff\xff"sv).target(), 0x1000);
    ck_assert_uint_eq(decoded(decoder, "\xff\x15\x20\0\0\0"sv).callee(), 0x1026); // call *32(%rip)
    ck_assert(decoded(decoder, "\xe8\x10\0"sv).op == x86::Op::invalid);
}

TEST(the_mode_decides_what_bytes_mean) {
    x86::FormDecoder wide(x86::Mode::bits64), narrow(x86::Mode::bits32);
    ck_assert_uint_eq(decoded(wide, "\x48\x89\xe5").length, 3);   // mov %rsp, %rbp
    ck_assert_uint_eq(decoded(narrow, "\x48\x89\xe5").length, 1); // dec %eax
    ck_assert_uint_eq(decoded(narrow, "\x55").stack_bytes, 4);
}

TEST(a_frame_is_the_callers_rbp_next_to_the_return_address) {
    ck_assert(state_after(prologue + "sub $24, %rsp").has_frame());
    ck_assert(state_after("sub $24, %rsp; mov %rbp, 16(%rsp); lea 16(%rsp), %rbp").has_frame());
    ck_assert(!state_after("push %rbx; " + prologue).has_frame());
    ck_assert(!state_after(prologue + "movq $0, (%rbp)").has_frame());
}

TEST(a_realigned_frame_has_a_copy_of_the_return_address) {
    const std::string realign = "lea 8(%rsp), %r10; and $-32, %rsp; ";
    ck_assert(state_after(realign + "push -8(%r10); " + prologue).has_frame());
    ck_assert(!state_after(realign + prologue).has_frame());
}

TEST(an_epilogue_finds_the_stack_again_by_rbp) {
    ck_assert(state_after(prologue + "sub %rdi, %rsp").has_lost_stack());
    ck_assert(state_after(prologue + "sub %rdi, %rsp; leave").is_as_on_entry());
    ck_assert(!state_after(prologue + "push %rbx; pop %rbp").is_as_on_entry());
}

TEST(an_exchange_swaps_registers_and_memory) {
    ck_assert(state_after(prologue + "xchg %rbp, %rax; xchg %rax, %rbp").has_frame());
    ck_assert(!state_after(prologue + "xchg %rbp, %rax").has_frame());
    ck_assert(!state_after(prologue + "xchg %rax, (%rsp)").has_frame());
    ck_assert(state_after(prologue + "xchg %rax, (%rsp); xchg %rax, (%rsp)").has_frame());
}

TEST(rbp_is_scratch_if_it_has_held_data) {
    ck_assert(state_after("push %rbp; mov %edi, %ebp; pop %rbp").is_scratch());
    ck_assert(!state_after(prologue + "pop %rbp").is_scratch());
    ck_assert(state_after("xor %ebp, %ebp").is_outermost());
}

TEST(functions_come_from_symbols_then_cfi_then_labels) {
    const Opened opened(x86_64, R"(
        .type __alias, @function; __alias: FUNCTION named; ret; END named
        FUNCTION named.cold; ret; END named.cold
        .cfi_startproc; nop; only_cfi: ret; .cfi_endproc
        .globl untyped; untyped: nop; ret)");
    ASSERT_TEXT(opened.functions.at(opened["__alias"])->name, "named");
    ck_assert(opened.functions.at(opened["named.cold"])->is_cold_part);
    ck_assert_uint_eq(opened.functions.at(opened["only_cfi"])->start, opened["only_cfi"] - 1);
    ck_assert(!opened.functions.at(opened["untyped"] + 1)->has_exact_end);
}

TEST(a_gap_is_code_that_is_neither_a_function_nor_data) {
    Opened opened(x86_64, R"(
        FUNCTION f; ret; END f
        .type table, @object; table: .long 0; .size table, 4
        stray: nop; ret)");
    const std::vector<Text> gaps = opened.functions.gaps();
    ck_assert_uint_eq(gaps.size(), 1);
    ck_assert_uint_eq(gaps[0].address, opened["stray"]);
    ck_assert_uint_eq(gaps[0].bytes.size(), 2);
    opened.functions.add_guesses(std::array{opened["stray"]});
    ck_assert(opened.functions.gaps().empty());
}

TEST(an_address_set_holds_only_code) {
    const Opened opened(x86_64, "FUNCTION f; .nops 200; END f; .data; variable: .long 0");
    AddressSet set(opened.image);
    for (const uint64_t address : {opened["f"] + 64, opened["variable"], uint64_t{0}})
        set.insert(address);
    ck_assert(set.contains(opened["f"] + 64));
    ck_assert(!set.contains(opened["f"]) && !set.contains(opened["variable"]) && !set.contains(0));
}

TEST(panic_is_special_only_in_the_kernel) {
    const std::string source = "FUNCTION panic; ret; END panic\n";
    const Opened user(x86_64, source), kernel(x86_64, source + ".section .modinfo, \"a\"; .byte 0");
    ck_assert(Callees(user.image).at(user["panic"]) == Callee::ordinary);
    ck_assert(Callees(kernel.image).at(kernel["panic"]) == Callee::never_returns);
}

// Two rows of 12 bytes could also be three of 8.
TEST(a_kernel_table_has_the_row_size_that_points_at_code) {
    const Opened opened(x86_64, R"(
        FUNCTION f; nop; fixup: .nops 2; END f
        .section __ex_table, "a"; .long f - ., fixup - ., 1, f - ., fixup - ., 1)");
    const std::vector<TableRow> rows = read_kernel_table(opened.image, "__ex_table", {8, 12});
    ck_assert_uint_eq(rows.size(), 2);
    ck_assert_uint_eq(rows.back().target(), opened["fixup"]);
    ck_assert(read_kernel_table(opened.image, "__ex_table", {8}).empty());
}

TEST(x86_paths_must_agree_where_they_meet) {
    ASSERT_TEXT(verdict(x86_64, "je 1f; push %rax; pop %rax; 1: ret"), "");
    ASSERT_TEXT(verdict(x86_64, "je 1f; push %rax; 1: ret"), "state-mismatch+3");
    ASSERT_TEXT(verdict(x86_64, "ret; call g"), "unreached+1");
}

TEST(arm64_calls_are_judged_on_each_path) {
    const std::string frame = "stp x29, x30, [sp, -16]!; mov x29, sp; ";
    ASSERT_TEXT(verdict(arm64, frame + "cbz x0, 1f; nop; 1: bl g; brk 0"), "");
    ASSERT_TEXT(verdict(arm64, "cbz x0, 1f; " + frame + "1: bl g; brk 0"), "no-frame+12");
    ASSERT_TEXT(verdict(arm64, "ret; bl g"), "unreached+4");
}

TEST(arm64_calls_without_a_sure_path_are_judged_by_cfi) {
    const auto with_cfi = [](const std::string& body) {
        return verdict(arm64, ".cfi_startproc; " + body + "; bl g; brk 0; .cfi_endproc");
    };
    const std::string saved = ".cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8; ",
                      save = "stp x29, x30, [sp, -16]!; " + saved;
    // Back from a linker's veneer.
    ASSERT_TEXT(with_cfi(save + "mov x29, sp; b g"), "");
    ASSERT_TEXT(with_cfi(save + "nop; b g"), "no-frame+12");
    // In a frame that other code has made.
    ASSERT_TEXT(with_cfi(saved + "mov x29, sp"), "");
    ASSERT_TEXT(with_cfi("add x29, sp, 232; " + saved + ".cfi_def_cfa x29, 16"), "");
}
