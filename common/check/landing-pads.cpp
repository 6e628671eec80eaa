// SPDX-License-Identifier: MIT
#include "common/check/landing-pads.h"

#include <dwarf.h>

namespace perfplug::check {

LandingPads::LandingPads(const Image& image) {
    // Tables that are shared without end would otherwise take quadratic time.
    uint64_t budget = 0;
    for (const Region& region : image.regions()) budget += region.bytes.size();
    for (const FrameEntry& entry : image.index().cfi().eh_frame().entries()) {
        try {
            if (entry.lsda != 0) read_table(image, entry, budget);
        } catch (const Error&) {
            continue; // its pads are then counted as code that no path reaches
        }
    }
    std::ranges::sort(ranges_, {}, &GuardedRange::start);
}

// encoding [base of the pads], encoding [offset of the types], encoding, size of the sites, and
// for each site: start, length, pad, action.
void LandingPads::read_table(const Image& image, const FrameEntry& entry, uint64_t& budget) {
    Cursor table(image.bytes_at(entry.lsda), image.elf().order());
    const auto pointer = [&](uint8_t encoding) {
        return read_encoded_pointer(table, encoding, entry.lsda, sizeof(uint64_t));
    };
    const uint8_t base_encoding = table.u8();
    const uint64_t base = base_encoding == DW_EH_PE_omit ? entry.start : pointer(base_encoding);
    if (table.u8() != DW_EH_PE_omit) read_uleb128(table);
    const uint8_t encoding = table.u8();
    const uint64_t size = read_uleb128(table);
    if (size > std::min<uint64_t>(budget, table.remaining())) throw OutOfBounds();
    budget -= size;

    for (const size_t end = table.position() + size; table.position() < end;) {
        const uint64_t start = entry.start + pointer(encoding);
        const uint64_t length = pointer(encoding);
        const uint64_t pad = pointer(encoding);
        read_uleb128(table);
        if (pad != 0 && start < entry.end) ranges_.push_back({start, start + length, base + pad});
    }
}

uint64_t LandingPads::pad_for(uint64_t address) const {
    const auto after = std::ranges::upper_bound(ranges_, address, {}, &GuardedRange::start);
    return after != ranges_.begin() && address < after[-1].end ? after[-1].pad : 0;
}

} // namespace perfplug::check
