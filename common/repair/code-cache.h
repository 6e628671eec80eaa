// SPDX-License-Identifier: MIT
// The Code of the host's binaries.
#pragma once

#include <deque>

#include "common/base/id-table.h"
#include "common/index/binary-index.h"
#include "common/plugin/host.h"

namespace perfplug {

class CodeCache {
public:
    // common/ can't include arch/, so the plugin brings arch_for().
    CodeCache(Host host, const Arch* (*arch_for)(uint16_t)) : host_(host), arch_for_(arch_for) {}

    // Null without a binary, or for an architecture that we don't know.
    BinaryIndex* of(const perfplug_binary* binary) {
        if (!binary) return nullptr;
        std::optional<BinaryIndex*>& known = by_binary_[binary->id];
        return known ? *known : known.emplace(read(binary));
    }
    // Of a module's file, also null if that is absent.
    BinaryIndex* of(const perfplug_module& module) {
        std::optional<BinaryIndex*>& known = by_module_[module.id];
        return known ? *known : known.emplace(of(host_.binary(module)));
    }

    // With -v: a line for each way in which a search gave up, and the files in which it did.
    void say_what_was_given_up() const;

private:
    BinaryIndex* read(const perfplug_binary* binary) {
        GElf_Ehdr header;
        const Arch* arch =
            gelf_getehdr(binary->elf, &header) ? arch_for_(header.e_machine) : nullptr;
        if (!arch) return nullptr;
        const Cfi cfi([host = host_, binary](CfiSection section, uint64_t address) {
            return host.cfi(*binary, int(section), address);
        });
        BinaryIndex& code = codes_.emplace_back(*arch, binary->elf, binary->debug_elf, cfi);
        paths_.push_back(binary->path);
        return &code;
    }

    Host host_;
    const Arch* (*arch_for_)(uint16_t);
    std::deque<BinaryIndex> codes_;
    std::vector<const char*> paths_; // of those
    IdTable<std::optional<BinaryIndex*>> by_binary_, by_module_;
};

} // namespace perfplug
