// SPDX-License-Identifier: MIT
// Which remedy suits a fault, by how the recording was made, the runtime and what the binary has.
// A way of recording is advised only for faults that it doesn't have, so no advice leads back to
// where the user started.
#include <fmt/ranges.h>

#include "common/advice/advice.h"
#include "common/advice/binary-facts.h"
#include "common/advice/distribution.h"
#include "common/base/text.h"
#include "common/plugin/linked-files.h"

namespace perfplug {
namespace {

using Choice = std::optional<Advice>;

bool passes(bool (*test)(const ElfView&), const RuntimeInUse& use) {
    return test && use.binary && test(ElfView(use.binary->elf));
}

bool can_write_map(const RuntimeInUse& use) {
    return !use.runtime->writes_perf_map || !use.binary ||
           passes(use.runtime->writes_perf_map, use);
}

bool was_asked_for_map(const RuntimeInUse& use, const Setup& setup) {
    if (use.lacks_launcher && setup.mentions(use.runtime->launcher_variable)) return false;
    return std::ranges::any_of(use.runtime->map_flags,
                               [&](std::string_view flag) { return setup.mentions(flag); });
}

// The JDK's other launchers hand the JVM only the options that come after -J.
std::string with_tool_flags(std::string_view words) {
    const size_t start = words.find('`') + 1, end = words.find('`', start);
    if (end == std::string_view::npos) return std::string(words);
    return fmt::format("{} (a tool such as javac with `-J{}`){}", words.substr(0, end + 1),
                       fmt::join(split(words.substr(start, end - start), ' '), " -J"),
                       words.substr(end + 1));
}

Advice run_with(std::string_view words, const RuntimeInUse& use) {
    const std::string flags = use.lacks_launcher ? with_tool_flags(words) : std::string(words);
    const char* easier = use.runtime->is_read() ? " `perfplug record` needs no flag."
                         : !use.runtime->record_flags.empty()
                             ? " `perfplug record --runtime-flags -- COMMAND` sees to that."
                             : "";
    return {Remedy::run_with, fmt::format("{}.{}", flags, easier)};
}

// Then what is left unnamed has a marker, and a cause of its own.
bool was_read_live(const RuntimeInUse& use, const Setup& setup) {
    return use.runtime && use.runtime->is_read() && setup.is_by_perfplug() && setup.dump_size;
}

Choice to_keep_jit_frames(const RuntimeInUse& use) {
    if (!use.runtime) return Advice{Remedy::keep_jit_frames};
    const std::string_view words = use.runtime->to_keep_frames;
    // Where one flag does both, a map shows that it was given.
    if (words.empty() || (use.has_map && words == use.runtime->to_name_jit_code))
        return std::nullopt;
    return run_with(words, use);
}

Choice to_name_jit_code(const RuntimeInUse& use, const Setup& setup) {
    if (use.has_map || was_read_live(use, setup)) return std::nullopt;
    if (!use.runtime || use.runtime->to_name_jit_code.empty()) return Advice{Remedy::write_jit_map};
    if (!can_write_map(use)) return run_with(use.runtime->without_perf_map, {use.runtime});
    if (was_asked_for_map(use, setup))
        return Advice{Remedy::give_jit_map, std::string(use.runtime->name)};
    return run_with(use.runtime->to_name_jit_code, use);
}

// Some runtimes run code from files of their own format, unless they are told to compile it anew.
Choice to_avoid_precompiled(std::string_view path, const Runtimes& runtimes) {
    for (const RuntimeShare& share : runtimes.shares)
        if (const Runtime* runtime = share.runtime; runtime &&
                                                    !runtime->precompiled_ending.empty() &&
                                                    path.ends_with(runtime->precompiled_ending))
            return Advice{Remedy::run_with, fmt::format("{}.", runtime->to_avoid_precompiled)};
    return std::nullopt;
}

Choice to_get(const perfplug_module& module, const Evidence& evidence) {
    const std::string_view name = module.name;
    if (module.kind == PERFPLUG_MODULE_KERNEL) return Advice{Remedy::give_vmlinux};
    if (name.starts_with("[vdso")) return Advice{Remedy::give_vdso};
    if (module.kind == PERFPLUG_MODULE_KERNEL_MODULE) return Advice{Remedy::fetch_binaries};
    if (module.kind != PERFPLUG_MODULE_USER || !name.starts_with('/')) return std::nullopt;
    if (Choice choice = to_avoid_precompiled(name, evidence.diagnosis.runtimes)) return choice;
    switch (why_absent(module.name, evidence.setup)) {
    case Absence::elsewhere: return Advice{Remedy::fetch_binaries};
    case Absence::not_in_symfs: return Advice{Remedy::fill_symfs};
    case Absence::gone: return Advice{Remedy::find_binaries};
    case Absence::replaced: return Advice{Remedy::restore_binaries};
    case Absence::forbidden: return Advice{Remedy::permit_binaries};
    case Absence::not_elf: break;
    }
    return std::nullopt;
}

// The code that a cause blames.
class Suspect {
public:
    Suspect(const Cause& cause, const Evidence& evidence)
        : cause_(cause),
          evidence_(evidence),
          setup_(evidence.setup),
          use_(evidence.diagnosis.runtimes.of(cause.module)) {
        if (cause.frame == PERFPLUG_NO_FRAME) return;
        const perfplug_frame& frame = evidence.host.frame(cause.frame);
        module_ = frame.module;
        is_trifle_ = evidence.diagnosis.stacks.is_trifle(cause.samples);
        if (!is_linked_file(module_) || is_trifle_) return;
        code_ = index_of(evidence.host.binary(frame, address_));
        if (frame.role == PERFPLUG_RETURN_ADDRESS) --address_;
    }

    std::vector<Advice> advice() const {
        std::vector<Advice> all;
        const Choice first = first_choice();
        if (first) all.push_back(*first);
        if (first && first->remedy == Remedy::record_dumps && cause_.reason != PERFPLUG_DEPTH_LIMIT)
            if (const Choice other = to_rebuild()) all.push_back(*other);
        return all;
    }

private:
    Choice first_choice() const {
        switch (cause_.reason) {
        case PERFPLUG_NO_REASON:
            return setup_.arch ? Choice(Advice{Remedy::enable_plugins}) : std::nullopt;
        case PERFPLUG_NO_CHAIN:
            if (!setup_.has_unused_dumps) return Advice{Remedy::record_chains};
            return Advice{setup_.host_has_dumps ? Remedy::enable_plugins : Remedy::leave_perf};
        case PERFPLUG_DEPTH_LIMIT: return for_depth();
        case PERFPLUG_NO_BINARY: return for_absent_binary();
        case PERFPLUG_NO_CFI: return for_absent_cfi();
        case PERFPLUG_JIT_CODE:
            if (use_.runtime && !use_.runtime->calls_shared_frame.empty() && !was_unwound())
                return Advice{Remedy::record_dumps};
            return module_ && !was_read_live(use_, setup_) ? to_keep_jit_frames(use_)
                                                           : std::nullopt;
        case PERFPLUG_RUNTIME_FRAMES: return Advice{Remedy::read_runtime};
        case PERFPLUG_LATE_COPY: return Advice{Remedy::copy_in_interrupt};
        case PERFPLUG_RETURN_PROBE: return Advice{Remedy::remove_return_probe};
        case PERFPLUG_NOT_JOINED: return Advice{Remedy::stop_deferring};
        default: break;
        }
        if (!is_user_code()) return std::nullopt;
        if (was_unwound()) return for_dump();
        if (cause_.reason == PERFPLUG_STACK_SWITCH) return std::nullopt;
        return Advice{Remedy::record_dumps};
    }

    bool is_user_code() const {
        return cause_.module_kind == PERFPLUG_MODULE_USER ||
               cause_.module_kind == PERFPLUG_MODULE_JIT;
    }

    bool was_unwound() const {
        return cause_.method == PERFPLUG_BY_CFI || (setup_.is_repaired && setup_.dump_size) ||
               cause_.reason == PERFPLUG_SHORT_DUMP || cause_.reason == PERFPLUG_ABSENT_PAGE;
    }

    // Few can build a distribution's package, or the machine that their language runs on.
    bool is_users_own() const {
        return is_linked_file(module_) && !is_trifle_ &&
               !(use_.runtime && !use_.runtime->to_name_jit_code.empty()) &&
               !(code_ && is_packaged(code_->elf(), module_->name));
    }

    // A runtime's table lists the functions that its own compiler made.
    bool is_foreign_to_table() const {
        return code_ && code_->table() && !code_->table()->function_at(address_);
    }

    bool lacks_frame_pointers() const {
        if (!setup_.arch || setup_.arch->abi.frame_pointer_flags.empty()) return false;
        if (is_foreign_to_table())
            return !calls_from_a_frame(*code_, code_->functions().at(address_)).value_or(false);
        return code_ && !is_built_with_frame_pointers(*code_);
    }

    Choice to_rebuild() const {
        if (!is_users_own() || !lacks_frame_pointers()) return std::nullopt;
        return Advice{Remedy::rebuild,
                      std::string(use_.runtime ? use_.runtime->to_keep_frames : "")};
    }

    Choice for_depth() const {
        if (cause_.method == PERFPLUG_BY_TRACE) return Advice{Remedy::lengthen_trace};
        if (cause_.method == PERFPLUG_BY_BRANCH_STACK || setup_.has_branch_stacks)
            return Advice{Remedy::record_dumps};
        // The kernel's limit doesn't bind what is unwound from a dump.
        if (is_user_code() && was_unwound() && !setup_.has_both()) return std::nullopt;
        return Advice{Remedy::raise_max_stack};
    }

    Choice for_absent_binary() const {
        if (!module_ || evidence_.host.binary(*module_))
            return setup_.is_repaired ? Choice(Advice{Remedy::judge_again}) : std::nullopt;
        Choice choice = to_get(*module_, evidence_);
        // `record` looked on the recorded machine, so there is nothing to fetch from there.
        if (choice && setup_.is_by_perfplug() && is_linked_file(module_) &&
            choice->remedy != Remedy::run_with && choice->remedy != Remedy::permit_binaries)
            return Advice{Remedy::keep_binaries};
        return choice;
    }

    Choice for_absent_cfi() const {
        if (cause_.module_kind == PERFPLUG_MODULE_KERNEL) return Advice{Remedy::give_vmlinux};
        if (!is_linked_file(module_) || is_trifle_) return std::nullopt;
        if (code_ && setup_.is_repaired && code_->cfi().row_at(address_))
            return Advice{Remedy::judge_again};
        const bool has_tables = code_ && is_built_with_unwind_tables(*code_);
        if (is_users_own()) return Advice{has_tables ? Remedy::add_cfi : Remedy::add_unwind_tables};
        // Its debug file may have .debug_frame.
        const perfplug_binary* binary = evidence_.host.binary(*module_);
        if (has_tables || !binary || binary->debug_elf) return std::nullopt;
        return Advice{Remedy::install_symbols};
    }

    // The dump ended or misled. Frame pointers lead on from there, if the code keeps them.
    Choice for_dump() const {
        const bool has_ended = cause_.reason == PERFPLUG_SHORT_DUMP ||
                               (setup_.has_both() && cause_.reason == PERFPLUG_NO_FRAME_POINTER);
        if (cause_.reason == PERFPLUG_UNREADABLE) return for_misleading_cfi();
        if (has_ended && setup_.dump_size < largest_dump) return Advice{Remedy::enlarge_dump};
        if (!has_ended && cause_.reason != PERFPLUG_ABSENT_PAGE &&
            cause_.reason != PERFPLUG_STACK_SWITCH)
            return std::nullopt;
        if (!setup_.has_both() && !lacks_frame_pointers()) return Advice{Remedy::record_both};
        if (Choice choice = to_rebuild()) return choice;
        if (cause_.reason == PERFPLUG_ABSENT_PAGE && is_users_own() && !use_.runtime)
            return Advice{Remedy::touch_buffers};
        // The kernel's chain would have led on, had it reached as far as the dump.
        if (has_ended && setup_.has_both() && code_ && !lacks_frame_pointers())
            return Advice{Remedy::raise_max_stack};
        if (cause_.reason == PERFPLUG_STACK_SWITCH || setup_.has_long_stacks()) return std::nullopt;
        return Advice{Remedy::copy_long_stacks};
    }

    // That a walk failed doesn't show whose fault it was, unless the code has no CFI that counts.
    Choice for_misleading_cfi() const {
        if (!code_ || !is_users_own() || (code_->table() && !is_foreign_to_table()))
            return std::nullopt;
        if (!code_->shape_at(address_, At::instruction)) return Advice{Remedy::check_cfi};
        return Advice{is_built_with_unwind_tables(*code_) ? Remedy::add_cfi
                                                          : Remedy::add_unwind_tables};
    }

    const Cause& cause_;
    const Evidence& evidence_;
    const Setup& setup_;
    RuntimeInUse use_;
    const perfplug_module* module_ = nullptr;
    const BinaryIndex* code_ =
        nullptr; // null for a trifle too: thousands of libraries would take long to read
    uint64_t address_ = 0;
    bool is_trifle_ = false;
};

Choice to_get_symbols(const perfplug_module& module, const perfplug_binary& binary) {
    const ElfView elf(binary.elf);
    // Then these frames lie between its functions, and nothing would name them.
    if (binary.debug_elf || elf.section_of_type(SHT_SYMTAB) || !is_linked_file(&module))
        return std::nullopt;
    if (is_packaged(elf, module.name)) return Advice{Remedy::install_symbols};
    return Advice{debug_link_of(elf).empty() ? Remedy::keep_symbols : Remedy::give_debug_file};
}

} // namespace

std::vector<Advice> advise(const Cause& cause, const Evidence& evidence) {
    if (cause.verdict == PERFPLUG_MENDED) return {};
    return Suspect(cause, evidence).advice();
}

std::optional<Advice> advise(const Unnamed& unnamed, const Evidence& evidence) {
    const perfplug_frame& frame = evidence.host.frame(unnamed.frame);
    if (!frame.module || unnamed.module == return_probe_module) return std::nullopt;
    switch (frame.module->kind) {
    case PERFPLUG_MODULE_KERNEL:
    case PERFPLUG_MODULE_KERNEL_MODULE: return Advice{Remedy::give_kallsyms};
    case PERFPLUG_MODULE_BPF: return Advice{Remedy::record_bpf};
    case PERFPLUG_MODULE_JIT:
        return to_name_jit_code(evidence.diagnosis.runtimes.of(unnamed.module), evidence.setup);
    default:
        uint64_t address = 0;
        const perfplug_binary* binary = evidence.host.binary(frame, address);
        return binary ? to_get_symbols(*frame.module, *binary) : to_get(*frame.module, evidence);
    }
}

std::optional<Advice> advise_on_interpreter(const RuntimeInUse& use, const Setup& setup) {
    const Runtime& runtime = *use.runtime;
    const std::string fault = fmt::format("{} shows only its interpreter's C frames", runtime.name);
    if (was_read_live(use, setup)) return std::nullopt;
    if (runtime.is_read() && (runtime.to_see_interpreted.empty() || !can_write_map(use)))
        return Advice{Remedy::run_with, fault + ". `perfplug record` shows its own."};
    if (runtime.to_see_interpreted.empty())
        return Advice{Remedy::run_with, fault + ", and has no way to show perf its own."};
    // Then the stacks break before they get to its frames.
    if (was_asked_for_map(use, setup)) return std::nullopt;
    return run_with(fmt::format("{}. {}", fault, runtime.to_see_interpreted), use);
}

} // namespace perfplug
