// SPDX-License-Identifier: MIT
#include "host/stacks/frame-finder.h"

#include "common/base/text.h"
#include "common/symbols/perf-maps.h"

namespace perfplug {
namespace {

perfplug_module_kind kind_by_name(std::string_view name, bool is_kernel) {
    if (!is_kernel) return pid_of_perf_map(name) ? PERFPLUG_MODULE_JIT : PERFPLUG_MODULE_USER;
    if (name.starts_with("bpf_prog_")) return PERFPLUG_MODULE_BPF;
    const bool is_module =
        name.starts_with('[') ? !name.starts_with("[kernel") : name.find(".ko") != name.npos;
    return is_module ? PERFPLUG_MODULE_KERNEL_MODULE : PERFPLUG_MODULE_KERNEL;
}

// perf has no names for JIT code in a memfd or of a forked child, nor for remapped text.
bool knows_better(const Module& ours, const perfplug_resolved& resolved) {
    return !resolved.symbol && resolved.module &&
           (ours.kind == PERFPLUG_MODULE_JIT || pid_of_perf_map(resolved.module));
}

} // namespace

FrameFinder::FrameFinder(Frames& frames, Workspace& workspace, const Header& header,
                         KernelMaps& kernel, const perfplug_source& source)
    : frames_(frames),
      modules_(workspace.modules),
      live_names_(workspace.live_names),
      header_(header),
      kernel_(kernel.space()),
      guest_(kernel.guest()),
      source_(source) {}

void FrameFinder::complete_build_id(Module& module) {
    if (*module.build_id) return;
    // A pipe may list more later.
    const size_t count = header_.build_ids.size();
    if (std::exchange(build_ids_searched_[module.id], count) == count) return;
    const auto listed = header_.build_ids.find(module.path);
    if (listed == header_.build_ids.end()) return;
    modules_.set_build_id(module, listed->second);
    modules_.set_name(module, module.path); // perf prints a kernel module's path only in this case
}

const perfplug_mapping* FrameFinder::code_mapping_at(uint64_t address) {
    const Mapping* mapping = user_->code_mapping_at(address);
    if (!mapping) return nullptr;
    complete_build_id(*mapping->module);
    return &(last_mapping_ = mapping->for_plugins());
}

std::span<const perfplug_mapping* const> FrameFinder::code_mappings() {
    if (user_->id() != mapped_space_) {
        mapped_space_ = user_->id();
        mappings_ = user_->code_mappings();
        mapping_pointers_.clear();
        for (const perfplug_mapping& mapping : mappings_) {
            complete_build_id(modules_.of(*mapping.module));
            mapping_pointers_.push_back(&mapping);
        }
    }
    return mapping_pointers_;
}

Location FrameFinder::locate(uint64_t address, unsigned context) {
    if (context == PERFPLUG_KERNEL) return kernel_.locate(address);
    if (context == PERFPLUG_GUEST) return {guest_.module_at(address), address};
    Location location = context == PERFPLUG_USER ? user_->locate(address) : Location{};
    if (!location.module) return location;
    const std::vector<int32_t>& lineage = user_->lineage();
    // A child may have put code of its own into the JIT memory that it inherited.
    if (location.module->kind == PERFPLUG_MODULE_JIT && location.module->pids[0] != lineage[0])
        location.module = &modules_.jit_code(location.module->path, lineage);
    location.module->note_user(lineage[0]);
    return location;
}

FrameId FrameFinder::look_up(uint64_t address, uint32_t tag) {
    const unsigned context = tag >> 2 & 3, role = tag & 3;
    const Location location = locate(address, context);
    Module* module = location.module;
    if (context != PERFPLUG_USER && context != PERFPLUG_KERNEL)
        return frames_.recorded(address, location, context, role);

    // Only the records know which of the BPF programs that used an address this is.
    if (source_.resolve && user_ != &nothing_mapped_ && !(module && module->is_named_range)) {
        perfplug_resolved resolved{};
        resolved.size = sizeof resolved;
        if (source_.resolve(source_.data, address, &resolved) == PERFPLUG_OK &&
            !(remembers_ && module && knows_better(*module, resolved)))
            return adopt(resolved, address, context, role);
    }
    if (module) complete_build_id(*module);
    if (!(tag & or_alike) || context != PERFPLUG_USER)
        return frames_.recorded(address, location, context, role);
    const auto [frame, is_own] = frames_.alike(address, location, context, role);
    return is_own ? frame : frame | is_foreign;
}

FrameId FrameFinder::adopt(const perfplug_resolved& resolved, uint64_t address, unsigned context,
                           unsigned role) {
    // A stale powerpc slot can put a kernel address in the user part, or the reverse.
    if (!resolved.module || bool(resolved.is_kernel) != (context == PERFPLUG_KERNEL))
        return frames_.recorded(address, {}, context, role);
    const Location location{&module_for(resolved), resolved.is_kernel ? address : resolved.offset};
    if (!user_->lineage().empty()) location.module->note_user(user_->lineage()[0]);
    const size_t known_frames = frames_.size();
    const FrameId frame = frames_.recorded(address, location, context, role);
    if (frame >= known_frames && resolved.symbol)
        given_names_.try_emplace(frames_[frame].place,
                                 GivenName{resolved.symbol, resolved.symbol_offset});
    return frame;
}

Module& FrameFinder::module_for(const perfplug_resolved& resolved) {
    const Bytes build_id = bytes_of(resolved.build_id, resolved.build_id_size);
    key_.assign(resolved.module).append(1, '\0').append(text_of(build_id));
    Module*& module = resolved_modules_[key_];
    if (module) return *module;
    const perfplug_module_kind kind = kind_by_name(resolved.module, resolved.is_kernel);
    module =
        kind == PERFPLUG_MODULE_JIT
            ? &modules_.jit_code(resolved.module, {pid_of_perf_map(resolved.module).value_or(0)})
            : &modules_.file(kind, resolved.module, to_hex(build_id));
    module->has_code = true;
    return *module;
}

const FrameFinder::GivenName* FrameFinder::given_name(const perfplug_frame& frame) const {
    const auto found = given_names_.find(frame.place);
    return found == given_names_.end() ? nullptr : &found->second;
}

} // namespace perfplug
