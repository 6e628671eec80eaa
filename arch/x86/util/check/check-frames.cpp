// SPDX-License-Identifier: MIT
#include <deque>

#include "arch/x86/util/check/path-walker.h"
#include "arch/x86/util/hooks.h"
#include "common/check/parallel.h"

namespace perfplug::x86 {
namespace validator {
namespace {

using namespace check;

// The visits come in the order of their functions, whichever threads made them.
std::vector<FunctionVisit> walk_all(const FileFacts& facts, std::span<FormDecoder> decoders) {
    const std::vector<CheckedFunction>& functions = facts.functions.all();
    std::deque<PathWalker> walkers;
    for (FormDecoder& decoder : decoders) walkers.emplace_back(facts, decoder);
    std::vector<std::vector<FunctionVisit>> batches(functions.size() / batch_size + 1);
    in_batches(functions.size(), batch_size, decoders.size(), [&](size_t index, unsigned thread) {
        const CheckedFunction& function = functions[index];
        if (!function.is_cold_part && function.exemption == Doubt::none)
            walkers[thread].walk(function, batches[index / batch_size]);
    });
    std::vector<FunctionVisit> visits;
    visits.reserve(functions.size());
    for (std::vector<FunctionVisit>& batch : batches)
        std::ranges::move(batch, std::back_inserter(visits));
    return visits;
}

// A guess is dropped with all that followed from it, if its code turns out to be no function's.
bool is_wrong_guess(const CheckedFunction& root, const FunctionOutcome& outcome) {
    return root.is_guess &&
           (outcome.doubt == Doubt::unknown_entry || outcome.doubt == Doubt::undecodable);
}

std::vector<FunctionOutcome> merge(const CheckedFunctions& functions,
                                   std::vector<FunctionVisit> visits) {
    std::vector<FunctionOutcome> outcomes(functions.all().size());
    for (FunctionVisit& visit : visits) {
        if (visit.function != visit.root) continue;
        if (is_wrong_guess(*visit.root, visit.outcome)) visit.outcome.violations.clear();
        outcomes[functions.index_of(*visit.root)] = std::move(visit.outcome);
    }

    std::vector<bool> is_entered(outcomes.size());
    for (FunctionVisit& visit : visits) {
        const FunctionOutcome& of_root = outcomes[functions.index_of(*visit.root)];
        if (visit.function == visit.root || is_wrong_guess(*visit.root, of_root)) continue;
        const size_t index = functions.index_of(*visit.function);
        FunctionOutcome& outcome = outcomes[index];
        is_entered[index] = true;
        outcome.calls |= visit.outcome.calls;
        if (outcome.violations.empty()) outcome.violations = std::move(visit.outcome.violations);
        // Code that the function's own walk didn't reach is there for other functions to jump to.
        if (outcome.doubt == Doubt::unreached && !visit.function->is_cold_part)
            outcome.doubt = Doubt::none;
        outcome.add_doubt(visit.outcome.doubt, visit.outcome.doubt_address);
    }

    for (const CheckedFunction& function : functions.all()) {
        const size_t index = functions.index_of(function);
        if (function.exemption != Doubt::none)
            outcomes[index].add_doubt(function.exemption, function.start);
        else if (function.is_cold_part && !is_entered[index])
            outcomes[index].add_doubt(Doubt::unreached, function.start);
    }
    return outcomes;
}

std::vector<uint64_t> find_stray_code(const Image& image, const CheckedFunctions& functions,
                                      FormDecoder& decoder) {
    std::vector<uint64_t> places;
    for (const Text& gap : functions.gaps()) {
        // These are walked from the functions that they patch.
        if (image.region_at(gap.address)->section->name.starts_with(".altinstr_")) continue;
        for (uint64_t address = gap.address; address - gap.address < gap.bytes.size();) {
            const DecodedInstruction instruction = decoder.decode(image.bytes_at(address), address);
            if (!instruction.is_padding()) {
                places.push_back(address);
                break;
            }
            address += instruction.padding_length();
        }
    }
    return places;
}

std::string describe(uint64_t address, const FileFacts& facts, FormDecoder& decoder) {
    const Bytes bytes = facts.image.bytes_at(address);
    const DecodedInstruction instruction = decoder.decode(bytes, address);
    const Op op = instruction.op;
    const bool has_target = op == Op::call || op == Op::jump || is_branch(op);
    const uint64_t target = has_target ? instruction.callee() : 0;
    return disassemble_with_name(bytes,
                                 target ? label_of(target, facts.image, facts.functions) : "");
}

void run(CheckJob& job) {
    Image image(job);
    const std::vector<FrameEntry> frame_entries = image.frame_entries();
    CheckedFunctions functions(image, frame_entries);
    Callees callees(image);
    const LandingPads pads(image, frame_entries);
    const KernelTables kernel(image, functions);
    std::vector<FormDecoder> decoders(
        std::min<size_t>(job.options.threads, functions.all().size() / batch_size + 1));
    const Survey survey(image, functions, callees, pads, decoders);
    const FileFacts facts{image, functions, callees, pads, kernel, survey, job.options.wants_paths};

    const FileOutcome results{
        .outcomes = merge(functions, walk_all(facts, decoders)),
        .stray_code = find_stray_code(image, functions, decoders.front()),
        .kernel_flag = "CONFIG_UNWINDER_FRAME_POINTER=y",
        .disassemble = [&](uint64_t at) { return describe(at, facts, decoders.front()); },
    };
    conclude(job, image, functions, results);
}

} // namespace
} // namespace validator

void check_frames(CheckJob& job) {
    validator::run(job);
}

} // namespace perfplug::x86
