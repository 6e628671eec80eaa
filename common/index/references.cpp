// SPDX-License-Identifier: MIT
// The index's answers that need a pass over the whole file.
#include "common/base/hash-map.h"
#include "common/base/sorted.h"
#include "common/index/binary-index.h"
#include "common/index/discovery.h"

namespace perfplug {
namespace {

using Report = std::function<void(const Reference&)>;

// The tables of the loader and of unwinders list functions that no pointer leads to. Every other
// section may hold a pointer, whatever its name.
bool may_hold_pointers(const Arch& arch, const Section& section) {
    constexpr uint32_t loaders_tables[] = {SHT_DYNSYM, SHT_RELA,     SHT_REL,    SHT_DYNAMIC,
                                           SHT_HASH,   SHT_GNU_HASH, SHT_STRTAB, SHT_NOTE};
    constexpr std::string_view other_tables[] = {".eh_frame", ".eh_frame_hdr", ".sframe",
                                                 ".got.plt", ".plt"};
    return (section.header.sh_flags & SHF_ALLOC) &&
           !std::ranges::count(loaders_tables, section.header.sh_type) &&
           !std::ranges::count(other_tables, section.name) &&
           (arch.abi.descriptor_section.empty() || section.name != arch.abi.descriptor_section);
}

// Finds the pointers that need no relocation record. It may report too much.
class PointerScan {
public:
    PointerScan(const Arch& arch, const ElfView& elf, const Report& report)
        : arch_(arch), elf_(elf), report_(report) {
        uint64_t end = 0, data_end = 0;
        for (const Section& section : elf.sections())
            if (section.is_code() ||
                (!section.name.empty() && section.name == arch.abi.descriptor_section)) {
                lowest_ = std::min(lowest_, section.header.sh_addr);
                end = std::max(end, section.header.sh_addr + section.header.sh_size);
            } else if (may_hold_pointers(arch, section) && section.header.sh_type != SHT_NOBITS) {
                lowest_data_ = std::min(lowest_data_, section.header.sh_addr);
                data_end = std::max(data_end, section.header.sh_addr + section.header.sh_size);
            }
        data_span_ = data_end > lowest_data_ ? data_end - lowest_data_ : 0;
        span_ = end > lowest_ ? end - lowest_ : 0;
    }

    void run() const {
        for (const Section& section : elf_.sections()) {
            if (!may_hold_pointers(arch_, section)) continue;
            if (elf_.type() == ET_EXEC)
                scan_for_addresses(section);
            else if (section.header.sh_flags & SHF_WRITE)
                scan_for_packed_relocations(section);
            if (!section.is_code()) scan_for_distances(section);
        }
    }

    // Pointers that count from the start of their table. Each of `bases` may be one, up to the
    // next.
    void scan_tables(std::span<const uint64_t> bases) const {
        constexpr uint64_t vtable_header = 8; // a relative vtable counts from its end
        for (size_t i = 0; i < bases.size(); ++i) {
            const uint64_t limit = i + 1 < bases.size() ? bases[i + 1] : UINT64_MAX;
            scan_table(bases[i], limit);
            scan_table(bases[i] + vtable_header, limit);
        }
    }

    bool may_start_table(uint64_t address) const {
        return address - lowest_data_ < data_span_ && address - lowest_ >= span_ &&
               address % sizeof(int32_t) == 0;
    }

private:
    void consider(uint64_t pointer, uint64_t from) const {
        if (pointer - lowest_ < span_) report_({arch_.abi.entry_point(elf_, pointer), from, true});
    }

    void consider_address(uint64_t pointer, uint64_t from) const {
        if (may_start_table(pointer)) report_({pointer, from, true});
        consider(pointer, from);
    }

    void scan_table(uint64_t base, uint64_t limit) const {
        const Bytes bytes = elf_.bytes_at(base);
        for (size_t at = 0; at + sizeof(int32_t) <= bytes.size() && base + at < limit;
             at += sizeof(int32_t)) {
            const int64_t distance = load<int32_t>(&bytes[at], elf_.order());
            if (distance && base + distance - lowest_ >= span_) break;
            consider(base + distance, 0);
        }
    }

    // A fixed address may be unaligned, or cut to its low half, or part of an instruction.
    void scan_for_addresses(const Section& section) const {
        const Bytes bytes = elf_.contents(section);
        const size_t step =
            section.is_code() && !arch_.decoder.scan_references ? sizeof(uint32_t) : 1;
        for (size_t at = 0; at + sizeof(uint32_t) <= bytes.size(); at += step)
            consider_address(lowest_ + uint32_t(load<uint32_t>(&bytes[at], elf_.order()) - lowest_),
                             section.is_code() ? section.header.sh_addr + at : 0);
    }

    void scan_for_packed_relocations(const Section& section) const {
        for (Cursor words(elf_.contents(section), elf_.order());
             words.remaining() >= elf_.word_size();)
            consider_address(elf_.word_size() == sizeof(uint64_t) ? words.u64() : words.u32(), 0);
    }

    // A pointer that counts from its own place.
    void scan_for_distances(const Section& section) const {
        const Bytes bytes = elf_.contents(section);
        for (size_t at = 0; at + sizeof(int32_t) <= bytes.size(); at += sizeof(int32_t))
            if (const int64_t distance = load<int32_t>(&bytes[at], elf_.order()))
                consider(section.header.sh_addr + at + distance, 0);
    }

    const Arch& arch_;
    const ElfView& elf_;
    const Report& report_;
    uint64_t lowest_ = UINT64_MAX, span_ = 0; // of all that a pointer to a function can hold
    uint64_t lowest_data_ = UINT64_MAX, data_span_ = 0;
};

// Its instructions are decoded too, so that a search knows of what it can't follow.
std::vector<Text> code_outside(const Arch& arch, const ElfView& elf,
                               std::span<const Function* const> functions) {
    std::vector<Function> known;
    known.reserve(functions.size());
    for (const Function* function : functions) known.push_back(*function);
    std::ranges::sort(known, {}, &Function::start);
    return code_between(arch, elf, known);
}

} // namespace

std::vector<Reference> BinaryIndex::find_references() const {
    const std::vector<const Function*> functions = functions_.all();
    HashMap<uint64_t, uint64_t> targets; // to the start of the function or slot
    targets.reserve(functions.size());
    for (const Function* function : functions) {
        targets[function->start] = function->start;
        targets.try_emplace(function->start + arch_.abi.local_entry_offset, function->start);
    }
    for (const Links::PlacedSlot& slot : links().slots()) targets[slot.address] = slot.address;

    std::vector<Reference> found;
    std::vector<uint64_t> bases;
    Report report;
    const PointerScan scan(arch_, elf_, report);
    report = [&](const Reference& reference) {
        if (const auto target = targets.find(reference.to); target != targets.end())
            found.push_back({target->second, reference.from, reference.takes_address});
        else if (reference.takes_address && scan.may_start_table(reference.to))
            bases.push_back(reference.to);
    };
    scan.run();
    for (const uint64_t address : links().stored_addresses()) report({address, 0, true});

    if (table_)
        for (const TabledFunction& function : table_->functions())
            if (function.is_method) report({function.start, 0, true});

    if (arch_.decoder.scan_references) {
        for (const Section& section : elf_.sections())
            if (section.is_code())
                arch_.decoder.scan_references(arch_.decoder.code_of(elf_, section), report);
    } else {
        const auto report_all = [&](const std::vector<Instruction>& instructions) {
            for (const Instruction& instruction : instructions)
                if (instruction.target)
                    report({instruction.target, instruction.address,
                            instruction.via == Instruction::Via::none});
        };
        for (const Function* function : functions)
            if (!function->is_stub()) report_all(decode(*function).instructions());
        for (const Text& text : code_outside(arch_, elf_, functions)) {
            std::vector<Instruction> instructions;
            arch_.decoder.decode(text, instructions);
            report_all(instructions);
        }
    }
    std::ranges::sort(bases);
    scan.scan_tables(std::vector(bases.begin(), std::unique(bases.begin(), bases.end())));
    for (const Function& stub : functions_.stubs()) report({stub.slot, stub.start, false});
    std::ranges::sort(found);
    return found;
}

std::span<const Reference> BinaryIndex::references_to(uint64_t address) const {
    const std::vector<Reference>& all = references_.get(
        [&] { return is_unsearchable() ? std::vector<Reference>() : find_references(); });
    return all_with_key(all, address, &Reference::to);
}

// A split-stack prologue is a call and then a return. Other code would make that a jump, or align
// the stack around it.
bool BinaryIndex::resumes_its_caller(const Function& function) const {
    const std::span<const Reference> references = references_to(function.start);
    const Function* caller = references.empty() ? nullptr : functions_.at(references[0].from);
    const Instruction* call = caller ? body(*caller).at(references[0].from) : nullptr;
    if (!call || call->flow != Instruction::Flow::call) return false;
    const Instruction* next = body(*caller).at(call->end());
    return next && next->flow == Instruction::Flow::returns && has_entry_stack(call->address);
}

const BinaryIndex::PointerCallers& BinaryIndex::pointer_callers() const {
    return pointer_callers_.get([&] { return find_pointer_callers(); });
}

BinaryIndex::PointerCallers BinaryIndex::find_pointer_callers() const {
    constexpr size_t most_found = 3, most_examined = 150;
    size_t examined = 0;
    PointerCallers found;
    const auto calls_pointer = [&](const Exit& exit) {
        const bool is_pointer =
            exit.via == Instruction::Via::pointer ||
            (exit.via == Instruction::Via::slot && !links().slot_at(exit.target));
        return is_pointer && exit.state == FrameState::framed;
    };
    for (const Function* function : functions_.all()) {
        const bool is_taken =
            std::ranges::any_of(references_to(function->start), &Reference::takes_address) ||
            !links().exported(Definition{function->start}).empty();
        if (!is_taken) continue;
        if (found.functions.size() == most_found || ++examined > most_examined) {
            give_up(GivenUp::pointer_callers);
            found.are_all = false;
            break;
        }
        if (std::ranges::any_of(exits(*function), calls_pointer))
            found.functions.push_back(function);
    }
    return found;
}

} // namespace perfplug
