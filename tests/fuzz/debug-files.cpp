// SPDX-License-Identifier: MIT
// One file, read as an archive of libraries, as compressed sections and as split DWARF.
#include <cstdlib>

#include "common/elf/compressed-sections.h"
#include "common/symbols/archive.h"
#include "common/symbols/split-unit.h"

using namespace perfplug;

namespace {

void read_as_archive(const std::vector<uint8_t>& bytes) {
    Archive archive(std::make_shared<FileImage>(bytes), "input");
    for (uint64_t offset = 0; offset <= bytes.size(); offset += bytes.size() / 8 + 1)
        if (const Archive::Member* member = archive.member_at(offset))
            if (member->start > offset || member->end <= offset || member->end > bytes.size())
                std::abort();
}

void read_ranges(const SplitUnit& unit, Dwarf_Die parent, int& budget) {
    Dwarf_Die die;
    for (int status = dwarf_child(&parent, &die); status == 0 && --budget > 0;
         status = dwarf_siblingof(&die, &die)) {
        unit.ranges_of(die);
        read_ranges(unit, die, budget);
    }
}

// The seeds hold both a skeleton and its split unit.
void read_as_split_dwarf(const std::vector<uint8_t>& bytes) {
    constexpr uint64_t largest_image = 16 << 20;
    const ElfFile file = ElfFile::from_memory(bytes, "input");
    if (unpacked_size(file.view(), SectionKinds::all) > largest_image) return;
    const DwarfPackage package(unpack_sections(file, SectionKinds::all));
    const Handle<Dwarf, dwarf_end> dwarf(
        dwarf_begin_elf(package.file()->handle(), DWARF_C_READ, nullptr));
    Dwarf_Die skeleton;
    Dwarf_CU* first = nullptr;
    if (dwarf_get_units(dwarf.get(), nullptr, &first, nullptr, nullptr, &skeleton, nullptr) != 0)
        return;
    int budget = 1000;
    if (const auto unit = SplitUnit::open(skeleton, package))
        read_ranges(*unit, unit->root(), budget);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
    const std::vector<uint8_t> bytes(data, data + size);
    read_as_archive(bytes);
    read_as_split_dwarf(bytes);
    return 0;
} catch (const Error&) {
    return 0;
}
