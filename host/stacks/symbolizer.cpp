// SPDX-License-Identifier: MIT
#include "host/stacks/symbolizer.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#include "common/perf-data/features.h"
#include "common/perf-data/format.h"
#include "common/plugin/host.h"
#include "common/symbols/running-kernel.h"

namespace perfplug {
namespace {

bool is_from_this_host(const Header& header) try {
    const auto feature = header.features.find(FEATURE_HOSTNAME);
    utsname system{};
    if (feature == header.features.end() || uname(&system) != 0) return false;
    Cursor text(feature->second, header.order);
    return read_string(text) == system.nodename;
} catch (const OutOfBounds&) {
    return false;
}

// A recording has no time of day unless -k was given, but its file was written last at its end.
RecordingOrigin origin_of(const Header& header) {
    struct stat status {};
    const int result =
        header.path == "-" ? fstat(STDIN_FILENO, &status) : stat(header.path.c_str(), &status);
    const bool is_stored = result == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
    return {is_stored ? std::optional(status.st_mtim) : std::nullopt, is_from_this_host(header)};
}

CodeNames names_stored_in(const Header& header, Workspace& workspace) try {
    const auto section = header.features.find(FEATURE_CODE_NAMES);
    if (section == header.features.end()) return {};
    return decode_code_names(section->second, header.order, workspace.memory.limit());
} catch (const OutOfBounds&) {
    workspace.messages.say(PERFPLUG_WARNING,
                           fmt::format("{}: the names in it are damaged, or too many for "
                                       "--max-memory, so its binaries are needed",
                                       header.path));
    return {};
}

} // namespace

Symbolizer::Symbolizer(Workspace& workspace, const Header& header, KernelMaps& kernel,
                       const FrameFinder& finder, const std::vector<Plugin*>& plugins)
    : workspace_(workspace),
      header_(header),
      kernel_(kernel),
      finder_(finder),
      plugins_(plugins),
      shows_inlines_(!workspace.options.overrides("no-inline", "inline")),
      origin_(origin_of(header)),
      stored_(names_stored_in(header, workspace)) {}

void Symbolizer::forget_places() {
    named_ = with_source_ = with_inlines_ = IdTable<const perfplug_symbol*>();
    demangled_.clear();
    arena_.clear();
}

const CodeNames::Place* Symbolizer::stored_place(const perfplug_frame& frame) {
    if (!has_stored_names()) return nullptr;
    auto& places = stored_places_[frame.module->id];
    if (!places) places = stored_.places_in(frame.module->recorded_path, frame.module->build_id);
    return *places ? CodeNames::find(**places, frame.offset, frame.role) : nullptr;
}

std::vector<SourceFunction> Symbolizer::stored_functions(const CodeNames::Place* place) const {
    constexpr size_t deepest = 1024;
    std::vector<SourceFunction> functions;
    for (uint32_t number = place ? place->function : 0; number && functions.size() < deepest;) {
        const CodeNames::Function& function = stored_.functions[number - 1];
        functions.push_back(
            {stored_.text(function.name), stored_.text(function.file), function.line});
        number = function.inlined_into;
    }
    return functions;
}

KernelSymbols& Symbolizer::kernel_symbols() {
    if (!kernel_symbols_)
        kernel_symbols_.emplace(kernel_.identity(header_), workspace_.search, workspace_.binaries);
    return *kernel_symbols_;
}

// A pipe has no build ids, but a 64-bit process under this very kernel had the vDSO that we have.
std::string Symbolizer::expected_build_id(const Module& module) const {
    const bool is_own_vdso = !*module.build_id && module.path == "[vdso]" &&
                             module.start > UINT32_MAX &&
                             is_running_kernel(kernel_.identity(header_));
    const std::optional<ElfFile> vdso = is_own_vdso ? own_vdso() : std::nullopt;
    return vdso ? vdso->view().build_id() : module.build_id;
}

WantedFile Symbolizer::wanted_file(const Module& module) const {
    return {module.path,
            expected_build_id(module),
            header_.machine,
            module.stamp,
            module.pids,
            origin_,
            stored_.places_in(module.path, module.build_id) != nullptr};
}

Binary* Symbolizer::binary(Module& module, uint64_t offset) {
    if (!module.binary) {
        if (module.kind == PERFPLUG_MODULE_USER)
            module.binary = workspace_.binaries.find(wanted_file(module));
        else if (module.kind == PERFPLUG_MODULE_KERNEL && !module.is_named_range)
            module.binary = kernel_symbols().vmlinux();
    }
    Binary* whole = module.binary.value_or(nullptr);
    if (whole || module.kind != PERFPLUG_MODULE_USER || !module.has_code || offset == 0)
        return whole;

    const auto [entry, is_new] = archives_.try_emplace(module.id);
    if (is_new) entry->second = workspace_.binaries.find_archive(wanted_file(module));
    return entry->second ? workspace_.binaries.member_at(*entry->second, offset) : nullptr;
}

std::optional<uint64_t> Symbolizer::file_address(Module& module, uint64_t offset) {
    const Binary* found = binary(module, offset);
    if (!found) return std::nullopt;
    if (module.kind == PERFPLUG_MODULE_KERNEL) return kernel_symbols().vmlinux_address(offset);
    return found->file()->address_of_offset(offset - found->file().start());
}

const char* Symbolizer::display_name(const char* linkage_name) {
    if (!workspace_.search.demangle || !linkage_name) return linkage_name;
    const char*& name = demangled_[linkage_name];
    if (!name) name = arena_.copy(demangle(linkage_name).c_str());
    return name;
}

// A call that never returns may end its function, and then the return address is in the next one.
std::optional<Symbol> Symbolizer::user_symbol(Binary& binary, uint64_t address, int role) {
    const Symbol* symbol = binary.symbols().find(address);
    if (role == PERFPLUG_RETURN_ADDRESS &&
        (!symbol || (symbol->start == address && !symbol->is_label))) {
        const BinaryIndex* index = binary.index();
        if (index && index->arch().decoder.follows_call(index->elf(), address))
            symbol = binary.symbols().find(address - 1);
    }
    return symbol ? std::optional(*symbol) : std::nullopt;
}

uint64_t Symbolizer::start_by_cfi(const perfplug_frame& frame) {
    Module& module = workspace_.modules.of(*frame.module);
    const uint64_t offset = frame.offset - (frame.role == PERFPLUG_RETURN_ADDRESS);
    const auto address =
        module.kind == PERFPLUG_MODULE_USER ? file_address(module, offset) : std::nullopt;
    const BinaryIndex* index = address ? binary(module, offset)->index() : nullptr;
    const FrameEntry* entry = index ? index->cfi().entry_at(*address) : nullptr;
    return entry ? entry->start : 0;
}

void Symbolizer::look_up_name(const perfplug_frame& frame, perfplug_symbol& symbol) {
    Module& module = workspace_.modules.of(*frame.module);
    const FrameFinder::GivenName* given = finder_.given_name(frame);
    const bool kernel_was_named =
        !workspace_.search.kallsyms.empty() || !workspace_.search.vmlinux.empty();
    uint64_t address = frame.offset;
    const CodeNames::Place* stored = stored_place(frame);
    const std::vector<SourceFunction> kept = stored_functions(stored);
    std::optional<Symbol> found;
    if (!kept.empty() && kept.back().linkage_name &&
        (frame.context == PERFPLUG_USER || !kernel_was_named)) {
        found = Symbol{.start = address - stored->position, .name = kept.back().linkage_name};
    } else if (module.is_named_range) {
        found = Symbol{.start = module.start, .name = module.path.c_str()};
    } else if (frame.context == PERFPLUG_GUEST) {
        found = kernel_.guest().find(address);
    } else if (module.kind == PERFPLUG_MODULE_USER && binary(module, frame.offset)) {
        const auto in_file = file_address(module, frame.offset);
        if (in_file)
            found = user_symbol(*binary(module, frame.offset), address = *in_file, frame.role);
    } else if (given && (frame.context == PERFPLUG_USER || !kernel_was_named)) {
        found = Symbol{.start = address - given->offset, .name = arena_.copy(given->name.c_str())};
    } else if (module.kind == PERFPLUG_MODULE_JIT) {
        if (const Symbol* jitted = perf_maps_.find(module.pids, address)) found = *jitted;
    } else if (module.kind == PERFPLUG_MODULE_KERNEL) {
        found = kernel_symbols().find(address);
    } else if (module.kind == PERFPLUG_MODULE_KERNEL_MODULE) {
        found = kernel_symbols().find(address, {module.path, module.build_id, module.start});
    }
    if (!found) {
        const bool is_nameless = stored && (kept.empty() || !kept.back().linkage_name);
        symbol.start = is_nameless ? stored->position : start_by_cfi(frame);
        return;
    }
    symbol.linkage_name = found->name;
    symbol.name = module.kind == PERFPLUG_MODULE_USER ? display_name(found->name) : found->name;
    symbol.offset = address - found->start;
}

const perfplug_symbol& Symbolizer::name(const perfplug_frame& frame) {
    if (const perfplug_symbol* known = named_[frame.place]) return *known;
    perfplug_symbol& symbol = arena_.make(perfplug_symbol{});
    symbol.size = sizeof symbol;
    named_[frame.place] = &symbol; // before the hooks, which may ask for it
    if (frame.origin == PERFPLUG_MISSING || frame.origin == PERFPLUG_TRUNCATED) {
        symbol.name = symbol.linkage_name = frame.reason == PERFPLUG_UNSAMPLED ? "[unsampled]"
                                            : frame.origin == PERFPLUG_MISSING ? "[missing]"
                                                                               : "[truncated]";
        return symbol;
    }
    if (frame.module) look_up_name(frame, symbol);

    for (Plugin* plugin : plugins_) {
        const perfplug_symbol before = symbol;
        plugin->run(&perfplug_plugin::frame, &frame, &symbol);
        for (const auto text : {&perfplug_symbol::name, &perfplug_symbol::linkage_name,
                                &perfplug_symbol::file, &perfplug_symbol::text})
            if (symbol.*text != before.*text) symbol.*text = arena_.copy(symbol.*text);
        symbol.inlined_into = nullptr;
    }
    return symbol;
}

// Debug information may have turned up since the names were stored.
std::vector<SourceFunction> Symbolizer::functions_at(const perfplug_frame& frame) {
    std::vector<SourceFunction> functions = stored_functions(stored_place(frame));
    if (functions.size() > 1 || (!functions.empty() && functions[0].file)) return functions;
    Module& module = workspace_.modules.of(*frame.module);
    const uint64_t offset = frame.offset - (frame.role == PERFPLUG_RETURN_ADDRESS);
    const auto address = file_address(module, offset);
    return address ? binary(module, offset)->functions_at(*address) : std::vector<SourceFunction>();
}

const perfplug_symbol& Symbolizer::add_source(const perfplug_frame& frame,
                                              const perfplug_symbol& named, bool shows_inlines) {
    if (!frame.module || frame.role == PERFPLUG_FUNCTION || named.file) return named;
    const std::vector<SourceFunction> functions = functions_at(frame);
    if (functions.empty()) return named;

    // Like perf, without inlined frames give the outermost name with the innermost line.
    const SourceFunction& line = shows_inlines ? functions.back() : functions.front();
    perfplug_symbol* symbol = &arena_.make(named);
    symbol->file = line.file;
    symbol->line = line.line;
    for (size_t i = functions.size() - 1; shows_inlines && i-- > 0;) {
        const SourceFunction& inlined = functions[i];
        symbol = &arena_.make(perfplug_symbol{.size = sizeof(perfplug_symbol),
                                              .line = inlined.line,
                                              .name = display_name(inlined.linkage_name),
                                              .linkage_name = inlined.linkage_name,
                                              .offset = named.offset,
                                              .file = inlined.file,
                                              .text = nullptr,
                                              .inlined_into = symbol,
                                              .start = 0});
    }
    return *symbol;
}

const perfplug_symbol& Symbolizer::symbol(const perfplug_frame& frame, int detail) {
    if (has_live_name(frame)) {
        if (detail == PERFPLUG_NAMES) return workspace_.live_names.outermost(frame.offset);
        const bool has_inlines = detail > PERFPLUG_LINES || shows_inlines_;
        return has_inlines ? workspace_.live_names.symbol(frame.offset)
                           : workspace_.live_names.without_inlines(frame.offset);
    }
    const perfplug_symbol& named = name(frame);
    if (detail == PERFPLUG_NAMES || (detail == PERFPLUG_INLINES && !shows_inlines_)) return named;
    const bool has_inlines = shows_inlines_ || detail > PERFPLUG_LINES;
    const perfplug_symbol*& with_source = (has_inlines ? with_inlines_ : with_source_)[frame.place];
    if (!with_source) with_source = &add_source(frame, named, has_inlines);
    return *with_source;
}

} // namespace perfplug
