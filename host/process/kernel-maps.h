// SPDX-License-Identifier: MIT
// The kernel, its modules and the code that it generated, as they are at the current record.
#pragma once

#include "common/perf-data/records.h"
#include "common/symbols/kernel-symbols.h"
#include "host/process/address-space.h"
#include "host/process/guest-kernel.h"

namespace perfplug {

class KernelMaps {
public:
    explicit KernelMaps(Workspace& workspace)
        : modules_(workspace.modules), space_ids_(workspace.space_ids), guest_(workspace) {}

    void on_map(const MapRecord& record);
    void on_symbol(const KernelSymbolRecord& record, uint64_t time);
    void renumber_space() { space_.renumber(space_ids_); }

    const AddressSpace& space() const { return space_; }
    GuestKernel& guest() { return guest_; }
    KernelIdentity identity(const Header& header) const;

private:
    Modules& modules_;
    SpaceIds& space_ids_;
    AddressSpace space_;
    GuestKernel guest_;
    KernelIdentity mapped_; // what its own record says
};

constexpr std::string_view kernel_name = "[kernel.kallsyms]";

} // namespace perfplug
