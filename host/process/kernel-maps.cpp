// SPDX-License-Identifier: MIT
#include "host/process/kernel-maps.h"

namespace perfplug {

void KernelMaps::on_map(const MapRecord& record) {
    Mapping mapping{
        .start = record.start, .end = record.start + record.size, .offset = record.start};
    // The kernel's record is named like "[kernel.kallsyms]_text"; its offset is that symbol's
    // address.
    if (record.path.starts_with(kernel_name)) {
        mapped_.build_id = record.build_id;
        mapped_.anchor_name = record.path.substr(kernel_name.size());
        mapped_.anchor_address = record.offset;
        mapped_.map_end = mapping.end;
        if (mapping.end <= mapping.start) mapping.end = UINT64_MAX;
        mapping.module = &modules_.file(PERFPLUG_MODULE_KERNEL, kernel_name, record.build_id);
    } else if (record.path.starts_with('/') || record.path.starts_with('[')) {
        mapping.module = &modules_.add(PERFPLUG_MODULE_KERNEL_MODULE, record.path, record.build_id);
        modules_.set_name(*mapping.module, kallsyms_tag(record.path));
    } else {
        return;
    }
    mapping.module->start = record.start;
    space_.map(mapping, space_ids_);
}

void KernelMaps::on_symbol(const KernelSymbolRecord& record, uint64_t time) {
    const uint64_t end = record.address + record.size;
    if (record.is_removal) {
        const Mapping* old = space_.find(record.address);
        if (old && old->module->is_named_range) space_.unmap(old->start, old->end, space_ids_);
        return;
    }
    Module& module =
        modules_.add(record.is_bpf ? PERFPLUG_MODULE_BPF : PERFPLUG_MODULE_KERNEL, record.name, "");
    module.load_time = time;
    module.start = record.address;
    module.is_named_range = true;
    space_.map({.start = record.address, .end = end, .offset = record.address, .module = &module},
               space_ids_);
}

KernelIdentity KernelMaps::identity(const Header& header) const {
    const auto listed = header.build_ids.find(kernel_name);
    KernelIdentity identity = mapped_;
    if (identity.build_id.empty() && listed != header.build_ids.end())
        identity.build_id = listed->second;
    identity.release = header.kernel_release;
    identity.kcore_folder = header.kcore_folder;
    identity.machine = header.machine;
    return identity;
}

} // namespace perfplug
