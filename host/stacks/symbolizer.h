// SPDX-License-Identifier: MIT
// Names, inlined functions and source lines, once for each place.
#pragma once

#include "common/base/id-table.h"
#include "common/perf-data/code-names.h"
#include "common/symbols/perf-maps.h"
#include "host/loader/plugin.h"
#include "host/process/kernel-maps.h"
#include "host/process/workspace.h"
#include "host/stacks/frame-finder.h"

namespace perfplug {

class Symbolizer {
public:
    // `plugins` are those that take part in the recording.
    Symbolizer(Workspace& workspace, const Header& header, KernelMaps& kernel,
               const FrameFinder& finder, const std::vector<Plugin*>& plugins);

    const perfplug_symbol& symbol(const perfplug_frame& frame, int detail);

    void forget_places();
    bool has_stored_names() const { return !stored_.modules.empty(); }

    KernelSymbols& kernel_symbols();
    WantedFile wanted_file(const Module& module) const;
    // The offset tells the libraries of an archive apart.
    Binary* binary(Module& module, uint64_t offset = 0);
    // The address that a module's binary uses for a frame's offset.
    std::optional<uint64_t> file_address(Module& module, uint64_t offset);

private:
    const perfplug_symbol& name(const perfplug_frame& frame);
    void look_up_name(const perfplug_frame& frame, perfplug_symbol& symbol);
    std::optional<Symbol> user_symbol(Binary& binary, uint64_t address, int role);
    const perfplug_symbol& add_source(const perfplug_frame& frame, const perfplug_symbol& named,
                                      bool shows_inlines);
    const CodeNames::Place* stored_place(const perfplug_frame& frame);
    // Innermost first.
    std::vector<SourceFunction> stored_functions(const CodeNames::Place* place) const;
    std::vector<SourceFunction> functions_at(const perfplug_frame& frame);
    uint64_t start_by_cfi(const perfplug_frame& frame);
    const char* display_name(const char* linkage_name);
    std::string expected_build_id(const Module& module) const;

    Workspace& workspace_;
    const Header& header_;
    KernelMaps& kernel_;
    const FrameFinder& finder_;
    const std::vector<Plugin*>& plugins_;
    const bool shows_inlines_;
    const RecordingOrigin origin_;
    Arena arena_{workspace_.memory};
    std::optional<KernelSymbols> kernel_symbols_;
    PerfMaps perf_maps_{workspace_.binaries.search(), header_.jit_maps};
    IdTable<const perfplug_symbol*> named_, with_source_, with_inlines_; // by place
    const CodeNames stored_;
    IdTable<std::optional<const std::vector<CodeNames::Place>*>> stored_places_; // by module
    HashMap<const char*, const char*> demangled_;
    HashMap<uint32_t, BinaryCache::OpenArchive*> archives_; // by module id
};

} // namespace perfplug
