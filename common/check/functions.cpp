// SPDX-License-Identifier: MIT
#include "common/check/functions.h"

#include "common/base/sorted.h"
#include "common/index/discovery.h"

namespace perfplug::check {
namespace {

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
// The kernel's padding and type hashes, which stand before a function and never run.
constexpr std::string_view prefix_symbols[] = {"__pfx_", "__cfi_"};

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

// Under some ABIs, a function's symbol names a descriptor that starts with its address.
uint64_t entry_of(const ElfSymbol& symbol, const Image& image) {
    const Region* region = image.region_at(symbol.value);
    if (!region || !image.holds_descriptors(*region)) return symbol.value;
    return image.pointer_at(symbol.value).value_or(0);
}

bool is_defined(const ElfSymbol& symbol) {
    return symbol.section != SHN_UNDEF && symbol.section != SHN_ABS;
}

CheckedFunction function_of(const ElfSymbol& symbol, uint64_t start) {
    const bool is_sized = start + symbol.size > start;
    CheckedFunction function{{start, is_sized ? start + symbol.size : UINT64_MAX}};
    function.name = symbol.name.substr(0, symbol.name.find('@'));
    function.is_cold_part = is_name_of_part(symbol.name);
    function.has_exact_end = is_sized;
    return function;
}

bool is_root(const CheckedFunction& function, const Image& image) {
    const std::string_view section = image.region_at(function.start)->section->name;
    // Some linkers make the start of .text a library's entry point, which means nothing.
    const bool is_program = image.elf().type() == ET_EXEC || image.elf().section(".interp");
    return section == ".init" || section == ".fini" ||
           std::ranges::count(start_up_functions, function.name) != 0 ||
           (function.start == image.elf().entry() && is_program);
}

} // namespace

CheckedFunctions::CheckedFunctions(const Image& image, std::span<const FrameEntry> frame_entries)
    : image_(image) {
    add_stub_sections();
    add_symbols();
    settle();
    add_frame_entries(frame_entries);
    settle();
    // In the kernel, code without a type is entry code that nothing calls.
    if (!image.is_kernel()) add_labels();
    for (CheckedFunction& function : functions_) {
        if (is_root(function, image)) function.exemption = Doubt::start_up;
        // A runtime's switch of stacks ends one chain or starts another, by design.
        const FunctionRole role = image.role_at(function.start);
        if (role == FunctionRole::root) function.exemption = Doubt::start_up;
        if (role == FunctionRole::leaves_stack || role == FunctionRole::switches_stack)
            function.exemption = Doubt::stack_switch;
        // powerpc's stubs lie among the functions, and have CFI.
        if (!image.import_at(function.start).empty() &&
            (function.name.empty() || function.name.find(".plt_") != function.name.npos))
            function.exemption = Doubt::linker_stubs;
    }
}

void CheckedFunctions::add_stub_sections() {
    for (const Region& region : image_.regions()) {
        const std::string_view name = region.section->name;
        if (std::ranges::count(stub_sections, name) != 0)
            functions_.push_back(
                {{region.start, region.end(), PERFPLUG_FROM_STUB}, name, Doubt::linker_stubs});
        else if (name == ".init" || name == ".fini")
            functions_.push_back({{region.start, region.end()}});
    }
}

void CheckedFunctions::add_symbols() {
    for (const ElfSymbol& symbol : image_.symbols()) {
        if (!is_defined(symbol)) continue;
        const bool is_prefix = std::ranges::any_of(
            prefix_symbols, [&](std::string_view text) { return symbol.name.starts_with(text); });
        if (symbol.type == STT_OBJECT || (is_prefix && image_.is_kernel())) {
            if (image_.is_code(symbol.value))
                data_.push_back({symbol.value, symbol.value + symbol.size});
        } else if (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC ||
                   (symbol.type == STT_NOTYPE && is_name_of_part(symbol.name))) {
            const CheckedFunction function = function_of(symbol, entry_of(symbol, image_));
            // gcc leaves an empty part where all that was cold turned out to be unreachable.
            if (function.has_exact_end || !function.is_cold_part) functions_.push_back(function);
        }
    }
}

void CheckedFunctions::add_frame_entries(std::span<const FrameEntry> entries) {
    std::vector<CheckedFunction> unnamed;
    for (const FrameEntry& entry : entries) {
        const CheckedFunction* known = at(entry.start);
        if (!known || (!known->has_exact_end && known->start != entry.start)) {
            unnamed.push_back({{entry.start, entry.end}});
            unnamed.back().has_cfi = true;
            continue;
        }
        CheckedFunction& function = edit(*known);
        function.has_cfi = true;
        if (!function.has_exact_end) function.end = entry.end;
        function.has_exact_end = true;
    }
    functions_.insert(functions_.end(), unnamed.begin(), unnamed.end());
}

// Assembly often gives its functions no type.
void CheckedFunctions::add_labels() {
    std::vector<CheckedFunction> untyped;
    for (const ElfSymbol& symbol : image_.symbols()) {
        if (symbol.type != STT_NOTYPE || !is_defined(symbol) || symbol.name.starts_with('$'))
            continue;
        const CheckedFunction* known = at(symbol.value);
        if (known && known->start == symbol.value && known->name.empty()) {
            edit(*known).name = symbol.name;
        } else if (symbol.binding != STB_LOCAL && (!known || !known->has_exact_end)) {
            untyped.push_back(function_of(symbol, symbol.value));
        }
    }
    functions_.insert(functions_.end(), untyped.begin(), untyped.end());
    settle();
}

void CheckedFunctions::add_guesses(std::span<const uint64_t> starts) {
    if (starts.empty()) return;
    for (const uint64_t start : starts) {
        CheckedFunction guess{{start, UINT64_MAX}};
        guess.has_exact_end = false;
        guess.is_guess = true;
        if (start == image_.elf().entry()) guess.exemption = Doubt::start_up;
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
