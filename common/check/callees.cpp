// SPDX-License-Identifier: MIT
#include "common/check/callees.h"

#include "common/base/text.h"

namespace perfplug::check {
namespace {

// This list can be short: the code after most other such calls shows that they never return.
constexpr std::string_view never_returning =
    "_Exit _Unwind_Resume _ZSt9terminatev __assert_fail __assert_perror_fail __chk_fail "
    "__cxa_bad_cast __cxa_bad_typeid __cxa_call_unexpected __cxa_rethrow __cxa_throw "
    "__cxa_throw_bad_array_new_length __fortify_fail __libc_start_main __longjmp_chk "
    "__stack_chk_fail __stack_chk_fail_local __ubsan_handle_builtin_unreachable _exit _longjmp "
    "abort exit longjmp pthread_exit quick_exit siglongjmp thrd_exit";
constexpr std::string_view never_returning_in_kernel =
    "__fortify_panic __module_put_and_kthread_exit do_exit do_group_exit do_task_dead "
    "fortify_panic kthread_complete_and_exit kthread_exit make_task_dead panic usercopy_abort";
constexpr std::string_view needing_no_frame =
    "__fentry__ __morestack __sw_hweight32 __sw_hweight64 _mcount mcount";
constexpr std::string_view return_thunks = "__x86_return_thunk";

struct Family {
    std::string_view prefix;
    Callee callee;
};

constexpr Family families[] = {
    {"__x86_indirect_", Callee::indirect_thunk}, {"__llvm_retpoline_", Callee::indirect_thunk},
    {"_savegpr", Callee::needs_no_frame},        {"_restgpr", Callee::needs_no_frame},
    {"_savefpr", Callee::needs_no_frame},        {"_restfpr", Callee::needs_no_frame},
    {"_savevr", Callee::needs_no_frame},         {"_restvr", Callee::needs_no_frame},
};

} // namespace

Callees::Callees(const Image& image) {
    HashMap<std::string_view, Callee> by_name;
    const auto learn = [&](std::string_view names, Callee callee) {
        for (const std::string_view name : split(names, ' ')) by_name[name] = callee;
    };
    learn(never_returning, Callee::never_returns);
    if (image.is_kernel()) learn(never_returning_in_kernel, Callee::never_returns);
    learn(needing_no_frame, Callee::needs_no_frame);
    learn(return_thunks, Callee::return_thunk);

    const Runtime* runtime = runtime_with_table(image.elf());
    const auto classify = [&](uint64_t address, std::string_view name) {
        if (const auto found = by_name.find(name); found != by_name.end())
            special_[address] = found->second;
        for (const Family& family : families)
            if (name.starts_with(family.prefix)) special_[address] = family.callee;
        if (runtime && !runtime->grows_stack.empty() && name.starts_with(runtime->grows_stack))
            special_[address] = Callee::needs_no_frame;
    };
    for (const Import& import : image.imports()) classify(import.address, import.name);
    for (const ElfSymbol& symbol : image.symbols())
        if (symbol.section != SHN_UNDEF && symbol.type != STT_OBJECT)
            classify(symbol.value, symbol.name);
    if (const FunctionTable* table = image.index().table())
        for (const TabledFunction& function : table->functions())
            classify(function.start, function.name);
}

} // namespace perfplug::check
