// SPDX-License-Identifier: MIT
// Chains are as the kernel writes them: the sampled address, then each record that x29 leads to.
#include "tests/arch/assembled.h"

using namespace perfplug;
using namespace perfplug::test;

namespace {

[[maybe_unused]] const bool has_binutils = need("aarch64-linux-gnu-as");

const Target arm64{"aarch64-linux-gnu-", "", "-shared", R"(
    .macro SAVE
        stp x29, x30, [sp, -16]!
        .cfi_def_cfa_offset 16; .cfi_offset x29, -16; .cfi_offset x30, -8
    .endm
    .macro PROLOGUE; SAVE; mov x29, sp; .endm
    .macro RESTORE
        ldp x29, x30, [sp], 16
        .cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30
    .endm
    FUNCTION _start;  .cfi_undefined x30; bl main; in_start: brk 0;  END _start
    FUNCTION main;    PROLOGUE; bl caller; in_main: RESTORE; ret;  END main
    FUNCTION caller;  PROLOGUE; bl leaf; in_caller: RESTORE; ret;  END caller
    FUNCTION helper;  ret;  END helper
)"};

constexpr const char* leaf = R"(
    FUNCTION leaf
    entry:    SAVE
    saved:    mov x29, sp
    body:     bl helper
    in_leaf:  RESTORE
    restored: ret
    END leaf)";

} // namespace

TEST(link_register_is_the_caller_outside_the_frame) {
    for (const Target& target : {arm64, Target{arm64.prefix, "-EB", "-EB", arm64.preamble}}) {
        Assembled program(target, leaf);
        for (const std::string sample : {"entry", "saved", "restored"})
            ASSERT_TEXT(program.repair(sample + " in_main in_start", {.link = "in_caller"}),
                        sample + " in_caller in_main in_start");
    }
}

TEST(frame_needs_no_repair) {
    Assembled program(arm64, leaf);
    ASSERT_TEXT(program.repair("body in_caller in_main in_start"),
                "body in_caller in_main in_start");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
}

TEST(caller_is_inferred_without_the_link_register) {
    ASSERT_TEXT(Assembled(arm64, leaf).repair("entry in_main in_start"),
                "entry (in_caller) in_main in_start");
}

TEST(caller_is_inferred_through_the_plt) {
    ASSERT_TEXT(
        Assembled(arm64, ".globl leaf" + std::string(leaf)).repair("entry in_main in_start"),
        "entry (in_caller) in_main in_start");
}

TEST(link_register_left_by_a_call_is_not_used) {
    Assembled program(arm64, R"(
        FUNCTION leaf
                 str x30, [sp, -16]!
                 .cfi_def_cfa_offset 16; .cfi_offset x30, -16
                 bl helper
        in_leaf: nop
        sample:  ldr x30, [sp], 16
                 ret
        END leaf)");
    ASSERT_TEXT(program.repair("sample in_main in_start", {.link = "in_leaf"}),
                "sample (in_caller) in_main in_start");
}

TEST(signal_record_holds_a_link_register_that_may_be_stale) {
    ASSERT_TEXT(Assembled(arm64, leaf).repair("body [vdso] in_leaf in_main in_start"),
                "body [vdso] [missing] in_main in_start");
}

TEST(kernel_leaf_gets_its_caller) {
    ASSERT_TEXT(Assembled(arm64, leaf).repair("entry in_main", {.in_kernel = true}),
                "entry (in_caller) in_main");
}

TEST(code_without_cfi_is_judged_by_its_instructions) {
    Assembled program(arm64, R"(
        .type leaf, @function
        leaf:   sub sp, sp, 48
                stp x29, x30, [sp, 32]
        saved:  add x29, sp, 32
        framed: mov x29, x0
        spoilt: ldp x29, x30, [sp, 32]
        loaded: add sp, sp, 48
                ret
        .size leaf, . - leaf)");
    for (const std::string leaf : {"saved", "loaded"})
        ASSERT_TEXT(program.repair(leaf + " in_main in_start"),
                    leaf + " (in_caller) in_main in_start");
    ASSERT_TEXT(program.repair("framed in_caller in_main in_start"),
                "framed in_caller in_main in_start");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
    ASSERT_TEXT(program.repair("spoilt noise"), "spoilt [truncated]");
}

TEST(record_below_a_large_frame_is_whole_without_cfi) {
    Assembled program(arm64, R"(
        leaf: mov x12, 0x2010; sub sp, sp, x12; stp x29, x30, [sp]; mov x29, sp
        body: ldp x29, x30, [sp]; add sp, sp, x12; ret)");
    ck_assert(program.code().rule_at(program.address_of("body")).state == FrameState::framed);
}

TEST(prologue_that_starts_over_after_a_call_keeps_its_return_address) {
    Assembled program(arm64, R"(
        .type leaf, @function
        leaf:   b.ls 1f
                str x30, [sp, -32]!
                stur x29, [sp, -8]
                sub x29, sp, 8
        framed: ldp x29, x30, [sp, -8]
                add sp, sp, 32
                ret
        1:      mov x3, x30
                bl helper
                b leaf
        .size leaf, . - leaf)");
    ASSERT_TEXT(program.repair("framed in_caller in_main in_start"),
                "framed in_caller in_main in_start");
    ck_assert(program.code().traced_shape_at(program.address_of("framed")).leads_to_caller());
}

TEST(task_with_a_stack_of_its_own_starts_at_its_clone) {
    for (const char* test : {"cmp x0, 0; b.eq 1f; b.lt 2f", "cbz x0, 1f"}) {
        Assembled program(arm64, fmt::format(R"(
            FUNCTION leaf
                mov x8, 220; svc 0
            either: {}
            parent:
            2:  ret
            1:  blr x10
            in_child: brk 0
            END leaf
            FUNCTION task; PROLOGUE; sample: RESTORE; ret; END task)",
                                             test));
        ASSERT_TEXT(program.repair("sample in_child in_main in_start"), "sample in_child");
        ck_assert(program.code().after_clone(program.address_of("either")) == AfterClone::either);
        ck_assert(program.code().after_clone(program.address_of("parent")) == AfterClone::neither);
    }
}

TEST(realigned_stack_is_left_by_the_register_that_keeps_the_old_one) {
    Assembled program(arm64, R"(
        .type leaf, @function
        leaf: sub sp, sp, 16; str x20, [sp]; mov x20, sp; sub x9, sp, 4096; and sp, x9, -64
        sample: mov sp, x20; ldr x20, [sp], 16; ret
        .size leaf, . - leaf)");
    const FrameShape shape = program.code().traced_shape_at(program.address_of("sample"));
    ck_assert(shape.anchor && shape.anchor->reg == 20 && shape.anchor->offset == -16);
}
