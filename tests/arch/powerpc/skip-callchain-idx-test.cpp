// SPDX-License-Identifier: MIT
// To add a case, copy a test: write `leaf`, put a label on the sampled instruction, and give the
// chain as the kernel writes it (NIP, LR, then each save slot) beside the true one.
#include "tests/arch/assembled.h"

using namespace perfplug;
using namespace perfplug::test;

namespace {

[[maybe_unused]] const bool has_binutils = need("powerpc64le-linux-gnu-as");

constexpr const char* wide_frames = R"(
    .macro SAVE_LR;    std 0, 16(1); .cfi_offset lr, 16; .endm
    .macro RELOAD_LR;  ld 0, 16(1); .endm
    .macro PUSH_FRAME; stdu 1, -112(1); .cfi_def_cfa_offset 112; .endm
    .macro POP_FRAME;  addi 1, 1, 112; .cfi_def_cfa_offset 0; .endm
)";
constexpr const char* narrow_frames = R"(
    .macro SAVE_LR;    stw 0, 4(1); .cfi_offset lr, 4; .endm
    .macro RELOAD_LR;  lwz 0, 4(1); .endm
    .macro PUSH_FRAME; stwu 1, -16(1); .cfi_def_cfa_offset 16; .endm
    .macro POP_FRAME;  addi 1, 1, 16; .cfi_def_cfa_offset 0; .endm
)";
// An ELFv1 function's symbol is a descriptor.
constexpr const char* descriptors = R"(
    .purgem FUNCTION
    .macro FUNCTION name
        .section .opd, "aw"
        .type \name, @function
    \name: .quad .L\name, .TOC.@tocbase, 0
        .text
    .L\name: .cfi_startproc
    .endm
    .purgem END
    .macro END name; .cfi_endproc; .size \name, . - .L\name; .endm
)";

const std::string binutils = "powerpc64le-linux-gnu-";
const Target ppc64le{binutils, "-mpower9", "", std::string(".abiversion 2") + wide_frames};
const Target all_abis[] = {
    ppc64le,
    {binutils, "-mbig", "-m elf64ppc", ppc64le.preamble},
    {binutils, "-mbig", "-m elf64ppc", std::string(descriptors) + wide_frames},
    {binutils, "-mbig -a32", "-m elf32ppclinux", narrow_frames},
    {binutils, "", "", ".cfi_sections .debug_frame\n" + ppc64le.preamble},
};

// _start calls main, main calls caller, and caller calls leaf. `stale` is left from a call that
// has long returned.
constexpr const char* callers = R"(
    .macro PROLOGUE; mflr 0; SAVE_LR; PUSH_FRAME; .endm
    .macro EPILOGUE; POP_FRAME; RELOAD_LR; mtlr 0; .cfi_restore lr; blr; .endm
    FUNCTION _start;  .cfi_undefined lr; bl main; in_start: nop;  END _start
    FUNCTION main;    PROLOGUE; bl other; nop; bl caller; in_main: nop; EPILOGUE;  END main
    FUNCTION caller;  PROLOGUE; bl leaf; in_caller: nop; EPILOGUE;  END caller
    FUNCTION other;   PROLOGUE; bl helper; stale: nop; EPILOGUE;  END other
    FUNCTION helper;  blr;  END helper
)";

void check_on(const Target& target, const std::string& leaf, const char* recorded,
              const char* wanted, const Assembled::SampleFacts& facts = {}) {
    ASSERT_TEXT(Assembled(target, callers + leaf).repair(recorded, facts), wanted);
}

void check(const std::string& leaf, const char* recorded, const char* wanted) {
    for (const Target& target : all_abis) check_on(target, leaf, recorded, wanted);
}

constexpr const char* calls_helper = R"(
    FUNCTION leaf
                mflr 0
                SAVE_LR
    prologue:   PUSH_FRAME
    before:     bl helper
    in_leaf:    nop
    after:      POP_FRAME
    epilogue:   RELOAD_LR
                mtlr 0
                blr
    END leaf)";

} // namespace

// ---- The rows of the table ----

TEST(no_frame_and_return_address_in_lr_keeps_all) {
    check(R"(
        FUNCTION leaf
        sample: blr
        END leaf)",
          "sample in_caller in_main in_start", "sample in_caller in_main in_start");
}

TEST(frame_and_return_address_in_lr_drops_the_first_slot) {
    const char* leaf = R"(
        FUNCTION leaf
                PUSH_FRAME
        sample: POP_FRAME
                blr
        END leaf)";
    check(leaf, "sample in_caller stale in_main in_start", "sample in_caller in_main in_start");
    check(leaf, "sample in_caller noise in_main in_start", "sample in_caller in_main in_start");
    check(leaf, "sample in_caller 0 in_main in_start", "sample in_caller in_main in_start");
}

TEST(frame_and_saved_return_address_drops_lr) {
    check(calls_helper, "before in_caller in_caller in_main in_start",
          "before in_caller in_main in_start");
    check(calls_helper, "after in_leaf in_caller in_main in_start",
          "after in_caller in_main in_start");
}

TEST(no_frame_and_saved_return_address_keeps_lr_if_it_verifies) {
    check(calls_helper, "prologue in_caller in_main in_start",
          "prologue in_caller in_main in_start");
}

TEST(no_frame_and_saved_return_address_infers_the_caller_otherwise) {
    check(calls_helper, "epilogue in_leaf in_main in_start",
          "epilogue (in_caller) in_main in_start");
}

// ---- Beyond the table ----

TEST(return_address_in_r0_counts_as_in_lr) {
    const char* leaf = R"(
        FUNCTION leaf
                mflr 0
                .cfi_register lr, 0
        early:  PUSH_FRAME
        late:   POP_FRAME
                blr
        END leaf)";
    check(leaf, "early in_caller in_main in_start", "early in_caller in_main in_start");
    check(leaf, "late in_caller stale in_main in_start", "late in_caller in_main in_start");
}

TEST(plt_stub_keeps_all) {
    const char* leaf = R"(
        FUNCTION leaf; PROLOGUE; bl puts; in_leaf: nop; EPILOGUE; END leaf)";
    Assembled program(ppc64le.linked("-shared --no-ld-generated-unwind-info"),
                      callers + std::string(leaf));
    ASSERT_TEXT(program.repair("plt_call.puts in_leaf in_caller in_main in_start"),
                "plt_call.puts in_leaf in_caller in_main in_start");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
}

// scv overwrites LR, so glibc keeps the return address in r9, and the kernel reports LR as NIP.
TEST(scv_loses_lr_and_the_caller_is_inferred) {
    check_on(ppc64le, R"(
        FUNCTION leaf
                mflr 9
                .cfi_register lr, 9
                scv 0
        sample: mtlr 9
                blr
        END leaf)",
             "sample sample in_main in_start", "sample (in_caller) in_main in_start");
}

TEST(caller_that_cannot_be_named_is_marked) {
    std::string two_callers = calls_helper;
    two_callers += R"(
        FUNCTION either;  PROLOGUE; mtctr 3; bctrl; in_either: nop; EPILOGUE;  END either
        FUNCTION second;  PROLOGUE; bl leaf; nop; EPILOGUE;  END second
        .data; .quad caller, second)";
    check_on(ppc64le, two_callers, "epilogue in_leaf in_either in_start",
             "epilogue [missing] in_either in_start");
}

TEST(lr_left_by_a_recursive_call_needs_proof) {
    const char* leaf = R"(
        FUNCTION leaf; PROLOGUE; bl leaf; in_leaf: POP_FRAME; sample: RELOAD_LR; blr; END leaf
        FUNCTION either;  PROLOGUE; mtctr 3; bctrl; in_either: nop; EPILOGUE;  END either
        .data; .quad caller)";
    check_on(ppc64le, leaf, "sample in_leaf in_either in_start",
             "sample (in_caller) in_either in_start");
    check_on(ppc64le, leaf, "sample in_leaf in_caller in_main in_start",
             "sample in_leaf in_caller in_main in_start");
}

// The kernel zeroes the first slot of its own stack if that equals LR.
TEST(kernel_part_keeps_lr_in_place_of_a_zeroed_slot) {
    check_on(ppc64le, calls_helper, "before in_caller 0 in_main", "before in_caller in_main",
             {.in_kernel = true});
    check_on(ppc64le, calls_helper, "after in_leaf in_caller in_main", "after in_caller in_main",
             {.in_kernel = true});
}

// SIAR says that the frame is still there, but r1 has already left it.
TEST(hardware_event_keeps_an_lr_that_the_code_confirms) {
    check_on(ppc64le, calls_helper, "after in_caller in_main in_start",
             "after in_caller in_main in_start", {.may_skid = true});
    check_on(ppc64le, calls_helper, "after in_leaf in_caller in_main in_start",
             "after in_caller in_main in_start", {.may_skid = true});
}

TEST(code_without_cfi_is_left_alone_and_counted) {
    Assembled program(ppc64le, callers + std::string("leaf: nop; sample: blr"));
    ASSERT_TEXT(program.repair("sample stale in_caller in_main in_start"),
                "sample stale in_caller in_main in_start");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_UNCHECKED);
    ck_assert_int_eq(program.verdict().reason, PERFPLUG_NO_CFI);
}

TEST(chain_at_the_depth_limit_is_marked) {
    check_on(ppc64le, calls_helper, "after in_leaf in_caller", "after in_caller [truncated]",
             {.at_depth_limit = true});
}

// As Debian's kernel writes it. One that knows the signal frame starts another part there.
TEST(slot_after_a_signal_trampoline_is_stale) {
    check(calls_helper, "after in_leaf [vdso] stale in_main in_start",
          "after [vdso] [missing] in_main in_start");
    check(calls_helper, "before [vdso] [vdso] 0 in_main in_start",
          "before [vdso] [missing] in_main in_start");
    check(calls_helper, "leaf [vdso] stale in_main in_start",
          "leaf [vdso] [missing] in_main in_start");
    check(calls_helper, "leaf [vdso] stale stale in_main in_start",
          "leaf [vdso] [missing] in_main in_start");
    check(calls_helper, "prologue [vdso] 0 in_main in_start",
          "prologue [vdso] [missing] in_main in_start");
    check(calls_helper, "leaf [vdso] stale", "leaf [vdso] [truncated]");
}
