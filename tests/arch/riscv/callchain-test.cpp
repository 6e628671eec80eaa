// SPDX-License-Identifier: MIT
// Chains are as the kernel writes them: the sampled address, ra, then all records but the first.
#include "tests/arch/assembled.h"

using namespace perfplug;
using namespace perfplug::test;

namespace {

[[maybe_unused]] const bool has_binutils = need("riscv64-linux-gnu-as");

constexpr const char* callers = R"(
    .macro SAVE
        addi sp, sp, -16; .cfi_def_cfa_offset 16
        sd ra, 8(sp); .cfi_offset ra, -8
        sd s0, 0(sp); .cfi_offset s0, -16
    .endm
    .macro LINK; addi s0, sp, 16; .cfi_def_cfa s0, 0; .endm
    .macro EPILOGUE
        ld ra, 8(sp); .cfi_restore ra
        ld s0, 0(sp); .cfi_restore s0; .cfi_def_cfa sp, 16
        addi sp, sp, 16; .cfi_def_cfa_offset 0
        ret
    .endm
    FUNCTION _start;  .cfi_undefined ra; call main; in_start: ebreak;  END _start
    FUNCTION main;    SAVE; LINK; call outer; in_main: EPILOGUE;  END main
    FUNCTION outer;   SAVE; LINK; call wrapper; in_outer: EPILOGUE;  END outer
    FUNCTION wrapper; beqz a0, 1f; nop; 1: tail caller;  END wrapper
    FUNCTION caller;  SAVE; LINK; call leaf; in_caller: EPILOGUE;  END caller
    FUNCTION helper;  ret;  END helper
)";

// Full-size and compressed instructions, near and far calls, and calls through the PLT.
void check(const std::string& leaf, const char* recorded, const char* wanted) {
    for (const Target& target :
         {Target{"riscv64-linux-gnu-", "-march=rv64g", "--no-relax", callers},
          Target{"riscv64-linux-gnu-", "-march=rv64gc", "", callers},
          Target{"riscv64-linux-gnu-", "-march=rv64gc -fpic", "-shared",
                 ".globl leaf, caller" + std::string(callers)}})
        ASSERT_TEXT(Assembled(target, leaf).repair(recorded), wanted);
}

constexpr const char* calls_helper = R"(
    FUNCTION leaf
             SAVE
    saved:   LINK
    before:  call helper
    in_leaf: nop
    after:   EPILOGUE
    END leaf)";

} // namespace

TEST(own_record_and_fresh_ra_keeps_all) {
    check(calls_helper, "before in_caller in_outer in_main in_start",
          "before in_caller in_outer in_main in_start");
}

TEST(own_record_and_stale_ra_infers_the_caller) {
    check(calls_helper, "after in_leaf in_outer in_main in_start",
          "after (in_caller) in_outer in_main in_start");
}

TEST(callers_record_and_fresh_ra_infers_the_callers_caller) {
    check(calls_helper, "saved in_caller in_main in_start",
          "saved in_caller (in_outer) in_main in_start");
}

TEST(callers_record_and_stale_ra_is_marked) {
    check(R"(
        FUNCTION leaf
                 addi sp, sp, -16; .cfi_def_cfa_offset 16
                 sd ra, 8(sp); .cfi_offset ra, -8
                 call helper
        in_leaf: nop
        sample:  ebreak
        END leaf)",
          "sample in_leaf in_main in_start", "sample [missing] in_main in_start");
}

TEST(half_a_record_ends_the_walk) {
    check(R"(
        FUNCTION leaf
                addi sp, sp, -16; .cfi_def_cfa_offset 16
                sd s0, 8(sp); .cfi_offset s0, -8
                LINK
        sample: ebreak
        END leaf)",
          "sample in_caller in_main noise", "sample in_caller [truncated]");
}

TEST(overwritten_frame_pointer_ends_the_walk) {
    for (const std::string write :
         {"mv s0, a0", "li s0, 1", "lui s0, 0x12345", "lw s0, 0(a0)", "andi s0, s0, 1",
          "slli s0, s0, 2", "subw s0, a1, a2", "lw s0, 0(sp)"})
        check("FUNCTION leaf; SAVE;" + write + "; sample: EPILOGUE; END leaf",
              "sample in_caller in_main in_start", "sample in_caller [truncated]");
}
