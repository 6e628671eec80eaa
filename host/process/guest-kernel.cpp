// SPDX-License-Identifier: MIT
#include "host/process/guest-kernel.h"

namespace perfplug {
namespace {

constexpr std::string_view guest_kernel_name = "[guest.kernel.kallsyms]";

} // namespace

GuestKernel::GuestKernel(Workspace& workspace) : workspace_(workspace), files_(workspace.search) {
    files_.kallsyms = workspace.options.text("guestkallsyms");
    files_.vmlinux = workspace.options.text("guestvmlinux");
}

// As for the host's kernel, the record's name ends in a symbol, and its offset is that one's
// address.
void GuestKernel::on_map(const MapRecord& record) {
    if (!record.path.starts_with(guest_kernel_name)) return;
    identity_.anchor_name = record.path.substr(guest_kernel_name.size());
    identity_.anchor_address = record.offset;
}

KernelSymbols* GuestKernel::symbols() {
    if (!symbols_ && (!files_.kallsyms.empty() || !files_.vmlinux.empty()))
        symbols_.emplace(identity_, files_, workspace_.binaries);
    if (!symbols_ && !std::exchange(has_advised_, true))
        workspace_.messages.say(
            PERFPLUG_NOTE,
            "a guest's frames stay unnamed; pass --guestkallsyms with a copy of its "
            "/proc/kallsyms");
    return symbols_ ? &*symbols_ : nullptr;
}

Module* GuestKernel::module_at(uint64_t address) {
    if (!symbols()) return nullptr;
    const auto in_module = symbols_->find_in_modules(address);
    if (!in_module && !symbols_->find(address)) return nullptr;
    // Not by Modules::file(), since the host may have a module of the same name.
    const std::string_view name = in_module ? in_module->first : guest_kernel_name;
    Module*& module = modules_[name];
    if (!module) {
        module = &workspace_.modules.add(
            in_module ? PERFPLUG_MODULE_KERNEL_MODULE : PERFPLUG_MODULE_KERNEL, name, "");
        module->binary = nullptr;
    }
    return module;
}

std::optional<Symbol> GuestKernel::find(uint64_t address) {
    if (!symbols_) return std::nullopt;
    const auto in_module = symbols_->find_in_modules(address);
    return in_module ? in_module->second : symbols_->find(address);
}

} // namespace perfplug
