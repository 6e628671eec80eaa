// SPDX-License-Identifier: MIT
#include "common/runtimes/go/go-module.h"

#include <algorithm>

namespace perfplug {
namespace {

// A file's pointers. In a PIE some linkers leave them to relocations alone.
class Pointers {
public:
    explicit Pointers(const ElfView& elf) : elf_(elf) {
        for (const Section& section : elf.sections())
            if (section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC))
                for (const Relocation& relocation : elf.relocations(section))
                    if (relocation.symbol == 0) relocations_.push_back(relocation);
        std::ranges::sort(relocations_, {}, &Relocation::offset);
    }

    uint64_t at(uint64_t address) const {
        const auto found = std::ranges::lower_bound(relocations_, address, {}, &Relocation::offset);
        return found != relocations_.end() && found->offset == address
                   ? found->addend
                   : elf_.word_at(address).value_or(0);
    }

    // Where the first few pointers to an address are.
    std::vector<uint64_t> to(uint64_t address) const {
        constexpr size_t most = 8;
        std::vector<uint64_t> places;
        for (const Relocation& relocation : relocations_)
            if (uint64_t(relocation.addend) == address && places.size() < most)
                places.push_back(relocation.offset);
        if (!places.empty()) return places;
        for (const Section& section : elf_.sections()) {
            const Bytes bytes =
                section.header.sh_flags & SHF_WRITE ? elf_.contents(section) : Bytes();
            for (size_t at = 0; at + sizeof address <= bytes.size(); at += sizeof address)
                if (load<uint64_t>(&bytes[at], elf_.order()) == address && places.size() < most)
                    places.push_back(section.header.sh_addr + at);
        }
        return places;
    }

private:
    const ElfView& elf_;
    std::vector<Relocation> relocations_;
};

} // namespace

std::vector<std::vector<uint64_t>> find_go_modules(const ElfView& elf, uint64_t table) {
    constexpr uint64_t most_words = 128; // it has 71 in Go 1.27
    const Pointers pointers(elf);
    std::vector<std::vector<uint64_t>> modules;
    for (const uint64_t start : pointers.to(table)) {
        std::vector<uint64_t>& words = modules.emplace_back(most_words);
        for (uint64_t i = 0; i < most_words; ++i)
            words[i] = pointers.at(start + i * sizeof(uint64_t));
    }
    return modules;
}

} // namespace perfplug
