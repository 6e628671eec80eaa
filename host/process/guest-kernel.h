// SPDX-License-Identifier: MIT
// The kernel of a virtual machine, whose samples `perf kvm --guest record` takes.
#pragma once

#include "common/perf-data/records.h"
#include "common/symbols/kernel-symbols.h"
#include "host/process/workspace.h"

namespace perfplug {

// Names guest addresses by --guestkallsyms or --guestvmlinux. Without those it knows nothing.
class GuestKernel {
public:
    explicit GuestKernel(Workspace& workspace);

    void on_map(const MapRecord& record);

    // Null for an address without a symbol, as in the guest's own programs.
    Module* module_at(uint64_t address);
    std::optional<Symbol> find(uint64_t address);

private:
    KernelSymbols* symbols();

    Workspace& workspace_;
    SearchOptions files_;
    KernelIdentity identity_;
    std::optional<KernelSymbols> symbols_;
    HashMap<std::string_view, Module*> modules_;
    bool has_advised_ = false;
};

} // namespace perfplug
