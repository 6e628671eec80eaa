// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/survey.h"

#include "arch/x86/util/registers.h"

namespace perfplug::x86::validator {

using namespace check;

struct Survey::Notes {
    std::vector<uint64_t> references;
    // Code with no way out but jumps: its start, and their targets.
    std::vector<std::pair<uint64_t, std::vector<uint64_t>>> without_return;
};

Survey::Survey(const Image& image, CheckedFunctions& functions, Callees& callees,
               const LandingPads& pads, const CheckOptions& options)
    : image_(image),
      functions_(functions),
      callees_(callees),
      is_position_independent_(image.elf().type() == ET_DYN),
      instructions_(image),
      labels_(image),
      called_(image),
      pointer_targets_(image),
      branch_entrances_(image),
      self_contained_(image),
      overwriting_rbp_(image),
      starting_in_frame_(image) {
    const std::vector<Text> gaps = functions.gaps();
    std::vector<Function> extents(functions.all().begin(), functions.all().end());
    for (const Text& gap : gaps) extents.push_back({gap.address, gap.address + gap.bytes.size()});

    const std::vector<Notes> notes = options.in_parts(extents, [&](std::span<const Function> part) {
        std::vector<Notes> some(1);
        for (const Function& extent : part) sweep(extent, some[0]);
        return some;
    });
    for (const LandingPads::GuardedRange& range : pads.ranges()) labels_.insert(range.pad);
    for (const Notes& some : notes)
        references_.insert(references_.end(), some.references.begin(), some.references.end());
    std::ranges::sort(references_);

    if (image.is_stripped()) find_thunks();
    infer_never_returning(notes);
    // In the kernel, what has a symbol but no function is entry code that nothing calls.
    if (!image.is_kernel() || image.is_stripped()) guess_functions(gaps);
    find_parts();
}

uint64_t Survey::reference_of(const DecodedInstruction& instruction) const {
    using Type = Operand::Type;
    if (instruction.op == Op::lea && instruction.second.reg == rip)
        return instruction.end() + instruction.displacement();
    if (is_position_independent_) return 0;

    const Operand& source = instruction.op == Op::jump ? instruction.first : instruction.second;
    uint64_t address = 0;
    if (source.type == Type::immediate && instruction.immediate_size >= sizeof(int32_t)) {
        if (instruction.op == Op::move || instruction.op == Op::add)
            address = instruction.immediate();
    } else if (source.type == Type::memory && source.reg != rip &&
               instruction.displacement_size == sizeof(int32_t)) {
        address = instruction.displacement();
    }
    return address != 0 && image_.region_at(address) ? address : 0;
}

void Survey::sweep(const Function& extent, Notes& notes) {
    const uint64_t size = extent.end - extent.start;
    bool may_return = false, is_self_contained = true;
    Op last = Op::other;
    unsigned written = 0;
    std::vector<uint64_t> exits;
    const auto note_jump = [&](const DecodedInstruction& jump) {
        const uint64_t target = jump.callee();
        if (jump.is_direct()) labels_.insert(target);
        if (jump.is_direct() && target - extent.start < size) return;
        is_self_contained = false;
        if (jump.is_direct()) {
            pointer_targets_.insert(target);
            if (jump.op != Op::jump) branch_entrances_.insert(target);
        }
        if (!may_return) exits.push_back(target);
    };
    AddressSet::Inserter instructions(instructions_);
    const auto note = [&](const DecodedInstruction& instruction) {
        const Op op = instruction.op;
        instructions.insert(instruction.address);
        if (op != Op::nop) last = op;
        if (op != Op::pop) written |= instruction.writes;
        if (op == Op::call && instruction.is_direct()) called_.insert(instruction.target());
        if (op == Op::jump || is_branch(op)) note_jump(instruction);
        may_return |= op == Op::ret || op == Op::interrupt_return || op == Op::invalid;
        if (const uint64_t address = reference_of(instruction)) notes.references.push_back(address);
    };
    FormDecoder::shared(Mode::bits64)
        .sweep(image_.bytes_at(extent.start).first(size), extent.start, note);
    if (is_self_contained) self_contained_.insert(extent.start);
    if (written >> rbp & 1) overwriting_rbp_.insert(extent.start);
    const bool stops =
        last == Op::call || last == Op::jump || last == Op::trap || last == Op::may_stop;
    if (!may_return && stops) notes.without_return.emplace_back(extent.start, std::move(exits));
}

// A retpoline calls over a trap for speculation, and then replaces or drops its return address.
void Survey::find_thunks() {
    using namespace std::string_view_literals;
    constexpr auto call_and_trap = "\xe8\x07\0\0\0\xf3\x90\x0f\xae\xe8\xeb\xf9"sv;
    constexpr auto drop_and_return = "\x48\x8d\x64\x24\x08\xc3"sv;
    for (const CheckedFunction& function : functions_.all()) {
        const std::string_view code = text_of(image_.bytes_at(function.start));
        if (!code.starts_with(call_and_trap)) continue;
        const bool returns = code.substr(call_and_trap.size()).starts_with(drop_and_return);
        callees_.add(function.start, returns ? Callee::return_thunk : Callee::indirect_thunk);
    }
}

// A function never returns if it has no `ret`, and leaves only for others that never do. The index
// only presumes as much of one that leaves for its cold part, which would hide findings.
void Survey::infer_never_returning(std::span<const Notes> notes) {
    constexpr int max_chain_of_tail_calls = 8;
    const auto never_returns = [&](uint64_t address) {
        return callees_.at(address) == Callee::never_returns;
    };
    for (int round = 0; round < max_chain_of_tail_calls; ++round) {
        std::vector<uint64_t> found;
        for (const Notes& some : notes)
            for (const auto& [start, exits] : some.without_return)
                if (callees_.at(start) == Callee::ordinary &&
                    std::ranges::all_of(exits, never_returns) && functions_.at(start))
                    found.push_back(start);
        if (found.empty()) break;
        for (const uint64_t start : found) callees_.add(start, Callee::never_returns);
    }
}

void Survey::guess_functions(std::span<const Text> gaps) {
    // Where every function has a symbol, what else is referred to is a table of constants.
    AddressSet taken(image_);
    if (image_.is_stripped()) {
        taken.insert(image_.elf().entry());
        for (const uint64_t address : image_.code_pointers()) taken.insert(address);
        for (const uint64_t address : references_) taken.insert(address);
        for (const Region& region : image_.regions()) {
            const uint32_t type = region.section->header.sh_type;
            if (type != SHT_INIT_ARRAY && type != SHT_FINI_ARRAY) continue;
            for (uint64_t slot = region.start; slot < region.end(); slot += word_size)
                taken.insert(image_.pointer_at(slot).value_or(0));
        }
    }
    std::vector<uint64_t> starts;
    for (const Text& gap : gaps)
        for (uint64_t address = gap.address; address - gap.address < gap.bytes.size(); ++address)
            if (called_.contains(address) || taken.contains(address) ||
                (image_.is_stripped() && starts_with_prologue(address)))
                starts.push_back(address);
    functions_.add_guesses(starts);
}

// Finds the functions that only sibling calls reach.
bool Survey::starts_with_prologue(uint64_t address) const {
    constexpr std::string_view endbr64 = "\xf3\x0f\x1e\xfa", push_and_set_rbp = "\x55\x48\x89\xe5";
    if (address % function_alignment != 0 || !is_instruction(address) ||
        branch_entrances_.contains(address))
        return false;
    std::string_view code = text_of(image_.bytes_at(address));
    if (code.starts_with(endbr64)) code.remove_prefix(endbr64.size());
    return code.starts_with(push_and_set_rbp);
}

// A cold part is reached only by branches, and is not aligned as a function is.
bool Survey::is_entered_like_part(const CheckedFunction& function) const {
    if (std::ranges::binary_search(references_, function.start) ||
        std::ranges::binary_search(image_.code_pointers(), function.start))
        return false;
    if (branch_entrances_.contains(function.start)) return true;
    if (function.start % function_alignment == 0) return false;
    for (uint64_t address = function.start; address < function.end; ++address)
        if (branch_entrances_.contains(address)) return true;
    return false;
}

// Stripping takes the name from a cold part, but its CFI may still start in the middle of a frame.
void Survey::find_parts() {
    constexpr unsigned dwarf_rsp = x86::rsp;
    constexpr uint8_t nop = 0x90;
    for (const CheckedFunction& function : functions_.all()) {
        const bool may_be_part = function.name.empty() && !is_called(function.start);
        if (!(may_be_part || function.is_cold_part) || !function.has_cfi) continue;
        // A landing pad can't be at offset 0, so gcc puts a nop first, even before the CFI's rules.
        const bool has_nop = image_.bytes_at(function.start)[0] == nop;
        const std::optional<CfiRow> row = image_.index().cfi().row_at(
            function.start + (has_nop && function.contains(function.start + 1)));
        if (!row || function.exemption != Doubt::none) continue;
        const CfaRule cfa = row->cfa();
        if (row->return_address().kind == RegisterRule::Kind::undefined)
            functions_.edit(function).exemption = Doubt::start_up;
        else if (!cfa.is(dwarf_rsp, word_size) || is_entered_like_part(function))
            functions_.edit(function).is_cold_part = true;
        if (function.is_cold_part && cfa.base != dwarf_rsp)
            starting_in_frame_.insert(function.start);
    }
}

uint64_t Survey::next_reference(uint64_t address) const {
    const auto next = std::ranges::upper_bound(references_, address);
    return next == references_.end() ? UINT64_MAX : *next;
}

std::vector<uint64_t> Survey::labels_taken_in(const CheckedFunction& function) const {
    std::vector<uint64_t> labels;
    for (const std::vector<uint64_t>* all : {&references_, &image_.code_pointers()})
        labels.insert(labels.end(), std::ranges::upper_bound(*all, function.start),
                      std::ranges::upper_bound(*all, function.end - 1));
    std::erase_if(labels, [&](uint64_t label) { return !is_instruction(label); });
    return labels;
}

} // namespace perfplug::x86::validator
