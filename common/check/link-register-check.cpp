// SPDX-License-Identifier: MIT
#include "common/check/link-register-check.h"

#include "common/check/callees.h"
#include "common/check/kernel-table.h"
#include "common/check/outcome.h"

namespace perfplug::check {
namespace {

constexpr size_t max_links = 64; // a function has one for each prologue

class LinkRegisterCheck {
public:
    LinkRegisterCheck(CheckJob& job, const LinkRegisterRules& rules)
        : job_(job), rules_(rules), image_(job), functions_(image_), callees_(image_) {}

    void run() {
        if (image_.is_kernel()) find_hidden_jumps();
        if (image_.is_stripped()) guess_functions();
        FileOutcome results;
        results.kernel_flag = rules_.kernel_flag;
        results.disassemble = [this](uint64_t address) { return describe_call(address); };
        for (const CheckedFunction& function : functions_.all())
            results.outcomes.push_back(check(function));
        for (const Text& gap : functions_.gaps()) {
            const std::vector<Instruction> code = decode(gap);
            const auto call = std::ranges::find_if(
                code, [&](const Instruction& instruction) { return needs_frame(instruction); });
            if (call != code.end()) results.stray_code.push_back(call->address);
        }
        conclude(job_, image_, functions_, results);
    }

private:
    void find_hidden_jumps() {
        for (const TableRow& row : read_exception_table(image_, rules_.has_typed_fixups))
            hidden_jumps_.push_back({row.site(), row.target()});
        // A static key is a jump or a nop, whichever it is now.
        for (const TableRow& row : read_jump_labels(image_)) {
            hidden_jumps_.push_back({row.site(), row.target()});
            hidden_jumps_.push_back({row.site(), row.site() + sizeof(uint32_t)});
        }
        if (rules_.add_hidden_jumps) rules_.add_hidden_jumps(image_, hidden_jumps_);
        std::ranges::sort(hidden_jumps_);
    }

    // Without symbols or CFI, a function starts where a call leads.
    void guess_functions() {
        constexpr uint64_t piece = 1 << 16;
        std::vector<uint64_t> starts;
        for (const Region& region : image_.regions())
            for (uint64_t done = 0; region.section->is_code() && done < region.bytes.size();
                 done += piece) {
                const uint64_t start = region.start + done;
                const uint64_t end = start + std::min(piece, region.end() - start);
                for (const Instruction& call : decode(text_of({start, end})))
                    if (call.via == Instruction::Via::direct && needs_frame(call) &&
                        !functions_.at(call.target) && image_.import_at(call.target).empty())
                        starts.push_back(call.target);
            }
        functions_.add_guesses(starts);
    }

    Text text_of(const Function& extent) const {
        return {image_.bytes_at(extent.start).first(extent.end - extent.start), extent.start,
                rules_.is_code_little_endian ? std::endian::little : image_.elf().order()};
    }

    std::vector<Instruction> decode(const Text& text) const {
        std::vector<Instruction> instructions;
        job_.arch.decoder.decode(text, instructions);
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
            if (const std::optional<CfiRow> row = image_.index().cfi().row_at(address))
                links.push_back({word, row->cfa()});
        });
        return links;
    }

    FunctionOutcome check(const CheckedFunction& function) const {
        FunctionOutcome outcome;
        outcome.add_doubt(function.exemption, function.start);
        if (function.exemption != Doubt::none) return outcome;

        const Text text = text_of(function);
        const Body body(decode(text));
        const std::vector<Instruction>& instructions = body.instructions();
        std::vector<bool> is_judged;
        is_judged.reserve(instructions.size());
        for (const Instruction& instruction : instructions)
            is_judged.push_back(needs_frame(instruction));
        const FunctionCode code{image_, function, text, body, is_judged, hidden_jumps_};

        std::vector<CallVerdict> traced;
        // A runtime has frames of its own design, and a part starts in another function's frame.
        const bool can_trace = !function.is_cold_part && !image_.is_runtimes(function.start);
        for_each_call_by_cfi(code, [&](size_t index, CallVerdict verdict) {
            if (can_trace && (verdict.doubt == Doubt::no_cfi || !verdict.lack.empty())) {
                if (traced.empty()) traced = trace_calls(code, rules_.tracing);
                // Assembly's CFI may miss a frame or a switch of stacks that the instructions show.
                const CallVerdict& other = traced[index];
                if (verdict.lack.empty() || other.doubt == Doubt::unknown_stack ||
                    (other.doubt == Doubt::none && other.lack.empty()))
                    verdict = other;
            }
            record(instructions[index].address, verdict, outcome);
            return outcome.violations.empty();
        });
        return outcome;
    }

    // Calls visit(index, verdict) for as long as that returns true.
    template <class Visit>
    void for_each_call_by_cfi(const FunctionCode& code, const Visit& visit) const {
        const bool has_cfi = code.function.has_cfi && !image_.is_runtimes(code.function.start);
        const std::vector<FrameLink> links =
            has_cfi ? links_in(code.text) : std::vector<FrameLink>();
        bool is_overwritten = false;
        std::optional<CfiRow> row;
        for (size_t index = 0; index < code.needs_frame.size(); ++index) {
            const Instruction& instruction = code.body.instructions()[index];
            if (instruction.frame_pointer != Instruction::FramePointer::kept)
                is_overwritten =
                    instruction.frame_pointer == Instruction::FramePointer::overwritten;
            if (!instruction.falls_through()) is_overwritten = false;
            if (!code.needs_frame[index]) continue;
            if (has_cfi && (!row || instruction.address >= row->end()))
                row = image_.index().cfi().row_at(instruction.address);
            if (!visit(index,
                       by_cfi(row, std::span(links).first(is_overwritten ? 0 : links.size()))))
                return;
        }
    }

    CallVerdict by_cfi(const std::optional<CfiRow>& row, std::span<const FrameLink> links) const {
        if (!row || row->cfa().base == CfaRule::no_register) return {Doubt::no_cfi};
        if (row->return_address().kind == RegisterRule::Kind::undefined) return {Doubt::start_up};
        return {Doubt::none, rules_.lack(*row, links)};
    }

    void record(uint64_t call, const CallVerdict& verdict, FunctionOutcome& outcome) const {
        if (verdict.doubt != Doubt::none) return outcome.add_doubt(verdict.doubt, call);
        outcome.calls = true;
        if (verdict.lack.empty()) return;
        Violation& violation = outcome.violations.emplace_back();
        violation.address = call;
        violation.detail = verdict.lack;
        if (job_.options.wants_paths) violation.path = {call};
    }

    std::string describe_call(uint64_t address) const {
        const Instruction call = decode(text_of({address, address + sizeof(uint32_t)})).front();
        if (call.via != Instruction::Via::direct) return "call through a register";
        return "call " + label_of(call.target, image_, functions_);
    }

    CheckJob& job_;
    const LinkRegisterRules& rules_;
    Image image_;
    CheckedFunctions functions_;
    Callees callees_;
    std::vector<HiddenJump> hidden_jumps_;
};

} // namespace

void check_link_register_frames(CheckJob& job, const LinkRegisterRules& rules) {
    LinkRegisterCheck(job, rules).run();
}

} // namespace perfplug::check
