// SPDX-License-Identifier: MIT
#include "common/check/cfi-check.h"

#include "common/check/callees.h"
#include "common/check/outcome.h"

namespace perfplug::check {
namespace {

constexpr size_t max_links = 64; // a function has one for each prologue

class CfiCheck {
public:
    CfiCheck(CheckJob& job, const CfiRules& rules)
        : job_(job),
          rules_(rules),
          image_(job),
          functions_(image_, image_.frame_entries()),
          callees_(image_) {}

    void run() {
        Results results;
        results.kernel_flag = rules_.kernel_flag;
        results.disassemble = [this](uint64_t address) { return describe_call(address); };
        for (const CheckedFunction& function : functions_.all())
            results.outcomes.push_back(check(function));
        for (const Extent& gap : functions_.gaps()) {
            const std::vector<Instruction> code = decode(text_of(gap));
            const auto call = std::ranges::find_if(
                code, [&](const Instruction& instruction) { return needs_frame(instruction); });
            if (call != code.end()) results.stray_code.push_back(call->address);
        }
        conclude(job_, image_, functions_, results);
    }

private:
    Text text_of(Extent extent) const {
        return {image_.bytes_at(extent.start).first(extent.end - extent.start), extent.start,
                rules_.is_code_little_endian ? std::endian::little : image_.elf().order()};
    }

    std::vector<Instruction> decode(const Text& text) const {
        std::vector<Instruction> instructions;
        job_.arch.decode(text, instructions);
        return instructions;
    }

    bool needs_frame(const Instruction& instruction) const {
        if (instruction.flow != Instruction::Flow::call) return false;
        if (rules_.needs_no_frame && rules_.needs_no_frame(instruction, image_)) return false;
        if (instruction.via != Instruction::Via::direct) return true;
        // A literal pool can hold the bits of a call, but hardly of one that leads to code.
        const uint64_t target = instruction.target;
        return (image_.is_code(target) || !image_.import_at(target).empty()) &&
               callees_.at(target) != Callee::needs_no_frame;
    }

    std::vector<FrameLink> links_in(const Text& text) const {
        std::vector<FrameLink> links;
        for_each_word(text, [&](uint32_t word, uint64_t address) {
            if (!rules_.links_frame(word) || links.size() == max_links) return;
            if (const std::optional<CfiRow> row = image_.cfi().row_at(address))
                links.push_back({word, row->cfa()});
        });
        return links;
    }

    Outcome check(const CheckedFunction& function) const {
        Outcome outcome;
        outcome.add_doubt(function.exemption, function.start);
        if (function.exemption != Doubt::none) return outcome;

        const Text text = text_of({function.start, function.end});
        const std::vector<FrameLink> links = links_in(text);
        bool is_overwritten = false;
        std::optional<CfiRow> row;
        for (const Instruction& instruction : decode(text)) {
            if (instruction.frame_pointer != Instruction::FramePointer::kept)
                is_overwritten =
                    instruction.frame_pointer == Instruction::FramePointer::overwritten;
            if (!instruction.falls_through()) is_overwritten = false;
            if (!needs_frame(instruction)) continue;
            if (!row || instruction.address >= row->end())
                row = image_.cfi().row_at(instruction.address);
            judge(instruction.address, row,
                  std::span(links).first(is_overwritten ? 0 : links.size()), outcome);
            if (!outcome.violations.empty()) break;
        }
        return outcome;
    }

    void judge(uint64_t call, const std::optional<CfiRow>& row, std::span<const FrameLink> links,
               Outcome& outcome) const {
        // Go has frames of its own design, and CFI that leaves out the frame pointer.
        if (!row || row->cfa().base == CfaRule::no_register || image_.is_go(call))
            return outcome.add_doubt(Doubt::no_cfi, call);
        if (row->return_address().kind == RegisterRule::Kind::undefined)
            return outcome.add_doubt(Doubt::start_up, call);
        outcome.calls = true;
        const std::string_view lack = rules_.lack(*row, links);
        if (lack.empty()) return;
        Violation& violation = outcome.violations.emplace_back();
        violation.address = call;
        violation.detail = lack;
        violation.is_unprepared = !row->return_address().is_saved();
        if (job_.options.wants_paths) violation.path = {call};
    }

    std::string describe_call(uint64_t address) const {
        const Instruction call = decode(text_of({address, address + sizeof(uint32_t)})).front();
        if (call.via != Instruction::Via::direct) return "call through a register";
        return "call " + label_of(call.target, image_, functions_);
    }

    CheckJob& job_;
    const CfiRules& rules_;
    Image image_;
    CheckedFunctions functions_;
    Callees callees_;
};

} // namespace

void check_by_cfi(CheckJob& job, const CfiRules& rules) {
    CfiCheck(job, rules).run();
}

} // namespace perfplug::check
