// SPDX-License-Identifier: MIT
#include "common/check/link-register-check.h"

#include <utility>

#include "common/analysis/dataflow.h"
#include "common/base/sorted.h"
#include "common/check/callees.h"
#include "common/check/kernel-table.h"
#include "common/check/outcome.h"

namespace perfplug::check {
namespace {

struct FunctionCode {
    const Image& image;
    const CheckedFunction& function;
    Text text;
    Body body;
    std::vector<bool> needs_frame;        // for each instruction
    std::vector<HiddenJump> hidden_jumps; // that start in it, sorted
};

class CallTracer {
public:
    CallTracer(const FunctionCode& code, const LinkRegisterRules& rules)
        : code_(code),
          rules_(rules),
          instructions_(code.body.instructions()),
          flow_(code.body),
          marks_(instructions_.size()) {}

    void trace_all() {
        for (size_t index = 0; index < marks_.size(); ++index)
            for_each_hidden_target(index, [&](size_t target) { flow_.add_label(target); });
        trace(0, {TracedFrame(code_.image.arch().abi)});
        // Blocks that nothing is known to reach may be the cases of a switch.
        for (size_t index = 0; at_switch_ && index < marks_.size(); ++index)
            if (!flow_.is_reached(index) && !instructions_[index].is_padding)
                trace(index, at_switch_->guessed());
    }

    // On the call at that index. CFI overrules what was only guessed.
    CallVerdict verdict(size_t index) const {
        const CallVerdict traced = marks_[index].verdict;
        const bool surely_lacks = marks_[index].surely_lacks;
        const CheckedFunction& function = code_.function;
        if (traced.has_frame()) return traced;
        const std::optional<CfiRow> row =
            function.has_cfi && !code_.image.is_runtimes(function.start)
                ? code_.image.index().cfi().row_at(instructions_[index].address)
                : std::nullopt;
        if (!row || row->cfa().base == CfaRule::no_register) {
            if (!flow_.is_reached(0)) return {Doubt::no_cfi};
            // A fault on a guessed path is a doubt, unless no call of the function has a frame.
            const bool is_guess =
                !traced.lack.empty() && !surely_lacks && (makes_frame_ || function.is_guess());
            return is_guess ? CallVerdict{Doubt::unknown_jump} : traced;
        }
        if (row->return_address().kind == RegisterRule::Kind::undefined) return {Doubt::start_up};
        const std::string_view lack =
            rules_.lack(*row, is_linked_ || makes_frame_ || !flow_.is_reached(0));
        const bool stands = lack.empty() ? surely_lacks : traced.doubt == Doubt::unknown_stack;
        return stands ? traced : CallVerdict{Doubt::none, lack};
    }

private:
    struct CallerState {
        TracedFrame frame;
        bool is_guess = false, has_called = false;

        CallerState guessed() const { return {frame, true, has_called}; }
    };
    using Path = Dataflow<CallerState>::Path;
    struct Marks {
        CallVerdict verdict;
        bool surely_lacks = false, is_entered_with_frame = false, is_entered_without = false;
    };

    // A call of a label that needs no frame is such a jump too.
    template <class Visit>
    void for_each_hidden_target(size_t index, const Visit& visit) const {
        const auto visit_if_inside = [&](uint64_t address) {
            if (const Instruction* target = code_.body.at(address))
                visit(target - instructions_.data());
        };
        const Instruction& from = instructions_[index];
        if (from.flow == Flow::call && from.via == Via::direct && !code_.needs_frame[index])
            visit_if_inside(from.target);
        for (const HiddenJump& jump :
             all_with_key(code_.hidden_jumps, from.address, &HiddenJump::from))
            visit_if_inside(jump.to);
    }

    void trace(size_t first, const CallerState& state) {
        flow_.follow(
            {first, state}, [this](const Path& path) { return join(path); },
            [this](Path& path, const Instruction& next) { return run(path, next); });
    }

    // A label is passed at most twice: with a frame and without.
    bool join(const Path& path) {
        if ((path.state.is_guess || path.may_be_dead) && flow_.is_reached(path.index)) return false;
        Marks& marks = marks_[path.index];
        const bool has_frame = rules_.verdict(path.state.frame).has_frame();
        return !std::exchange(has_frame ? marks.is_entered_with_frame : marks.is_entered_without,
                              true);
    }

    bool run(Path& path, const Instruction& instruction) {
        const uint32_t word = word_in(code_.text, instruction.address);
        TracedFrame& frame = path.state.frame;
        if (instruction.flow == Flow::branch) path.may_be_dead = false;
        for_each_hidden_target(path.index, [&](size_t target) {
            path.may_be_dead = false;
            flow_.add(target, path.state);
        });
        if (rules_.is_trap(word)) {
            // It may be a warning.
            if (path.index + 1 < instructions_.size())
                flow_.defer(path.index + 1, path.state.guessed(), Unsure::after_exception);
            return false;
        }
        if (instruction.flow == Flow::goes_on) {
            // A second prologue: the path has run on from a call that never returns.
            if (path.state.has_called && rules_.starts_frame && rules_.starts_frame(word))
                path.state = {TracedFrame(code_.image.arch().abi), path.state.is_guess};
            effects_.clear();
            rules_.effects_of(word, effects_);
            frame.apply(effects_, instruction.address);
        } else if (code_.needs_frame[path.index]) {
            call(path);
        } else if (instruction.flow == Flow::call && rules_.run_helper) {
            rules_.run_helper(instruction, code_.image, frame);
        } else if (instruction.flow == Flow::jump) {
            // It may come back from a linker's veneer, to calls that only CFI can then judge.
            const bool has_frame = rules_.verdict(frame).has_frame();
            is_linked_ |= has_frame;
            if (instruction.via != Via::direct && (!at_switch_ || has_frame))
                at_switch_ = path.state;
        }
        return true;
    }

    void call(Path& path) {
        CallerState& state = path.state;
        const CallVerdict verdict = rules_.verdict(state.frame);
        CallVerdict& known = marks_[path.index].verdict;
        if (known.doubt == Doubt::unreached || !verdict.lack.empty()) known = verdict;
        marks_[path.index].surely_lacks |= !verdict.lack.empty() && !state.is_guess;
        makes_frame_ |= verdict.lack.empty();
        state.frame.call(rules_.kept_by_calls);
        path.may_be_dead = state.has_called = true;
        // Where the function's end is not known, the next function may follow.
        state.is_guess |= code_.function.is_guess();
    }

    const FunctionCode& code_;
    const LinkRegisterRules& rules_;
    const std::vector<Instruction>& instructions_;
    Dataflow<CallerState> flow_;
    std::vector<Marks> marks_;
    std::vector<StackEffect> effects_;
    std::optional<CallerState> at_switch_; // at an indirect jump, preferably with a whole frame
    bool makes_frame_ = false, is_linked_ = false; // as seen at a call, and at a jump
};

class LinkRegisterCheck {
public:
    LinkRegisterCheck(CheckJob& job, const LinkRegisterRules& rules)
        : job_(job),
          rules_(rules),
          image_(job.arch, job.elf, job.debug),
          functions_(image_),
          callees_(image_) {}

    void run() {
        if (image_.is_kernel()) find_hidden_jumps();
        if (image_.is_stripped()) guess_functions();
        FileOutcome results;
        results.kernel_flag = rules_.kernel_flag;
        results.disassemble = [this](uint64_t address) { return describe_call(address); };
        results.outcomes = job_.options.in_parts(functions_.all(), [&](auto part) {
            std::vector<FunctionOutcome> some;
            for (const CheckedFunction& function : part) some.push_back(check(function));
            return some;
        });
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
                    if (call.via == Via::direct && needs_frame(call) &&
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
        instructions.reserve(text.bytes.size() / sizeof(uint32_t));
        job_.arch.decoder.decode(text, instructions);
        return instructions;
    }

    bool needs_frame(const Instruction& instruction) const {
        if (instruction.flow != Flow::call) return false;
        if (rules_.needs_no_frame(instruction, image_)) return false;
        if (instruction.via != Via::direct) return true;
        // A literal pool can hold the bits of a call, but hardly of one that leads to code.
        const uint64_t target = instruction.target;
        return (image_.is_code(target) || !image_.import_at(target).empty()) &&
               callees_.at(target) != Callee::needs_no_frame;
    }

    FunctionOutcome check(const CheckedFunction& function) const {
        FunctionOutcome outcome;
        outcome.add_doubt(function.exemption, function.start);
        if (function.exemption != Doubt::none) return outcome;

        const Text text = text_of(function);
        FunctionCode code{image_, function, text, Body(decode(text)), {}, {}};
        const std::vector<Instruction>& instructions = code.body.instructions();
        for (const Instruction& instruction : instructions)
            code.needs_frame.push_back(needs_frame(instruction));
        if (std::ranges::count(code.needs_frame, true) == 0) return outcome;

        code.hidden_jumps.assign(
            std::ranges::lower_bound(hidden_jumps_, HiddenJump{function.start}),
            std::ranges::lower_bound(hidden_jumps_, HiddenJump{function.end}));
        CallTracer tracer(code, rules_);
        // A runtime has frames of its own design, and a part starts in another function's frame.
        const FrameRow* first = function.has_cfi ? image_.index().row_at(function.start) : nullptr;
        if (!function.is_cold_part && !image_.is_runtimes(function.start) &&
            (!first || image_.index().is_as_on_entry(*first)))
            tracer.trace_all();
        for (size_t index = 0; index < instructions.size() && outcome.violations.empty(); ++index) {
            if (!code.needs_frame[index]) continue;
            const CallVerdict verdict = tracer.verdict(index);
            const uint64_t call = instructions[index].address;
            outcome.add_doubt(verdict.doubt, call);
            outcome.calls |= verdict.doubt == Doubt::none;
            if (verdict.lack.empty()) continue;
            outcome.violations.push_back({.address = call, .detail = std::string(verdict.lack)});
            if (job_.options.wants_paths) outcome.violations[0].path = {call};
        }
        return outcome;
    }

    std::string describe_call(uint64_t address) const {
        const Instruction call = decode(text_of({address, address + sizeof(uint32_t)})).front();
        if (call.via != Via::direct) return "call through a register";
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
