// SPDX-License-Identifier: MIT
#include "host/frame-finder.h"

#include "common/base/text.h"
#include "host/kernel-maps.h"

namespace perfplug {
namespace {

perfplug_module_kind kind_by_name(std::string_view name, bool is_kernel) {
    if (!is_kernel)
        return name.starts_with("/tmp/perf-") && name.ends_with(".map") ? PERFPLUG_MODULE_JIT
                                                                        : PERFPLUG_MODULE_USER;
    if (name.starts_with("bpf_prog_")) return PERFPLUG_MODULE_BPF;
    const bool is_module =
        name.starts_with('[') ? !name.starts_with("[kernel") : name.find(".ko") != name.npos;
    return is_module ? PERFPLUG_MODULE_KERNEL_MODULE : PERFPLUG_MODULE_KERNEL;
}

} // namespace

FrameFinder::FrameFinder(Frames& frames, const Header& header, const AddressSpace& kernel,
                         const perfplug_source& source)
    : frames_(frames), header_(header), kernel_(kernel), source_(source) {}

void FrameFinder::complete_build_id(Module& module) {
    if (*module.build_id) return;
    const auto listed = header_.build_ids.find(module.path);
    if (listed == header_.build_ids.end()) return;
    frames_.set_build_id(module, listed->second);
    frames_.set_name(module, module.path); // perf prints a kernel module's path only in this case
}

FrameId FrameFinder::look_up(uint64_t address, unsigned context, unsigned role) {
    if (context != PERFPLUG_USER && context != PERFPLUG_KERNEL)
        return frames_.recorded(address, {}, context, role);
    const Location location = (context == PERFPLUG_USER ? *user_ : kernel_).locate(address);
    Module* module = location.module;

    // Only the records know which of the BPF programs that used an address this is.
    if (source_.resolve && user_ != &nothing_mapped_ && !(module && module->is_named_range)) {
        perfplug_resolved resolved{};
        resolved.size = sizeof resolved;
        if (source_.resolve(source_.data, address, &resolved) == PERFPLUG_OK)
            return adopt(resolved, address, context, role);
    }
    if (module) complete_build_id(*module);
    return frames_.recorded(address, location, context, role);
}

FrameId FrameFinder::adopt(const perfplug_resolved& resolved, uint64_t address, unsigned context,
                           unsigned role) {
    // A stale powerpc slot can put a kernel address in the user part, or the reverse.
    if (!resolved.module || bool(resolved.is_kernel) != (context == PERFPLUG_KERNEL))
        return frames_.recorded(address, {}, context, role);
    const Location location{&module_for(resolved), resolved.is_kernel ? address : resolved.offset};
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
    if (!module)
        module = &frames_.module(kind_by_name(resolved.module, resolved.is_kernel), resolved.module,
                                 to_hex(build_id));
    return *module;
}

const FrameFinder::GivenName* FrameFinder::given_name(const perfplug_frame& frame) const {
    const auto found = given_names_.find(frame.place);
    return found == given_names_.end() ? nullptr : &found->second;
}

} // namespace perfplug
