// SPDX-License-Identifier: MIT
// What differs from x86-64: words of 4 bytes, the GOT in a register, and the vDSO's gate.
#include "tests/arch/assembled.h"

using namespace perfplug;
using namespace perfplug::test;

namespace {

[[maybe_unused]] const bool has_binutils = need("x86_64-linux-gnu-as");

// _start calls main, and main calls caller, which each test writes.
const Target ia32{"x86_64-linux-gnu-", "--32", "-m elf_i386", R"(
    .macro SAVE register; push \register; .cfi_adjust_cfa_offset 4; .cfi_rel_offset \register, 0; .endm
    .macro PROLOGUE; SAVE %ebp; mov %esp, %ebp; .cfi_def_cfa_register %ebp; .endm
    .macro EPILOGUE; pop %ebp; .cfi_def_cfa %esp, 4; ret; .endm
    FUNCTION _start;  .cfi_undefined %eip; call main; in_start: hlt;  END _start
    FUNCTION main;    PROLOGUE; call caller; in_main: call *%eax; by_pointer: EPILOGUE;  END main
)"};

const std::string calls_leaf =
    "FUNCTION caller; PROLOGUE; call leaf; in_caller: EPILOGUE; END caller\n";
const std::string bare_leaf = "FUNCTION leaf; sample: ret; END leaf\n";
const std::string system_call = "FUNCTION leaf; call *%gs:0x10; in_leaf: ret; END leaf\n";

} // namespace

TEST(caller_is_absent_until_the_prologue_ends_and_after_the_epilogue) {
    Assembled program(ia32, calls_leaf + R"(
        FUNCTION leaf
        entry:  SAVE %ebp
        pushed: mov %esp, %ebp
                .cfi_def_cfa_register %ebp
        body:   pop %ebp
                .cfi_def_cfa %esp, 4
        popped: ret
        END leaf)");
    for (const std::string leaf : {"entry", "pushed", "popped"})
        ASSERT_TEXT(program.repair(leaf + " in_main in_start"),
                    leaf + " (in_caller) in_main in_start");
    ASSERT_TEXT(program.repair("body in_caller in_main in_start"),
                "body in_caller in_main in_start");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
}

TEST(overwritten_frame_pointer_truncates) {
    Assembled program(
        ia32, calls_leaf + "FUNCTION leaf; SAVE %ebp; inc %ebp; sample: EPILOGUE; END leaf");
    ASSERT_TEXT(program.repair("sample noise"), "sample [truncated]");
}

TEST(code_without_cfi_is_traced_in_words_of_four_bytes) {
    Assembled program(ia32, calls_leaf + R"(
        .type leaf, @function
        leaf:   call 1f
        1:      pop %ecx
                push %ebp
        pushed: mov %esp, %ebp
        body:   leave
                ret
        .size leaf, . - leaf)");
    ASSERT_TEXT(program.repair("pushed in_main in_start"), "pushed (in_caller) in_main in_start");
    ASSERT_TEXT(program.repair("body in_caller in_main in_start"),
                "body in_caller in_main in_start");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
    ck_assert(program.code().traced_shape_at(program.address_of("body")).frame_pointer == -4);
}

TEST(calls_lead_through_the_plt_and_the_got) {
    for (const std::string linker : {"-shared", "-shared -z now", "-shared -z ibtplt"})
        for (const std::string call : {"leaf@PLT", "*leaf@GOT(%ebx)"}) {
            Assembled program(ia32.linked(linker),
                              fmt::format(".globl leaf\n{}FUNCTION caller; PROLOGUE; call {}; "
                                          "in_caller: EPILOGUE; END caller",
                                          bare_leaf, call));
            ASSERT_TEXT(program.repair("sample in_main in_start"),
                        "sample (in_caller) in_main in_start");
        }
}

TEST(pointer_leads_to_the_function_whose_address_is_taken) {
    for (const auto& [linker, taking] :
         {std::pair{"-shared", "add $_GLOBAL_OFFSET_TABLE_, %ecx; lea handler@GOTOFF(%ecx), %eax"},
          {"", "push $handler"}}) {
        Assembled program(ia32.linked(linker), bare_leaf + R"(
            FUNCTION handler; PROLOGUE; call leaf; in_handler: EPILOGUE; END handler
            FUNCTION other;   PROLOGUE; call leaf; EPILOGUE; END other
            FUNCTION caller; )" + taking + "; call other; ret; END caller");
        ASSERT_TEXT(program.repair("sample by_pointer in_start"),
                    "sample (in_handler) by_pointer in_start");
    }
}

TEST(callers_of_the_gate_are_inferred_without_the_vdso) {
    Assembled program(ia32, calls_leaf + system_call);
    ASSERT_TEXT(program.repair("[vdso] in_main in_start"),
                "[vdso] (in_leaf) (in_caller) in_main in_start");
}

TEST(saved_edx_of_the_gate_is_no_caller) {
    Assembled program(ia32, calls_leaf + system_call);
    for (const std::string edx : {"0", "noise"})
        ASSERT_TEXT(program.repair("[vdso] " + edx + " in_main in_start"),
                    "[vdso] (in_leaf) (in_caller) in_main in_start");
}

TEST(two_ways_to_the_gate_are_marked) {
    Assembled program(ia32, system_call + R"(
        FUNCTION other; call *%gs:0x10; ret; END other
        FUNCTION caller; PROLOGUE; call leaf; call other; EPILOGUE; END caller)");
    ASSERT_TEXT(program.repair("[vdso] in_main in_start"),
                "[vdso] [missing] (in caller) in_main in_start");
}

TEST(sixth_argument_of_a_system_call_breaks_the_chain) {
    ASSERT_TEXT(Assembled(ia32, calls_leaf + system_call).repair("[vdso] noise"),
                "[vdso] [truncated]");
}

TEST(task_with_a_stack_of_its_own_starts_at_its_clone) {
    Assembled program(ia32, R"(
        FUNCTION leaf; PROLOGUE; sample: EPILOGUE; END leaf
        FUNCTION caller
            PROLOGUE; mov $120, %eax; int $0x80; pop %ebx; test %eax, %eax; jl 1f; jnz 1f; call *%ebx
        in_child: ud2
        1:  EPILOGUE
        END caller)");
    ASSERT_TEXT(program.repair("sample in_child in_main in_start"), "sample in_child");
}
