// SPDX-License-Identifier: MIT
// Chains are as the kernel writes them: the sampled address, then each record that %rbp leads to.
#include "tests/arch/assembled.h"

using namespace perfplug;
using namespace perfplug::test;

namespace {

[[maybe_unused]] const bool has_binutils = need("x86_64-linux-gnu-as");

// _start calls main, and main calls caller, which each test writes.
const Target x86{"x86_64-linux-gnu-", "", "-shared", R"(
    .macro SAVE register; push \register; .cfi_adjust_cfa_offset 8; .cfi_rel_offset \register, 0; .endm
    .macro RESTORE register;  pop \register; .cfi_adjust_cfa_offset -8; .endm
    .macro PROLOGUE; SAVE %rbp; mov %rsp, %rbp; .cfi_def_cfa_register %rbp; .endm
    .macro EPILOGUE; pop %rbp; .cfi_def_cfa %rsp, 8; ret; .endm
    FUNCTION _start;  .cfi_undefined %rip; call main; in_start: hlt;  END _start
    FUNCTION main;    PROLOGUE; call caller; in_main: call *%rax; by_pointer: EPILOGUE;  END main
)"};

const std::string calls_leaf =
    "FUNCTION caller; PROLOGUE; call leaf; in_caller: EPILOGUE; END caller\n";
const std::string bare_leaf = "FUNCTION leaf; sample: ret; END leaf\n";

// Of a chain whose first record is caller's.
std::string repaired(const std::string& source) {
    return Assembled(x86, source).repair("sample in_main in_start");
}

} // namespace

TEST(caller_is_absent_until_the_prologue_ends_and_after_the_epilogue) {
    Assembled program(x86, calls_leaf + R"(
        FUNCTION leaf
        entry:  SAVE %rbp
        pushed: mov %rsp, %rbp
                .cfi_def_cfa_register %rbp
        body:   pop %rbp
                .cfi_def_cfa %rsp, 8
        popped: ret
        END leaf)");
    for (const std::string leaf : {"entry", "pushed", "popped"})
        ASSERT_TEXT(program.repair(leaf + " in_main in_start"),
                    leaf + " (in_caller) in_main in_start");
    ASSERT_TEXT(program.repair("body in_caller in_main in_start"),
                "body in_caller in_main in_start");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
}

TEST(caller_with_two_calls_has_no_call_site) {
    ASSERT_TEXT(repaired(bare_leaf + R"(
        FUNCTION caller; PROLOGUE; call leaf; call leaf; EPILOGUE; END caller)"),
                "sample (in caller) in_main in_start");
}

TEST(tail_calls_leave_no_frame) {
    ASSERT_TEXT(repaired(bare_leaf + R"(
        FUNCTION caller;  jmp real;  END caller
        FUNCTION real;    PROLOGUE; call wrapper; in_real: EPILOGUE;  END real
        FUNCTION wrapper; jmp leaf;  END wrapper)"),
                "sample (in_real) in_main in_start");
}

TEST(chain_of_frameless_functions_is_named) {
    ASSERT_TEXT(repaired(bare_leaf + R"(
        FUNCTION caller; PROLOGUE; call middle; in_caller: EPILOGUE; END caller
        FUNCTION middle; SAVE %rbx; call leaf; in_middle: RESTORE %rbx; ret; END middle)"),
                "sample (in_middle) (in_caller) in_main in_start");
}

TEST(choice_of_paths_is_marked_below_what_is_certain) {
    ASSERT_TEXT(repaired(bare_leaf + R"(
        FUNCTION caller; PROLOGUE; call middle; call leaf; EPILOGUE; END caller
        FUNCTION middle; SAVE %rbx; call leaf; RESTORE %rbx; ret; END middle)"),
                "sample [missing] (in caller) in_main in_start");
}

TEST(calls_through_the_plt_and_the_got_are_followed) {
    for (const std::string call : {"call leaf@PLT", "call *leaf@GOTPCREL(%rip)"})
        ASSERT_TEXT(repaired(".globl leaf\n" + bare_leaf + "FUNCTION caller; PROLOGUE;" + call +
                             "; in_caller: EPILOGUE; END caller"),
                    "sample (in_caller) in_main in_start");
}

TEST(ifunc_leads_to_what_its_resolver_chooses) {
    ASSERT_TEXT(repaired(bare_leaf + R"(
        FUNCTION caller; PROLOGUE; call copy@PLT; in_caller: EPILOGUE; END caller
        FUNCTION copy; lea leaf(%rip), %rax; ret; END copy
        .type copy, @gnu_indirect_function)"),
                "sample (in_caller) in_main in_start");
}

TEST(cold_part_makes_calls_in_its_functions_frame) {
    ASSERT_TEXT(repaired(bare_leaf + R"(
        FUNCTION caller; PROLOGUE; jne caller.cold; back: EPILOGUE; END caller
        FUNCTION caller.cold
            .cfi_def_cfa %rbp, 16
            .cfi_offset %rbp, -16
            call leaf
        in_cold: jmp back
        END caller.cold)"),
                "sample (in_cold) in_main in_start");
}

TEST(pointer_is_followed_only_to_the_one_function_that_fits) {
    const std::string source = bare_leaf + calls_leaf + R"(
        FUNCTION unrelated; PROLOGUE; EPILOGUE; END unrelated
        FUNCTION rival; PROLOGUE; call leaf; EPILOGUE; END rival
        .data; .quad caller, unrelated)";
    ASSERT_TEXT(Assembled(x86, source).repair("sample by_pointer in_start"),
                "sample (in_caller) by_pointer in_start");
    ASSERT_TEXT(Assembled(x86, source + ", rival").repair("sample by_pointer in_start"),
                "sample [missing] by_pointer in_start");
}

TEST(noise_after_an_overwritten_frame_pointer_is_dropped) {
    Assembled program(x86, calls_leaf + R"(
        FUNCTION leaf; SAVE %rbp; mov %rdi, %rbp; sample: RESTORE %rbp; ret; END leaf)");
    for (const char* chain : {"sample", "sample noise in_main", "sample leaf in_main"}) {
        ASSERT_TEXT(program.repair(chain), "sample [truncated]");
        ck_assert_int_eq(program.verdict().reason, PERFPLUG_NO_FRAME_POINTER);
    }
}

TEST(frameless_function_in_the_middle_hides_its_caller) {
    Assembled program(x86, R"(
        FUNCTION caller; PROLOGUE; call sort; in_caller: EPILOGUE; END caller
        FUNCTION sort; SAVE %rbx; call *%rdi; in_sort: RESTORE %rbx; ret; END sort
        FUNCTION compare; PROLOGUE; sample: EPILOGUE; END compare)");
    ASSERT_TEXT(program.repair("sample in_sort in_main in_start"),
                "sample in_sort (in_caller) in_main in_start");
}

TEST(signal_hides_the_function_that_it_interrupted) {
    Assembled program(x86, calls_leaf + R"(
        FUNCTION leaf; PROLOGUE; sample: EPILOGUE; END leaf
        FUNCTION restorer; .cfi_signal_frame; nop; trampoline: syscall; END restorer)");
    ASSERT_TEXT(program.repair("sample trampoline in_main in_start"),
                "sample trampoline [missing] in_main in_start");
}

TEST(chain_at_the_depth_limit_is_marked) {
    Assembled program(x86, calls_leaf + "FUNCTION leaf; PROLOGUE; sample: EPILOGUE; END leaf");
    ASSERT_TEXT(program.repair("sample in_caller", {.at_depth_limit = true}),
                "sample in_caller [truncated]");
    ck_assert_int_eq(program.verdict().reason, PERFPLUG_DEPTH_LIMIT);
}

TEST(tail_that_reaches_a_root_outlives_an_overwritten_frame_pointer) {
    Assembled program(x86, calls_leaf + R"(
        FUNCTION leaf; SAVE %rbp; mov %rdi, %rbp; sample: RESTORE %rbp; ret; END leaf)");
    ASSERT_TEXT(program.repair("sample noise in_main in_start"),
                "sample [missing] in_main in_start");
    // main can't have called itself.
    ASSERT_TEXT(program.repair("sample noise by_pointer in_main in_start"),
                "sample [missing] in_main in_start");
}

TEST(zero_or_noise_for_a_return_address_is_a_break) {
    Assembled program(x86, calls_leaf + "FUNCTION leaf; PROLOGUE; sample: EPILOGUE; END leaf");
    for (const char* chain : {"sample in_caller 0", "sample in_caller noise"}) {
        ASSERT_TEXT(program.repair(chain), "sample in_caller [truncated]");
        ck_assert_int_eq(program.verdict().verdict, PERFPLUG_MARKED);
    }
}

TEST(coroutine_starts_at_a_zero_or_at_a_planted_return_address) {
    Assembled program(x86, calls_leaf + R"(
        FUNCTION leaf; PROLOGUE; sample: EPILOGUE; END leaf
        FUNCTION fiber; PROLOGUE; 1: call leaf; in_fiber: jmp 1b; END fiber
        FUNCTION make_context; lea finish(%rip), %rax; ret; finish: call *%rbx; hlt; END make_context)");
    ASSERT_TEXT(program.repair("sample in_fiber 0"), "sample in_fiber");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
    ASSERT_TEXT(program.repair("sample in_caller finish noise"), "sample in_caller finish");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
}

TEST(caller_that_is_there_already_is_not_inferred) {
    Assembled program(x86, calls_leaf + bare_leaf);
    ASSERT_TEXT(program.repair("sample in_caller in_main in_start"),
                "sample in_caller in_main in_start");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
}

TEST(kernels_version_decides_of_a_probe_in_a_recursion) {
    Assembled program(x86,
                      "FUNCTION caller; entry: PROLOGUE; call caller; again: EPILOGUE; END caller");
    const auto hit_under = [&](std::optional<KernelVersion> version) {
        return program.repair("entry in_main in_start",
                              {.is_probe_hit = true, .kernel_version = version});
    };
    ASSERT_TEXT(hit_under(KernelVersion(6, 12)), "entry in_main in_start");
    ASSERT_TEXT(hit_under(KernelVersion(6, 11)), "entry (again) in_main in_start");
    ASSERT_TEXT(hit_under(std::nullopt), "entry [missing] in_main in_start");
}

TEST(chain_that_shows_frameless_callers_is_exact_in_a_recursion_too) {
    Assembled program(x86, R"(
        FUNCTION caller; SAVE %rbx; call walk; in_caller: RESTORE %rbx; ret; END caller
        FUNCTION walk; entry: PROLOGUE; call walk; again: EPILOGUE; END walk)");
    ASSERT_TEXT(program.repair("entry again in_caller in_main in_start"),
                "entry again in_caller in_main in_start");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
}

TEST(code_without_cfi_is_judged_by_its_instructions) {
    // With blank CFI, with a symbol alone, and with neither.
    const std::pair<std::string, std::string> wrappers[] = {
        {"FUNCTION leaf", "END leaf"},
        {".type leaf, @function; leaf:", ".size leaf, . - leaf"},
        {"leaf:", ""}};
    for (const auto& [start, end] : wrappers) {
        Assembled program(x86, calls_leaf + start + R"(
                    push %rbp
            pushed: mov %rsp, %rbp
            framed: xor %ebp, %ebp
            spoilt: pop %rbp
            popped: ret
            )" + end);
        for (const std::string leaf : {"pushed", "popped"})
            ASSERT_TEXT(program.repair(leaf + " in_main in_start"),
                        leaf + " (in_caller) in_main in_start");
        ASSERT_TEXT(program.repair("framed in_caller in_main in_start"),
                    "framed in_caller in_main in_start");
        ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
        ASSERT_TEXT(program.repair("spoilt"), "spoilt [truncated]");
    }
}

TEST(signal_trampoline_is_known_by_its_bytes) {
    Assembled program(x86, calls_leaf + R"(
        FUNCTION leaf; PROLOGUE; sample: EPILOGUE; END leaf
        trampoline: mov $15, %rax; syscall; in_sigreturn: nop)");
    ASSERT_TEXT(program.repair("sample trampoline in_main in_start"),
                "sample trampoline [missing] in_main in_start");
    ASSERT_TEXT(program.repair("in_sigreturn in_main in_start"),
                "in_sigreturn [missing] in_main in_start");
}

TEST(return_probe_hides_a_caller_that_can_be_inferred) {
    Assembled program(x86, calls_leaf + "FUNCTION leaf; PROLOGUE; sample: EPILOGUE; END leaf");
    ASSERT_TEXT(program.repair("sample [uprobes] in_main in_start"),
                "sample (in_caller) in_main in_start");
}

TEST(generated_code_is_trusted_only_below_a_call_through_a_pointer) {
    Assembled program(x86,
                      "FUNCTION caller; PROLOGUE; call *%rdi; in_caller: EPILOGUE; END caller");
    ASSERT_TEXT(program.repair("[jit] [jit] in_caller in_main in_start"),
                "[jit] [jit] in_caller in_main in_start");
    ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
    ASSERT_TEXT(program.repair("[jit] in_main in_start"), "[jit] [missing] in_main in_start");
    ASSERT_TEXT(program.repair("[jit] noise"), "[jit] [truncated]");
}

TEST(kernel_leaf_loses_its_caller_unless_the_kernel_has_orc) {
    const std::string source = calls_leaf + bare_leaf;
    ASSERT_TEXT(Assembled(x86, source).repair("sample in_main", {.in_kernel = true}),
                "sample (in_caller) in_main");
    ASSERT_TEXT(Assembled(x86, source + R"(.section .orc_unwind, "a"; .long 0)")
                    .repair("sample in_main", {.in_kernel = true}),
                "sample in_main");
}
