// SPDX-License-Identifier: MIT
#include "common/elf/open-cfi.h"

#include <dwarf.h>

#include <algorithm>
#include <map>
#include <utility>

#include "common/elf/frame-entries.h"

namespace perfplug {
namespace {

// The highest in use are riscv's control registers, from 4096 to 8191.
constexpr uint64_t most_registers = 8192;
constexpr int most_remembered_states = 64;

// After DWARF 5, 6.4.2. r: a register that gets a rule; n: a LEB128 number; b: a block; a: an
// address; a digit: so many bytes.
std::string_view operands_of(uint8_t opcode) {
    switch (opcode) {
    case DW_CFA_set_loc: return "a";
    case DW_CFA_advance_loc1: return "1";
    case DW_CFA_advance_loc2: return "2";
    case DW_CFA_advance_loc4: return "4";
    case DW_CFA_MIPS_advance_loc8: return "8";
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf: return "nn";
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_GNU_args_size: return "n";
    case DW_CFA_def_cfa_expression: return "b";
    case DW_CFA_undefined:
    case DW_CFA_same_value:
    case DW_CFA_restore_extended: return "r";
    case DW_CFA_register:
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_GNU_negative_offset_extended:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf: return "rn";
    case DW_CFA_expression:
    case DW_CFA_val_expression: return "rb";
    default: return (opcode & DW_CFA_restore) == DW_CFA_offset ? "n" : "";
    }
}

} // namespace

// Reads each entry of a section once.
class CfiInspector {
public:
    CfiInspector(const ElfView& elf, Bytes section, bool is_eh_frame)
        : elf_(elf), is_eh_frame_(is_eh_frame), seen_(section.size()), unread_(section.size()) {
        data_.d_buf = const_cast<uint8_t*>(section.data());
        data_.d_size = section.size();
    }

    void inspect_in_order() {
        for (Dwarf_Off at = 0; at < seen_.size();) at = inspect(at);
    }
    void inspect_unless_seen(Dwarf_Off at) {
        if (at < seen_.size() && !seen_[at]) inspect(at);
    }

private:
    struct Cie {
        Encodings encodings;
        bool fdes_size_their_augmentation = false;
        size_t fde_augmentation_size = 0;
    };

    // Gives where the next entry starts, or an offset past the section.
    Dwarf_Off inspect(Dwarf_Off at) {
        seen_[at] = true;
        Dwarf_CFI_Entry entry;
        Dwarf_Off next = 0;
        if (read(at, next, entry) && !dwarf_cfi_cie_p(&entry))
            if (const Cie* cie = cie_at(entry.fde.CIE_pointer)) inspect(entry.fde, *cie);
        return next > at ? next : seen_.size();
    }

    bool read(Dwarf_Off at, Dwarf_Off& next, Dwarf_CFI_Entry& entry) {
        const auto* ident = reinterpret_cast<const uint8_t*>(elf_getident(elf_.handle(), nullptr));
        return at < seen_.size() &&
               dwarf_next_cfi(ident, &data_, is_eh_frame_, at, &next, &entry) == 0;
    }

    const Cie* cie_at(Dwarf_Off at) {
        if (const auto found = cies_.find(at); found != cies_.end()) return &found->second;
        Dwarf_CFI_Entry entry;
        if (Dwarf_Off next = 0; !read(at, next, entry) || !dwarf_cfi_cie_p(&entry)) return nullptr;
        const Dwarf_CIE& raw = entry.cie;
        const Cie cie{encodings_of(raw, elf_), raw.augmentation[0] == 'z',
                      raw.fde_augmentation_data_size};
        inspect({Bytes(raw.initial_instructions, raw.initial_instructions_end), elf_.order()}, cie);
        return &(cies_[at] = cie);
    }

    void inspect(const Dwarf_FDE& fde, const Cie& cie) {
        Cursor rest(Bytes(fde.start, fde.end), elf_.order());
        skip_address(rest, cie); // the start
        skip_address(rest, cie); // the length
        rest.skip(cie.fdes_size_their_augmentation ? read_uleb128(rest)
                                                   : cie.fde_augmentation_size);
        inspect(rest, cie);
    }

    void inspect(Cursor program, const Cie& cie) {
        if (program.remaining() > unread_) fail("its CFI entries overlap");
        unread_ -= program.remaining();
        for (int remembered = 0; !program.at_end();) {
            const uint8_t opcode = program.u8();
            if (opcode == DW_CFA_restore_state) --remembered;
            if (opcode == DW_CFA_remember_state && ++remembered > most_remembered_states)
                fail("its CFI remembers more than {} states at once", most_remembered_states);
            for (const char operand : operands_of(opcode)) skip_operand(program, operand, cie);
        }
    }

    void skip_operand(Cursor& program, char operand, const Cie& cie) const {
        switch (operand) {
        case 'r':
            if (const uint64_t number = read_uleb128(program); number >= most_registers)
                fail("its CFI names register {}, and the limit is {}", number, most_registers - 1);
            break;
        case 'n': read_uleb128(program); break;
        case 'b': program.skip(read_uleb128(program)); break;
        case 'a': skip_address(program, cie); break;
        default: program.skip(operand - '0');
        }
    }

    void skip_address(Cursor& cursor, const Cie& cie) const {
        read_encoded_pointer(cursor, cie.encodings.address, 0, elf_.word_size());
    }

    const ElfView& elf_;
    Elf_Data data_{};
    bool is_eh_frame_;
    std::vector<bool> seen_; // by offset
    size_t unread_;
    std::map<Dwarf_Off, Cie> cies_;
};

EhFrame::EhFrame(const ElfView& elf) : elf_(elf), cfi_(dwarf_getcfi_elf(elf.handle())) {}
EhFrame::~EhFrame() = default;

// Gives the address of .eh_frame.
uint64_t EhFrame::read_search_table(Bytes bytes, uint64_t address) {
    Cursor header(bytes, elf_.order());
    const auto pointer = [&](uint8_t encoding) {
        const uint64_t base = (encoding & relative_to_bits) == DW_EH_PE_datarel ? address : 0;
        return base + read_encoded_pointer(header, encoding, address, elf_.word_size());
    };
    header.skip(1); // the version
    const uint8_t start_encoding = header.u8(), count_encoding = header.u8();
    const uint8_t entry_encoding = header.u8();
    const uint64_t start = pointer(start_encoding);
    const uint8_t format = entry_encoding & format_bits;
    if (count_encoding == DW_EH_PE_omit || entry_encoding == DW_EH_PE_omit ||
        format == DW_EH_PE_uleb128 || format == DW_EH_PE_sleb128) // these can't be searched
        return start;
    for (uint64_t left = pointer(count_encoding); left > 0; --left)
        search_table_.push_back({pointer(entry_encoding), pointer(entry_encoding) - start});
    return start;
}

void EhFrame::open() {
    const Section *frames = elf_.section(".eh_frame"), *header = elf_.section(".eh_frame_hdr");
    const auto segment = std::ranges::find(elf_.segments(), PT_GNU_EH_FRAME, &GElf_Phdr::p_type);
    uint64_t start = 0;
    if (frames && header && header->index < frames->index) // libdw sees no later one
        start = read_search_table(elf_.contents(*header), header->header.sh_addr);
    else if (!frames && segment != elf_.segments().end())
        start = read_search_table(elf_.bytes_at(segment->p_vaddr), segment->p_vaddr);
    if (frames && start != frames->header.sh_addr) search_table_.clear();

    inspector_ = std::make_unique<CfiInspector>(
        elf_, frames ? elf_.contents(*frames) : elf_.bytes_at(start), true);
    if (search_table_.empty()) inspector_->inspect_in_order();
    if (!std::ranges::is_sorted(search_table_, {}, &SearchEntry::code))
        for (const SearchEntry& entry :
             std::exchange(search_table_, {})) // a search may end anywhere
            inspector_->inspect_unless_seen(entry.offset);
    index_ = decltype(index_)(search_table_);
}

// Only what libdw will find is read: all of a compiler's entries would take 20 ms.
Dwarf_CFI* EhFrame::cfi_for(uint64_t address) {
    if (!cfi_ || is_refused_) return nullptr;
    is_refused_ = true; // unless nothing throws
    if (!inspector_) open();
    if (const size_t count = index_.count_up_to(search_table_, address))
        inspector_->inspect_unless_seen(search_table_[count - 1].offset);
    is_refused_ = false;
    return cfi_.get();
}

Dwarf_CFI* open_debug_frame(const ElfView& elf, Dwarf* dwarf) {
    Dwarf_CFI* cfi = dwarf_getcfi(dwarf);
    if (!cfi) return nullptr;
    for (const Section& section : elf.sections())
        if (section.name == ".debug_frame" || section.name == ".zdebug_frame")
            CfiInspector(elf, elf.contents(section), false).inspect_in_order();
    return cfi;
}

} // namespace perfplug
