// SPDX-License-Identifier: MIT
#include "common/check/functions.h"

#include <utility>

#include "common/base/sorted.h"
#include "common/index/discovery.h"

namespace perfplug::check {
namespace {

// The C runtime's and the kernel's start-up code, which no flag of the user's reaches.
constexpr std::string_view start_up_functions[] = {"_start",
                                                   "__libc_csu_init",
                                                   "call_weak_fn",
                                                   "deregister_tm_clones",
                                                   "register_tm_clones",
                                                   "__do_global_dtors_aux",
                                                   "frame_dummy",
                                                   "ret_from_fork",
                                                   "ret_from_fork_scv",
                                                   "ret_from_kernel_thread",
                                                   "ret_from_kernel_user_thread"};
constexpr std::string_view stub_sections[] = {".plt", ".plt.got", ".plt.sec", ".iplt", ".glink"};

// f.cold, f.cold.3, and the other parts that clang and BOLT can split a function into.
bool is_name_of_part(std::string_view name) {
    for (size_t dot = name.find('.'); dot != name.npos; dot = name.find('.', dot + 1)) {
        const std::string_view rest = name.substr(dot);
        if (rest == ".cold" || rest.starts_with(".cold.") || rest.starts_with(".__part.") ||
            rest == ".warm")
            return true;
    }
    return name.ends_with(".eh");
}

// Among aliases, the one that a programmer would know: sized, and with the fewest underscores.
auto alias_rank(const CheckedFunction& function) {
    const bool is_module_hook = function.name == "init_module" || function.name == "cleanup_module";
    return std::tuple(function.name.empty(), !function.has_exact_end, is_module_hook,
                      function.name.find_first_not_of('_'), function.name);
}

bool is_defined(const ElfSymbol& symbol) {
    return symbol.section != SHN_UNDEF && symbol.section != SHN_ABS;
}

CheckedFunction function_of(const ElfSymbol& symbol) {
    const bool is_sized = symbol.value + symbol.size > symbol.value;
    CheckedFunction function{{symbol.value, is_sized ? symbol.value + symbol.size : UINT64_MAX}};
    function.name = symbol.name.substr(0, symbol.name.find('@'));
    function.is_cold_part = is_name_of_part(symbol.name);
    function.has_exact_end = is_sized;
    return function;
}

Doubt exemption_of(const CheckedFunction& function, const Image& image) {
    const std::string_view section = image.region_at(function.start)->section->name;
    // powerpc's stubs lie among the functions, and have CFI.
    if (std::ranges::count(stub_sections, section) != 0 ||
        (!image.import_at(function.start).empty() &&
         (function.name.empty() || function.name.find(".plt_") != function.name.npos)))
        return Doubt::linker_stubs;
    // A runtime's switch of stacks ends one chain or starts another, by design.
    const FunctionRole role = image.index().role_at(function.start);
    if (role == FunctionRole::leaves_stack || role == FunctionRole::switches_stack ||
        role == FunctionRole::clones)
        return Doubt::stack_switch;
    const bool starts_up = image.index().is_declared_root(function) || section == ".init" ||
                           section == ".fini" ||
                           std::ranges::count(start_up_functions, function.name) != 0;
    return starts_up ? Doubt::start_up : Doubt::none;
}

} // namespace

CheckedFunctions::CheckedFunctions(const Image& image) : image_(image) {
    add_sections();
    add_symbols();
    add_described();
    add_labels();
    for (CheckedFunction& function : functions_) function.exemption = exemption_of(function, image);
}

void CheckedFunctions::add_sections() {
    for (const Region& region : image_.regions()) {
        const std::string_view name = region.section->name;
        if (std::ranges::count(stub_sections, name) != 0)
            functions_.push_back({{region.start, region.end(), PERFPLUG_FROM_STUB}, name});
        else if (name == ".init" || name == ".fini")
            functions_.push_back({{region.start, region.end()}});
    }
}

void CheckedFunctions::add_symbols() {
    const auto is_prefix = [&](std::string_view name) {
        return image_.is_kernel() && (name.starts_with("__pfx_") || name.starts_with("__cfi_"));
    };
    for (const ElfSymbol& symbol : image_.index().functions().symbols())
        if (!is_prefix(symbol.name)) functions_.push_back(function_of(symbol));
    for (const ElfSymbol& symbol : image_.symbols()) {
        if (!is_defined(symbol)) continue;
        // The kernel's padding and type hashes stand before a function, and never run.
        if ((symbol.type == STT_OBJECT || is_prefix(symbol.name)) && image_.is_code(symbol.value))
            data_.push_back({symbol.value, symbol.value + symbol.size});
        else if (symbol.type == STT_NOTYPE && is_name_of_part(symbol.name))
            functions_.push_back(function_of(symbol));
    }
    // gcc leaves an empty part where all that was cold turned out to be unreachable.
    std::erase_if(functions_,
                  [](const auto& part) { return part.is_cold_part && !part.has_exact_end; });
    settle();
}

void CheckedFunctions::add_described() {
    const BinaryIndex& index = image_.index();
    std::vector<Function> all(index.functions().all_described().begin(),
                              index.functions().all_described().end());
    for (const FrameEntry& entry : index.cfi().debug_frame().entries())
        all.push_back({entry.start, entry.end, PERFPLUG_FROM_CFI});
    std::vector<CheckedFunction> added;
    for (const Function& described : all) {
        const CheckedFunction* known = at(described.start);
        const bool is_new = !known || (!known->has_exact_end && known->start != described.start);
        CheckedFunction& function =
            is_new ? added.emplace_back(CheckedFunction{described}) : edit(*known);
        if (!std::exchange(function.has_exact_end, true)) function.end = described.end;
        function.has_cfi |= described.source == PERFPLUG_FROM_CFI;
        if (is_new && described.source == PERFPLUG_FROM_RUNTIME)
            if (const TabledFunction* tabled = index.table()->function_at(described.start))
                function.name = tabled->name;
    }
    functions_.insert(functions_.end(), added.begin(), added.end());
    settle();
}

// Assembly often gives its functions no type. In the kernel, such code is never called.
void CheckedFunctions::add_labels() {
    if (image_.is_kernel()) return;
    std::vector<CheckedFunction> untyped;
    for (const ElfSymbol& symbol : image_.symbols()) {
        if (symbol.type != STT_NOTYPE || !is_defined(symbol) || symbol.name.starts_with('$'))
            continue;
        const CheckedFunction* known = at(symbol.value);
        if (known && known->start == symbol.value && known->name.empty()) {
            edit(*known).name = symbol.name;
        } else if (symbol.binding != STB_LOCAL && (!known || !known->has_exact_end)) {
            untyped.push_back(function_of(symbol));
        }
    }
    functions_.insert(functions_.end(), untyped.begin(), untyped.end());
    settle();
}

void CheckedFunctions::add_guesses(std::span<const uint64_t> starts) {
    if (starts.empty()) return;
    for (const uint64_t start : starts) {
        CheckedFunction guess{{start, start + 1, PERFPLUG_FROM_CODE}};
        if (image_.index().is_declared_root(guess)) guess.exemption = Doubt::start_up;
        guess.end = UINT64_MAX;
        guess.has_exact_end = false;
        functions_.push_back(guess);
    }
    settle();
}

// Sorts, drops aliases, and ends each function where the next one starts or its section ends.
void CheckedFunctions::settle() {
    std::erase_if(functions_, [&](const CheckedFunction& f) { return !image_.is_code(f.start); });
    std::ranges::sort(functions_, [](const CheckedFunction& a, const CheckedFunction& b) {
        return a.start != b.start ? a.start < b.start : alias_rank(a) < alias_rank(b);
    });
    drop_repeats(functions_, &CheckedFunction::start);

    uint64_t next = UINT64_MAX;
    for (size_t index = functions_.size(); index-- > 0;) {
        CheckedFunction& function = functions_[index];
        const uint64_t limit = std::min(next, image_.region_at(function.start)->end());
        if (function.end > limit) {
            function.end = limit;
            function.has_exact_end = false;
        }
        next = function.start;
    }
}

std::vector<Text> CheckedFunctions::gaps() const {
    std::vector<Function> taken = data_;
    taken.insert(taken.end(), functions_.begin(), functions_.end());
    if (!data_.empty()) std::ranges::sort(taken, {}, &Function::start);
    std::vector<Text> gaps = code_between(image_.arch(), image_.elf(), taken);
    std::erase_if(gaps, [&](const Text& gap) { return !image_.is_code(gap.address); });
    return gaps;
}

} // namespace perfplug::check
