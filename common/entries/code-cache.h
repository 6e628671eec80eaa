// SPDX-License-Identifier: MIT
// The Code of the host's binaries.
#pragma once

#include <map>

#include "common/code/code.h"
#include "common/plugin/host.h"

namespace perfplug {

class CodeCache {
public:
    // common/ can't include arch/, so the plugin brings arch_for().
    CodeCache(Host host, const Arch* (*arch_for)(uint16_t)) : host_(host), arch_for_(arch_for) {}

    // Null without a binary, or for an architecture that we don't know.
    Code* of(const perfplug_binary* binary) {
        if (!binary) return nullptr;
        const auto [entry, is_new] = codes_.try_emplace(binary->id);
        if (const Arch* arch = is_new ? arch_for_(ElfView(binary->elf).machine()) : nullptr) {
            const Cfi cfi([host = host_, binary](CfiSection section, uint64_t address) {
                return host.cfi(*binary, int(section), address);
            });
            entry->second.emplace(*arch, binary->elf, binary->debug_elf, cfi);
        }
        return entry->second ? &*entry->second : nullptr;
    }

private:
    Host host_;
    const Arch* (*arch_for_)(uint16_t);
    std::map<uint32_t, std::optional<Code>> codes_;
};

} // namespace perfplug
