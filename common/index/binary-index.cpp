// SPDX-License-Identifier: MIT
#include "common/index/binary-index.h"

namespace perfplug {
namespace {

using Flow = Instruction::Flow;
using Via = Instruction::Via;

constexpr uint64_t largest_function = 16 << 20;

// Assembly may run on into the next function, as __memcpy_chk does into memcpy.
bool runs_on(const Body& body) {
    return !body.instructions().empty() && body.instructions().back().flow == Flow::branch;
}

} // namespace

BinaryIndex::BinaryIndex(const Arch& arch, Elf* elf, Elf* debug, Cfi cfi)
    : arch_(arch),
      elf_(elf),
      debug_(debug ? std::optional<ElfView>(debug) : std::nullopt),
      cfi_(std::move(cfi)),
      table_(read_function_table(elf_)),
      functions_(arch, elf_, debug_ ? &*debug_ : nullptr, table_.get()),
      global_pointer_(arch.decoder.global_pointer ? arch.decoder.global_pointer(elf_) : 0) {
    if (!table_ && should_have_function_table(elf_)) give_up(GivenUp::runtime_table);
    if (table_ && table_->lacks_inlined_calls()) give_up(GivenUp::inlined_calls);
}

const Links& BinaryIndex::links() {
    if (!links_) links_.emplace(arch_, elf_);
    return *links_;
}

const Runtime* BinaryIndex::runtime() {
    return runtime_ ? *runtime_ : runtime_.emplace(runtime_in(elf_));
}

bool BinaryIndex::is_unsearchable() {
    if (is_unsearchable_) return *is_unsearchable_;
    constexpr uint64_t large = 3 << 20, probes = 40;
    is_unsearchable_ = false; // for the probes
    const Section* text = elf_.section(".text");
    if (!text || text->header.sh_size < large) return false;
    uint64_t framed = 0;
    for (uint64_t i = 0; i < probes; ++i)
        framed += rule_at(text->header.sh_addr + text->header.sh_size / probes * i).state ==
                  FrameState::framed;
    return is_unsearchable_.emplace(framed < probes / 3);
}

bool BinaryIndex::omits_frame_pointers() {
    if (omits_frame_pointers_) return *omits_frame_pointers_;
    constexpr uint64_t probes = 24;
    const Section* text = elf_.section(".text");
    int unframed_lead = 0;
    for (uint64_t i = 0; text && !is_unsearchable() && i < probes; ++i) {
        const Function* function =
            functions_.at(text->header.sh_addr + text->header.sh_size * i / probes);
        if (!function || is_root(*function)) continue;
        const auto call = std::ranges::find_if(exits(*function), &Exit::return_address);
        if (call != exits(*function).end())
            unframed_lead += call->state == FrameState::framed ? -1 : 1;
    }
    return omits_frame_pointers_.emplace(is_unsearchable() || unframed_lead > 0);
}

FrameRule BinaryIndex::rule_at(uint64_t address, At at) {
    const Function* function = functions_.at(address);
    if (function && function->is_stub) return {FrameState::frameless};
    if (const std::optional<FrameShape> shape = shape_at(address, at))
        return {shape->state,
                shape->state != FrameState::unknown &&
                    shape->return_address.kind != FrameShape::Location::Kind::in_register};
    const FrameRow* row = rows_.at(address);
    if (!row) return {};
    if (row->is_signal_frame && !is_mistaken_for_trampoline(*row, address))
        return {FrameState::signal_return};
    return arch_.repair.frame_rule(*this, *row, address);
}

bool BinaryIndex::is_unread(const Function& function) const {
    return function.end - function.start >
           std::min<uint64_t>(elf_.bytes_at(function.start).size(), largest_function);
}

std::vector<Instruction> BinaryIndex::decode(const Function& function) {
    const Bytes bytes = elf_.bytes_at(function.start);
    const uint64_t size = function.end - function.start;
    std::vector<Instruction> instructions;
    if (is_unread(function)) {
        give_up(GivenUp::long_function);
        return {};
    }
    instructions.reserve(size / 4 + 1); // right for most architectures, and near for x86
    arch_.decoder.decode({bytes.first(size), function.start, elf_.order(), global_pointer_},
                         instructions);
    return instructions;
}

Body& BinaryIndex::body(const Function& function) {
    std::optional<Body>& body = known_[&function].body;
    return body ? *body : body.emplace(decode(function));
}

bool BinaryIndex::is_as_on_entry(const FrameRow& row) const {
    return row.cfa.is(arch_.abi.registers.stack_pointer, arch_.abi.cfa_on_entry());
}

// Whether the stack is as a call leaves it. Where nothing tells, it is taken to be.
bool BinaryIndex::has_entry_stack(uint64_t address) {
    const FrameRow* row = table_ && table_->function_at(address) ? nullptr : rows_.at(address);
    return row ? is_as_on_entry(*row) : traced_shape_at(address).stack_pointer.value_or(0) == 0;
}

bool BinaryIndex::is_cold_part(const Function& function) {
    std::optional<bool>& known = known_[&function].is_cold_part;
    return known ? *known : known.emplace(!function.is_stub && !has_entry_stack(function.start));
}

uint8_t BinaryIndex::frame_pointer_at(uint64_t address) {
    const Function* function = is_unsearchable() ? nullptr : functions_.at(address);
    if (!function || is_cold_part(*function)) return 0;
    Body& decoded = body(*function);
    const Instruction* instruction = decoded.at(address);
    return instruction ? decoded.frame_pointer_at(*instruction, callers_frame) : 0;
}

std::optional<Exit> BinaryIndex::exit_of(const Function& function, const Instruction& instruction) {
    if (instruction.flow == Flow::call)
        return Exit{instruction.end(), instruction.target, instruction.via,
                    rule_at(instruction.end() - 1, At::call).state};
    const bool leaves = instruction.via == Via::direct
                            ? !function.contains(instruction.target)
                            : instruction.via != Via::none && instruction.via != Via::table &&
                                  has_entry_stack(instruction.address);
    return leaves ? std::optional(Exit{0, instruction.target, instruction.via}) : std::nullopt;
}

const std::vector<Exit>& BinaryIndex::exits(const Function& function) {
    std::optional<std::vector<Exit>>& known = known_[&function].exits;
    if (known) return *known;
    if (function.is_stub)
        return known.emplace(1, Exit{0, function.slot, function.slot ? Via::slot : Via::pointer});

    std::vector<Exit> exits;
    for (const Instruction& instruction : body(function).instructions())
        if (const std::optional<Exit> exit = exit_of(function, instruction)) exits.push_back(*exit);
    if (runs_on(body(function))) {
        constexpr uint64_t widest_alignment = 64;
        uint64_t next = function.end;
        while (next % widest_alignment && !functions_.at(next)) ++next;
        exits.push_back({0, next, Via::direct});
    }
    return known.emplace(std::move(exits));
}

std::optional<Exit> BinaryIndex::call_before(uint64_t return_address) {
    const Function* function = functions_.at(return_address - 1);
    const Instruction* call = function ? body(*function).at(return_address - 1) : nullptr;
    if (!call || call->flow != Flow::call || call->end() != return_address) return std::nullopt;
    return Exit{return_address, call->target, call->via};
}

bool BinaryIndex::returns(const Function& function) {
    std::optional<bool>& known = known_[&function].returns;
    const auto leaves = [&](const Instruction& instruction) {
        if (instruction.flow == Flow::returns || instruction.flow == Flow::maybe_returns)
            return true;
        return instruction.flow != Flow::call && exit_of(function, instruction) &&
               has_entry_stack(instruction.address);
    };
    if (!known)
        known = function.is_stub || is_cold_part(function) ||
                std::ranges::any_of(body(function).instructions(), leaves) ||
                runs_on(body(function));
    return *known;
}

} // namespace perfplug
