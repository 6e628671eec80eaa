// SPDX-License-Identifier: MIT
#include "plugins/annotate/machine-code.h"

#include "common/disassembly/disassembly.h"
#include "common/symbols/elf-symbols.h"

namespace perfplug {
namespace {

// A damaged symbol may claim any size. Past this, only the sampled addresses are listed.
constexpr uint64_t largest_function = 1 << 20;

SymbolTable symbols_of(const ElfView& elf, const ElfView& debug, const BinaryIndex* index) {
    const ElfView* symtab = debug.section_of_type(SHT_SYMTAB) ? &debug
                            : elf.section_of_type(SHT_SYMTAB) ? &elf
                                                              : nullptr;
    return read_elf_symbols({.loaded = elf,
                             .symtab = symtab,
                             .runtime_table = index ? index->table() : nullptr,
                             .index = index});
}

} // namespace

MachineCode::MachineCode(const Host& host, const perfplug_binary& binary)
    : host_(host),
      elf_(binary.elf),
      debug_(binary.debug_elf ? binary.debug_elf : binary.elf),
      index_(index_of(&binary)),
      symbols_(symbols_of(elf_, debug_, index_)) {}

// By symbol, else by CFI. Code without a name may lie in many functions.
std::vector<Function> MachineCode::ranges_of(const ListedCode& code) {
    std::vector<Function> ranges;
    for (const auto& [address, instruction] : code.instructions) {
        if (!ranges.empty() && ranges.back().contains(address)) continue;
        Function range;
        if (const Symbol* symbol = symbols_.find(address))
            range = {symbol->start, symbol->end};
        else if (const Function* function = index_ ? index_->functions().at(address) : nullptr)
            range = *function;
        range.end = range.start + std::min<uint64_t>({range.end - range.start, largest_function,
                                                      elf_.bytes_at(range.start).size()});
        if (range.contains(address)) ranges.push_back(range);
    }
    return ranges;
}

// Null if the address belongs to the holder, but not to the function that is inlined in it.
const perfplug_symbol* MachineCode::source_at(const ListedCode& code, uint64_t address) const {
    const FrameId frame = host_.frame_near(code.some_frame, int64_t(address - code.frame_address));
    const perfplug_symbol* level = &host_.symbol(frame, PERFPLUG_LINES);
    for (; level->inlined_into; level = level->inlined_into)
        if (code.inlined_name && level->linkage_name &&
            std::string_view(level->linkage_name) == code.inlined_name)
            return level;
    return code.inlined_name ? nullptr : level;
}

void MachineCode::mark_lines(const ListedCode& code, std::map<std::string, ListedFile>& files) {
    constexpr uint64_t step = 2; // hardly any line has less code
    for (const Function& range : ranges_of(code)) {
        for (uint64_t address = range.start; address < range.end; address += step) {
            const perfplug_symbol* source = source_at(code, address);
            if (!source || !source->file || !source->line) continue;
            if (const auto file = files.find(source->file); file != files.end())
                file->second.lines.try_emplace(source->line);
        }
    }
}

// Its name, if it lies in another function.
std::string MachineCode::describe_target(std::optional<uint64_t> target,
                                         const Function& range) const {
    const Symbol* symbol = target && !range.contains(*target) ? symbols_.find(*target) : nullptr;
    if (!symbol) return "";
    const uint64_t offset = *target - symbol->start;
    return fmt::format(" <{}{}>", demangle(symbol->name),
                       offset ? fmt::format("+{:#x}", offset) : "");
}

size_t MachineCode::disassemble(ListedCode& code) {
    if (!raw_symbols_) raw_symbols_ = fullest_symbols(elf_, &debug_);
    std::map<uint64_t, ListedInstruction> read;
    size_t encodings = 0;
    for (const Function& range : ranges_of(code)) {
        const Text text{elf_.bytes_at(range.start).first(range.end - range.start), range.start,
                        elf_.order()};
        for (const InstructionText& shown :
             perfplug::disassemble(elf_.machine(), text, *raw_symbols_)) {
            const uint64_t address = shown.address;
            ListedInstruction instruction;
            instruction.text = shown.text + describe_target(shown.target, range);
            const perfplug_symbol* source = source_at(code, address);
            if (source && source->file) {
                instruction.file = source->file;
                instruction.line = source->line;
            }
            const auto first = code.instructions.lower_bound(address);
            const auto end = code.instructions.lower_bound(address + shown.bytes.size());
            for (auto sampled = first; sampled != end; ++sampled)
                instruction.cost += sampled->second.cost;
            if (!source && first == end) continue;
            read.emplace(address, std::move(instruction));
            encodings += !shown.is_known;
            code.instructions.erase(first, end);
        }
    }
    code.instructions.merge(read);
    return encodings;
}

} // namespace perfplug
