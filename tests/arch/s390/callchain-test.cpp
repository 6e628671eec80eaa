// SPDX-License-Identifier: MIT
// Chains are as the kernel writes them: the sampled address, then r14's slot up the back chain.
#include "tests/arch/assembled.h"

using namespace perfplug;
using namespace perfplug::test;

namespace {

[[maybe_unused]] const bool has_binutils = need("s390x-linux-gnu-as");

constexpr const char* callers = R"(
    .macro SAVE; stmg %r14, %r15, 112(%r15); .cfi_offset 14, -48; .cfi_offset 15, -40; .endm
    .macro ALLOCATE; lgr %r1, %r15; lay %r15, -160(%r15); .cfi_def_cfa_offset 320; .endm
    .macro LINK; stg %r1, 0(%r15); .endm
    .macro PROLOGUE; SAVE; ALLOCATE; LINK; .endm
    .macro RESTORE; lmg %r14, %r15, 272(%r15); .cfi_restore 14; .cfi_restore 15; .cfi_def_cfa_offset 160; .endm
    .macro EPILOGUE; RESTORE; br %r14; .endm
    FUNCTION _start;  .cfi_undefined 14; brasl %r14, main; in_start: .short 0;  END _start
    FUNCTION main;    PROLOGUE; brasl %r14, wrapper; in_main: brasl %r14, other; elsewhere: EPILOGUE;  END main
    FUNCTION wrapper; cgije %r2, 0, 1f; nopr %r7; 1: jg caller@PLT;  END wrapper
    FUNCTION caller;  PROLOGUE; brasl %r14, leaf@PLT; in_caller: EPILOGUE;  END caller
    FUNCTION other;   br %r14;  END other
)";

// With direct calls, and with calls through the PLT.
void check(const std::string& leaf, const std::string& recorded, const std::string& wanted) {
    for (const Target& target :
         {Target{"s390x-linux-gnu-", "", "", callers},
          Target{"s390x-linux-gnu-", "", "-shared", ".globl leaf, caller" + std::string(callers)}})
        ASSERT_TEXT(Assembled(target, leaf).repair(recorded), wanted);
}

constexpr const char* whole_function = R"(
    FUNCTION leaf
    entry:     SAVE
    saved:     ALLOCATE
    allocated: LINK
    body:      RESTORE
    restored:  br %r14
    END leaf)";

} // namespace

TEST(caller_is_inferred_where_there_is_no_frame) {
    for (const std::string leaf : {"entry", "saved", "restored"})
        check(whole_function, leaf + " in_main in_start", leaf + " (in_caller) in_main in_start");
}

TEST(back_chain_and_saved_r14_keep_all) {
    check(whole_function, "body in_caller in_main in_start", "body in_caller in_main in_start");
}

TEST(back_chain_that_is_not_stored_yet_counts_only_if_it_verifies) {
    check(whole_function, "allocated in_caller in_main in_start",
          "allocated in_caller in_main in_start");
    check(whole_function, "allocated noise", "allocated [truncated]");
    check(whole_function, "allocated elsewhere in_start", "allocated [missing] elsewhere in_start");
}

TEST(back_chain_that_is_not_stored_yet_is_ambiguous_in_a_recursion) {
    check(R"(
        FUNCTION leaf;  SAVE; ALLOCATE; sample: LINK; cgije %r2, 0, 1f; brasl %r14, leaf@PLT
        in_leaf: 1: EPILOGUE;  END leaf)",
          "sample in_leaf in_caller in_main in_start",
          "sample [missing] in_leaf in_caller in_main in_start");
}

TEST(frame_pointer_without_a_frame_is_no_frame) {
    check(R"(
        FUNCTION leaf;  ldgr %f0, %r11; lgr %r11, %r15; .cfi_def_cfa_register 11
        sample: lgdr %r11, %f0; .cfi_def_cfa_register 15; br %r14;  END leaf)",
          "sample [vdso] elsewhere in_main in_start",
          "sample [missing] [vdso] [missing] in_main in_start");
}

TEST(slot_of_a_leaf_that_leaves_r14_unsaved_is_stale) {
    for (const std::string link : {"LINK", "ldgr %f0, %r1; std %f0, 0(%r15)"}) {
        const std::string leaf =
            "FUNCTION leaf; ALLOCATE; " + link +
            "; sample: aghi %r15, 160; .cfi_def_cfa_offset 160; br %r14; END leaf";
        for (const std::string slot : {"elsewhere", "noise"})
            check(leaf, "sample " + slot + " in_main in_start",
                  "sample (in_caller) in_main in_start");
        check(leaf, "sample in_caller in_main in_start", "sample in_caller in_main in_start");
    }
}

TEST(function_without_a_back_chain_breaks_the_walk) {
    check(R"(
        FUNCTION leaf;  SAVE; ALLOCATE; brasl %r14, inner; in_leaf: EPILOGUE;  END leaf
        FUNCTION inner; PROLOGUE; sample: EPILOGUE;  END inner)",
          "sample in_leaf noise", "sample in_leaf [truncated]");
}

TEST(signal_hides_the_interrupted_function_and_leaves_a_stale_slot) {
    check(whole_function, "body [vdso] elsewhere in_main in_start",
          "body [vdso] [missing] in_main in_start");
}
