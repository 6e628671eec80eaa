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
const std::string two_callers = bare_leaf + calls_leaf + R"(
    FUNCTION unrelated; PROLOGUE; EPILOGUE; END unrelated
    FUNCTION rival; PROLOGUE; call leaf; EPILOGUE; END rival
)";
const std::string calls_rival = "FUNCTION user; PROLOGUE; call rival; EPILOGUE; END user\n";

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
    const std::string source = two_callers + calls_rival + ".data; .quad caller, unrelated";
    ASSERT_TEXT(Assembled(x86, source).repair("sample by_pointer in_start"),
                "sample (in_caller) by_pointer in_start");
    ASSERT_TEXT(Assembled(x86, source + ", rival").repair("sample by_pointer in_start"),
                "sample [missing] by_pointer in_start");
}

TEST(pointer_counts_in_any_section_and_form) {
    const Target fixed{x86.prefix, "", "", x86.preamble};
    const std::string source = two_callers + calls_rival + ".data; .quad caller\n";
    const auto with = [&](const Target& target, const std::string& pointer) {
        return Assembled(target, source + pointer).repair("sample by_pointer in_start");
    };
    ASSERT_TEXT(with(fixed, ""), "sample (in_caller) by_pointer in_start");
    for (const char* pointer :
         {R"(.section .go.func, "a"; .quad rival)", R"(.section packed, "a"; .byte 1; .long rival)",
          R"(.section other.text, "ax"; mov $rival, %edi)",
          R"(.section near, "a"; .p2align 2; .long rival - .)"})
        ASSERT_TEXT(with(fixed, pointer), "sample [missing] by_pointer in_start");
    ASSERT_TEXT(with(x86.linked("-z pack-relative-relocs"),
                     R"(.section hooks, "aw"; .p2align 3; .quad rival)"),
                "sample [missing] by_pointer in_start");
}

TEST(function_that_nothing_calls_may_have_a_pointer_of_unknown_form) {
    Assembled program(x86, two_callers + ".data; .quad caller; .short rival - main");
    ASSERT_TEXT(program.repair("sample by_pointer in_start"),
                "sample [missing] by_pointer in_start");
    ck_assert_uint_eq(program.code().times_given_up(GivenUp::unseen_pointer), 1);
}

TEST(dlsym_can_point_to_any_export) {
    const std::string source =
        two_callers + calls_rival + ".globl rival; .protected rival; .data; .quad caller\n";
    ASSERT_TEXT(Assembled(x86, source).repair("sample by_pointer in_start"),
                "sample (in_caller) by_pointer in_start");
    ASSERT_TEXT(Assembled(x86, source + "FUNCTION find; jmp dlsym@PLT; END find")
                    .repair("sample by_pointer in_start"),
                "sample [missing] by_pointer in_start");
}

TEST(search_that_gives_up_proves_nothing) {
    const auto with_wrappers = [](int count) {
        std::string source =
            bare_leaf +
            "FUNCTION caller; PROLOGUE; call leaf; in_caller: call *%rax; EPILOGUE; END caller\n";
        for (int i = 0; i < count; ++i)
            source += fmt::format(
                "FUNCTION f{0}; jmp leaf; END f{0}\n"
                "FUNCTION g{0}; PROLOGUE; call f{0}; EPILOGUE; END g{0}\n",
                i);
        return source;
    };
    ASSERT_TEXT(Assembled(x86, with_wrappers(10)).repair("sample in_main in_start"),
                "sample (in_caller) in_main in_start");
    Assembled crowded(x86, with_wrappers(100));
    ASSERT_TEXT(crowded.repair("sample in_main in_start"),
                "sample [missing] (in caller) in_main in_start");
    ck_assert_uint_eq(crowded.code().times_given_up(GivenUp::backward_search), 1);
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

TEST(stub_that_was_called_is_no_signal_trampoline) {
    // As OCaml has them: its CFI may leave out the frame pointer, or the stub may make no frame.
    const std::string around = R"(
        FUNCTION caller; PROLOGUE; call stub; in_caller: EPILOGUE; END caller
        FUNCTION leaf; PROLOGUE; sample: EPILOGUE; END leaf
        FUNCTION stub; .cfi_signal_frame;)";
    const std::string whole = "sample in_stub in_caller in_main in_start";
    for (const char* push : {"SAVE %rbp", "push %rbp; .cfi_adjust_cfa_offset 8"})
        for (const char* end : {"pop %rbp; ret", "ud2"}) {
            Assembled program(
                x86, fmt::format("{}{}; mov %rsp, %rbp; call *%rdi; in_stub: {}; END stub", around,
                                 push, end));
            ASSERT_TEXT(program.repair(whole), whole);
            ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
        }
    ASSERT_TEXT(
        Assembled(x86, around + "SAVE %rbx; call *%rdi; in_stub: RESTORE %rbx; ret; END stub")
            .repair("sample in_stub in_main in_start"),
        "sample in_stub (in_caller) in_main in_start");
}

TEST(task_with_a_stack_of_its_own_starts_at_its_clone) {
    const auto cloning = [](const char* arguments, const char* call) {
        return fmt::format(R"(
            FUNCTION leaf; PROLOGUE; sample: EPILOGUE; END leaf
            FUNCTION caller
                PROLOGUE; {}; syscall; test %eax, %eax; jnz 1f; {}
            in_child: ud2
            1:  call leaf
            in_parent: EPILOGUE
            END caller)",
                           arguments, call);
    };
    const std::string in_child = "sample in_child in_main in_start",
                      in_parent = "sample in_parent in_main in_start";
    for (const std::string& source : {cloning("mov $56, %eax", "xor %ebp, %ebp; call leaf"),
                                      cloning("mov $435, %rax", "call *%rbx")}) {
        Assembled program(x86, source);
        ASSERT_TEXT(program.repair(in_child), "sample in_child");
        ck_assert_int_eq(program.verdict().verdict, PERFPLUG_WHOLE);
        ASSERT_TEXT(program.repair(in_parent), in_parent);
    }
    // These children have a copy of their parent's stack.
    for (const char* arguments :
         {"xor %esi, %esi; mov $56, %eax", "mov $56, %eax", "mov $435, %eax", "mov $57, %eax"})
        ASSERT_TEXT(Assembled(x86, cloning(arguments, "call leaf")).repair(in_child), in_child);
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

TEST(function_returns_if_only_its_cold_part_does) {
    const auto returns = [](const std::string& ending) {
        Assembled program(x86, calls_leaf + bare_leaf + R"(
            FUNCTION serve; PROLOGUE; 1: call leaf; jz serve.cold; jmp 1b; END serve
            FUNCTION serve.cold; .cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16; nop
            )" + ending + "; END serve.cold");
        const BinaryIndex& code = program.code();
        return code.returns(*code.functions().at(program.address_of("serve")));
    };
    ck_assert(returns("EPILOGUE"));
    ck_assert(!returns("ud2"));
}

TEST(main_is_no_root_in_a_program_without_a_c_library) {
    Assembled program({x86.prefix, "", "-static", x86.preamble}, calls_leaf + bare_leaf);
    ASSERT_TEXT(program.repair("main"), "main [truncated]");
}
