// SPDX-License-Identifier: MIT
#include "common/index/binary-index.h"

#include "common/base/sorted.h"

namespace perfplug {
namespace {

using Flow = Instruction::Flow;
using Via = Instruction::Via;

constexpr uint64_t largest_function = 16 << 20;

} // namespace

BinaryIndex::BinaryIndex(const Arch& arch, const ElfView& elf, const Cfi::Options& debug)
    : perfplug_index(index_interface()),
      arch_(arch),
      elf_(elf),
      cfi_(elf, debug),
      table_(read_function_table(elf)),
      functions_(arch, elf, debug.debug, cfi_, table_.get()),
      global_pointer_(arch.decoder.global_pointer ? arch.decoder.global_pointer(elf) : 0) {
    if (!table_ && runtime_with_table(elf)) give_up(GivenUp::runtime_table);
    if (table_ && table_->lacks_inlined_calls()) give_up(GivenUp::inlined_calls);
}

const Links& BinaryIndex::links() const {
    return links_.get([&] { return Links(arch_, elf_); });
}

const Runtime* BinaryIndex::runtime() const {
    return runtime_.get([&] { return runtime_in(elf_); });
}

void BinaryIndex::give_up(GivenUp what, uint64_t address) const {
    const std::lock_guard lock(given_up_mutex_);
    given_up_.emplace(what, address);
}

uint64_t BinaryIndex::times_given_up(GivenUp what) const {
    const std::lock_guard lock(given_up_mutex_);
    return std::ranges::count(given_up_, what, &std::pair<GivenUp, uint64_t>::first);
}

bool BinaryIndex::is_unsearchable() const {
    constexpr uint64_t large = 3 << 20, probes = 40;
    // The probes themselves read instructions.
    if (prober_.load(std::memory_order_relaxed) == std::this_thread::get_id()) return false;
    return is_unsearchable_.get([&] {
        const Section* text = elf_.section(".text");
        if (!text || text->header.sh_size < large) return false;
        prober_ = std::this_thread::get_id();
        uint64_t framed = 0;
        for (uint64_t i = 0; i < probes; ++i)
            framed += rule_at(text->header.sh_addr + text->header.sh_size / probes * i).state ==
                      FrameState::framed;
        prober_ = std::thread::id();
        return framed < probes / 3;
    });
}

bool BinaryIndex::omits_frame_pointers() const {
    constexpr uint64_t probes = 24;
    return is_unsearchable() || omits_frame_pointers_.get([&] {
        const Section* text = elf_.section(".text");
        int unframed_lead = 0;
        for (uint64_t i = 0; text && i < probes; ++i) {
            const Function* function =
                functions_.at(text->header.sh_addr + text->header.sh_size * i / probes);
            if (!function || is_root(*function)) continue;
            const auto call = std::ranges::find_if(exits(*function), &Exit::return_address);
            if (call != exits(*function).end())
                unframed_lead += call->state == FrameState::framed ? -1 : 1;
        }
        return unframed_lead > 0;
    });
}

FrameRule BinaryIndex::rule_at(uint64_t address, At at) const {
    return rule_at(address, shape_at(address, at));
}

FrameRule BinaryIndex::rule_at(uint64_t address, const std::optional<FrameShape>& shape) const {
    const Function* function = functions_.at(address);
    if (function && function->is_stub()) return {FrameState::frameless};
    if (shape)
        return {shape->state,
                shape->state != FrameState::unknown &&
                    shape->return_address.kind != FrameShape::Location::Kind::in_register};
    const FrameRow* row = row_at(address);
    if (!row) return {};
    if (row->is_signal_frame && !is_mistaken_for_trampoline(*row, address))
        return {FrameState::signal_return};
    return arch_.repair.frame_rule(*this, *row, address);
}

bool BinaryIndex::is_unread(const Function& function) const {
    return function.end - function.start >
           std::min<uint64_t>(elf_.bytes_at(function.start).size(), largest_function);
}

Body BinaryIndex::decode(const Function& function) const {
    std::vector<Instruction> instructions;
    if (is_unread(function)) {
        give_up(GivenUp::long_function, function.start);
        return Body(instructions);
    }
    const Bytes bytes = elf_.bytes_at(function.start).first(function.end - function.start);
    instructions.reserve(bytes.size() / 3 + 1); // enough for nearly all code
    arch_.decoder.decode({bytes, function.start, elf_.order(), global_pointer_}, instructions);
    return Body(std::move(instructions));
}

const Body& BinaryIndex::body(const Function& function) const {
    return functions_.memos_of(function).body.get([&] { return decode(function); });
}

const Outline& BinaryIndex::outline(const Function& function) const {
    return functions_.memos_of(function).outline.get([&] {
        const Body body = decode(function);
        const std::vector<uint8_t> holds = trace_frame_pointer(body);
        Outline outline;
        for (size_t i = 0; i < holds.size(); ++i) {
            const Instruction& instruction = body.instructions()[i];
            const bool may_leave =
                instruction.via == Via::direct
                    ? !function.contains(instruction.target)
                    : instruction.via != Via::none && instruction.via != Via::table;
            if (may_leave || instruction.flow == Flow::call)
                outline.transfers.push_back(instruction);
            if (i + 1 == holds.size() || holds[i + 1] != holds[i])
                outline.frame_pointer.push_back(
                    {uint32_t(instruction.end() - function.start), holds[i]});
            outline.has_return |=
                instruction.flow == Flow::returns || instruction.flow == Flow::maybe_returns;
            outline.runs_on = instruction.flow == Flow::branch;
        }
        return outline;
    });
}

bool BinaryIndex::is_as_on_entry(const FrameRow& row) const {
    return row.cfa.is(arch_.abi.registers.stack_pointer, arch_.abi.cfa_on_entry());
}

// Whether the stack is as a call leaves it. Where nothing tells, it is taken to be.
bool BinaryIndex::has_entry_stack(uint64_t address) const {
    const FrameRow* row = table_ && table_->function_at(address) ? nullptr : row_at(address);
    return row ? is_as_on_entry(*row) : traced_shape_at(address).stack_pointer.value_or(0) == 0;
}

bool BinaryIndex::is_cold_part(const Function& function) const {
    return functions_.memos_of(function).is_cold_part.get(
        [&] { return !function.is_stub() && !has_entry_stack(function.start); });
}

uint8_t BinaryIndex::frame_pointer_at(uint64_t address) const {
    const Function* function = is_unsearchable() ? nullptr : functions_.at(address);
    if (!function || is_cold_part(*function)) return 0;
    const std::vector<Outline::Run>& runs = outline(*function).frame_pointer;
    const auto run =
        std::ranges::upper_bound(runs, address - function->start, {}, &Outline::Run::end);
    return run == runs.end() ? 0 : run->holds;
}

const std::vector<Exit>& BinaryIndex::exits(const Function& function) const {
    return functions_.memos_of(function).exits.get([&] {
        if (function.is_stub())
            return std::vector{Exit{0, function.slot, function.slot ? Via::slot : Via::pointer}};
        std::vector<Exit> exits;
        exits.reserve(outline(function).transfers.size());
        for (const Instruction& transfer : outline(function).transfers)
            if (transfer.flow == Flow::call)
                exits.push_back({transfer.end(), transfer.target, transfer.via,
                                 rule_at(transfer.end() - 1, At::call).state});
            else if (transfer.via == Via::direct || has_entry_stack(transfer.address))
                exits.push_back({0, transfer.target, transfer.via});
        if (outline(function).runs_on) {
            constexpr uint64_t widest_alignment = 64;
            uint64_t next = function.end;
            while (next % widest_alignment && !functions_.at(next)) ++next;
            exits.push_back({0, next, Via::direct});
        }
        return exits;
    });
}

std::optional<Exit> BinaryIndex::call_before(uint64_t return_address) const {
    const Function* function = functions_.at(return_address - 1);
    if (!function) return std::nullopt;
    const std::span found =
        all_with_key(outline(*function).transfers, return_address, &Instruction::end);
    if (found.empty() || found[0].flow != Flow::call) return std::nullopt;
    return Exit{return_address, found[0].target, found[0].via};
}

bool BinaryIndex::returns(const Function& function) const {
    const auto is_tail_call = [&](const Instruction& transfer) {
        return transfer.flow != Flow::call && has_entry_stack(transfer.address);
    };
    const auto has_way_out = [&](const Function& part) {
        return outline(part).has_return || outline(part).runs_on ||
               std::ranges::any_of(outline(part).transfers, is_tail_call);
    };
    // With a profile, compilers move the end of a long loop to the cold part, return and all.
    const auto jumps_to_way_out = [&](const Instruction& transfer) {
        const bool is_jump = transfer.flow != Flow::call && transfer.via == Via::direct;
        const Function* part = is_jump ? functions_.at(transfer.target) : nullptr;
        return part && has_way_out(*part);
    };
    return functions_.memos_of(function).returns.get([&] {
        return function.is_stub() || is_cold_part(function) || has_way_out(function) ||
               std::ranges::any_of(outline(function).transfers, jumps_to_way_out);
    });
}

} // namespace perfplug
