// SPDX-License-Identifier: MIT
#include "common/elf/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "common/elf/compressed-sections.h"

namespace perfplug {
namespace {

// Each letter after a leading 'z' has its own operand in the augmentation data.
Cie read_cie(const Dwarf_CIE& raw, const CfiBytes& section) {
    Cie cie{.section = section,
            .instructions = {raw.initial_instructions, raw.initial_instructions_end},
            .code_alignment = raw.code_alignment_factor,
            .data_alignment = raw.data_alignment_factor,
            .return_address_register = unsigned(raw.return_address_register),
            .sizes_augmentation = raw.augmentation[0] == 'z'};
    Cursor data(bytes_of(raw.augmentation_data, raw.augmentation_data_size), section.order);
    for (const char letter : std::string_view(raw.augmentation)) {
        if (letter == 'S') cie.is_signal_frame = true;
        if (!cie.sizes_augmentation) continue;
        if (letter == 'R') cie.address_encoding = data.u8();
        if (letter == 'L') cie.lsda_encoding = data.u8();
        if (letter == 'P') read_encoded_pointer(data, data.u8(), 0, section.word_size);
    }
    return cie;
}

FrameEntry read_fde(const Dwarf_FDE& raw, const Cie& cie) {
    const CfiBytes& section = cie.section;
    Cursor fde(Bytes(section.bytes.data(), raw.end), section.order);
    fde.skip(raw.start - section.bytes.data());
    const auto pointer = [&](Cursor& cursor, uint8_t encoding) {
        return read_encoded_pointer(cursor, encoding, section.address, section.word_size);
    };
    FrameEntry entry{.start = pointer(fde, cie.address_encoding), .cie = &cie};
    entry.end = entry.start + pointer(fde, cie.address_encoding & format_bits);
    if (const uint64_t size = cie.sizes_augmentation ? read_uleb128(fde) : 0) {
        if (Cursor data = fde; cie.lsda_encoding != DW_EH_PE_omit)
            entry.lsda = pointer(data, cie.lsda_encoding);
        fde.skip(size);
    }
    entry.position = fde.position();
    entry.size = fde.remaining();
    return entry;
}

// Calls visit(position, entry) for each FDE, and gives the number of entries that are damaged.
template <class Visit>
size_t read_entries(const CfiBytes& section, absl::node_hash_map<uint64_t, Cie>& cies,
                    Visit visit) {
    // A linker that joins sections may leave their terminators.
    constexpr uint64_t terminator_size = 4, largest = INT32_MAX;
    uint8_t ident[EI_NIDENT] = {};
    ident[EI_CLASS] = section.word_size == 8 ? ELFCLASS64 : ELFCLASS32;
    ident[EI_DATA] = section.order == std::endian::big ? ELFDATA2MSB : ELFDATA2LSB;
    Elf_Data data{};
    data.d_buf = const_cast<uint8_t*>(section.bytes.data());
    data.d_size = std::min<uint64_t>(section.bytes.size(), largest);
    const auto read = [&](Dwarf_Off at, Dwarf_Off& next, Dwarf_CFI_Entry& raw) {
        return at < data.d_size ? dwarf_next_cfi(ident, &data, section.is_eh_frame, at, &next, &raw)
                                : -1;
    };
    const auto cie_at = [&](Dwarf_Off at) -> const Cie& {
        if (const auto known = cies.find(at); known != cies.end()) return known->second;
        // Real ones have a few bytes, which are read again for each of their entries.
        constexpr uint64_t longest = 1024;
        Cursor start(section.bytes, section.order);
        start.skip(at);
        const uint32_t length = start.u32();
        if ((length == DWARF3_LENGTH_64_BIT ? start.u64() : length) > longest) throw OutOfBounds();
        Dwarf_CFI_Entry raw;
        if (Dwarf_Off next = 0; read(at, next, raw) != 0 || !dwarf_cfi_cie_p(&raw))
            throw OutOfBounds();
        return cies.emplace(at, read_cie(raw.cie, section)).first->second;
    };

    size_t damaged = 0;
    for (Dwarf_Off at = 0, next = 0; at < data.d_size; at = next) {
        Dwarf_CFI_Entry raw;
        const int status = read(at, next, raw);
        if (status > 0) next = at + terminator_size;
        if (next <= at) return damaged + 1;
        try {
            damaged += status < 0;
            if (status == 0 && !dwarf_cfi_cie_p(&raw))
                visit(at, read_fde(raw.fde, cie_at(raw.fde.CIE_pointer)));
        } catch (const Error&) {
            ++damaged;
        }
    }
    return damaged;
}

// .eh_frame_hdr: a version, three encodings, where .eh_frame is, and a table of its entries.
class SearchTable {
public:
    explicit SearchTable(const ElfView& elf) : elf_(elf) {
        const auto segment = std::ranges::find(elf.segments(), PT_GNU_EH_FRAME, &GElf_Phdr::p_type);
        const Section* section = elf.section(".eh_frame_hdr");
        if (!section && segment == elf.segments().end()) return;
        address_ = section ? section->header.sh_addr : segment->p_vaddr;
        rest_ = {section ? elf.contents(*section) : elf.bytes_at(address_), elf.order()};
        rest_.skip(1);
        const uint8_t start_encoding = rest_.u8();
        count_encoding_ = rest_.u8();
        entry_encoding_ = rest_.u8();
        eh_frame_ = pointer(start_encoding);
    }

    uint64_t eh_frame() const { return eh_frame_; }
    std::vector<uint64_t> positions() && {
        std::vector<uint64_t> positions;
        if (count_encoding_ == DW_EH_PE_omit || entry_encoding_ == DW_EH_PE_omit) return positions;
        for (uint64_t left = pointer(count_encoding_); left > 0; --left) {
            pointer(entry_encoding_); // of the code
            positions.push_back(pointer(entry_encoding_) - eh_frame_);
        }
        return positions;
    }

private:
    uint64_t pointer(uint8_t encoding) {
        const uint64_t base = (encoding & relative_to_bits) == DW_EH_PE_datarel ? address_ : 0;
        return base + read_encoded_pointer(rest_, encoding, address_, elf_.word_size());
    }

    const ElfView& elf_;
    Cursor rest_{{}, elf_.order()};
    uint64_t address_ = 0, eh_frame_ = 0;
    uint8_t count_encoding_ = DW_EH_PE_omit, entry_encoding_ = DW_EH_PE_omit;
};

// Without section headers, only the search table tells where it starts, and its last entry where it
// ends.
CfiBytes find_eh_frame(const ElfView& elf) try {
    if (const Section* section = elf.section(".eh_frame"))
        return {elf.contents(*section), section->header.sh_addr, elf.order(), elf.word_size()};
    SearchTable table(elf);
    const uint64_t start = table.eh_frame();
    Cursor rest(start ? elf.bytes_at(start) : Bytes(), elf.order());
    const Bytes all = rest.rest();
    if (const auto positions = std::move(table).positions(); !positions.empty()) {
        rest.skip(std::ranges::max(positions));
        rest.skip(rest.u32());
    }
    return {rest.position() ? all.first(rest.position()) : all, start, elf.order(),
            elf.word_size()};
} catch (const Error&) {
    return {};
}

} // namespace

CfiSection::CfiSection(CfiBytes section, std::vector<uint8_t> storage)
    : storage_(std::move(storage)), section_(section) {
    constexpr size_t usual_entry_size = 40;
    entries_.reserve(section.bytes.size() / usual_entry_size);
    read_entries(section, cies_, [&](uint64_t, const FrameEntry& entry) {
        if (entry.start < entry.end && entry.end - entry.start <= UINT32_MAX)
            entries_.push_back(entry);
    });
    std::ranges::stable_sort(entries_, {}, &FrameEntry::start);
    index_ = decltype(index_)(entries_);
    rows_ = decltype(rows_)(entries_.size());
}

const FrameEntry* CfiSection::entry_at(uint64_t address) const {
    const size_t count = index_.count_up_to(entries_, address);
    return count && address < entries_[count - 1].end ? &entries_[count - 1] : nullptr;
}

void CfiSection::verify(std::span<const uint64_t> positions) const {
    absl::node_hash_map<uint64_t, Cie> cies;
    HashMap<uint64_t, FrameEntry> by_position;
    if (read_entries(section_, cies,
                     [&](uint64_t at, FrameEntry entry) { by_position[at] = entry; }))
        fail("some of its CFI is damaged");
    for (auto [position, entry] : by_position) {
        entry.end = UINT64_MAX; // so that all of it is run
        for_each_row(entry, [](const CfiRow&) { return true; });
    }
    for (const uint64_t position : positions)
        if (!by_position.contains(position)) fail("its .eh_frame_hdr is damaged");
}

Cfi::Cfi(const ElfView& elf, Options options) : elf_(elf), options_(std::move(options)) {}

const CfiSection& Cfi::eh_frame() const {
    return eh_frame_.get([&] { return CfiSection(find_eh_frame(elf_)); });
}

CfiSection Cfi::read_debug_frame() const {
    for (const ElfView* file : {&elf_, options_.debug}) {
        const Section* section = file ? file->section(".debug_frame") : nullptr;
        if (file && !section) section = file->section(".zdebug_frame");
        if (!section || !section->has_bytes()) continue;
        CfiBytes bytes{{}, 0, file->order(), file->word_size(), false};
        try {
            std::vector<uint8_t> plain;
            if (!options_.debug_frame && section->is_compressed())
                plain = unpack_section(*file, *section);
            bytes.bytes = options_.debug_frame       ? options_.debug_frame()
                          : section->is_compressed() ? plain
                                                     : file->contents(*section);
            return CfiSection(bytes, std::move(plain));
        } catch (const Error& error) {
            if (options_.on_damage) options_.on_damage(error);
        }
    }
    return CfiSection({});
}

const CfiSection& Cfi::debug_frame() const {
    return debug_frame_.get([&] { return read_debug_frame(); });
}

void Cfi::verify_eh_frame() const {
    eh_frame().verify(SearchTable(elf_).positions());
}

const FrameEntry* Cfi::entry_at(uint64_t address) const {
    const FrameEntry* entry = eh_frame().entry_at(address);
    return entry ? entry : debug_frame().entry_at(address);
}

bool Cfi::run(const FrameEntry& entry, absl::FunctionRef<bool(const CfiRow&)> visit) const try {
    for_each_row(entry, visit);
    return true;
} catch (const Error& error) {
    if (options_.on_damage) options_.on_damage(error);
    return false;
}

std::optional<CfiRow> Cfi::row_at(uint64_t address) const {
    std::optional<CfiRow> found;
    if (const FrameEntry* entry = entry_at(address))
        run(*entry, [&](const CfiRow& row) {
            if (address < row.end()) found = row;
            return !found;
        });
    return found;
}

const FrameRow* Cfi::frame_row_at(uint64_t address, unsigned frame_pointer) const {
    const FrameEntry* entry = entry_at(address);
    if (!entry) return nullptr;
    const CfiSection& section = entry->cie->section.is_eh_frame ? eh_frame() : debug_frame();
    const std::vector<FrameRow>& rows = section.rows_of(*entry).get([&] {
        absl::InlinedVector<FrameRow, 64> made;
        run(*entry, [&](const CfiRow& row) {
            made.push_back({uint32_t(row.end() - entry->start), row.is_signal_frame(),
                            made.empty() && row.end() == entry->end, row.cfa(),
                            row.return_address(), row.rule(frame_pointer)});
            return true;
        });
        return std::vector(made.begin(), made.end());
    });
    const auto row = std::ranges::upper_bound(rows, address - entry->start, {}, &FrameRow::end);
    return row == rows.end() ? nullptr : &*row;
}

} // namespace perfplug
