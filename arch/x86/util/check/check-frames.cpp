// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/path-walker.h"
#include "arch/x86/util/hooks.h"

namespace perfplug::x86 {
namespace validator {
namespace {

using namespace check;

// The visits come in the order of their functions, whichever threads made them.
std::vector<FunctionVisit> walk_all(const FileFacts& facts, const CheckOptions& options) {
    return options.in_parts(facts.functions.all(), [&](std::span<const CheckedFunction> part) {
        PathWalker walker(facts);
        std::vector<FunctionVisit> visits;
        for (const CheckedFunction& function : part)
            if (!function.is_cold_part && function.exemption == Doubt::none)
                walker.walk(function, visits);
        return visits;
    });
}

// A guess is dropped with all that followed from it, if its code turns out to be no function's.
bool is_wrong_guess(const CheckedFunction& root, const FunctionOutcome& outcome) {
    return root.is_guess() &&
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

std::vector<uint64_t> find_stray_code(const Image& image, const CheckedFunctions& functions) {
    std::vector<uint64_t> places;
    for (const Text& gap : functions.gaps()) {
        // These are walked from the functions that they patch.
        if (image.region_at(gap.address)->section->name.starts_with(".altinstr_")) continue;
        for (uint64_t address = gap.address; address - gap.address < gap.bytes.size();) {
            const DecodedInstruction instruction = decode_one(image.bytes_at(address), address);
            if (!instruction.is_padding()) {
                places.push_back(address);
                break;
            }
            address += instruction.padding_length();
        }
    }
    return places;
}

std::string describe(uint64_t address, const FileFacts& facts) {
    const Bytes bytes = facts.image.bytes_at(address);
    const DecodedInstruction instruction = decode_one(bytes, address);
    const Op op = instruction.op;
    const bool has_target = op == Op::call || op == Op::jump || is_branch(op);
    const uint64_t target = has_target ? instruction.callee() : 0;
    return disassemble_with_name(bytes,
                                 target ? label_of(target, facts.image, facts.functions) : "");
}

void run(CheckJob& job) {
    Image image(job.arch, job.elf, job.debug);
    CheckedFunctions functions(image);
    Callees callees(image);
    const LandingPads pads(image);
    const KernelTables kernel(image, functions);
    const Survey survey(image, functions, callees, pads, job.options);
    const FileFacts facts{image, functions, callees, pads, kernel, survey, job.options.wants_paths};

    const FileOutcome results{
        .outcomes = merge(functions, walk_all(facts, job.options)),
        .stray_code = find_stray_code(image, functions),
        .kernel_flag = "CONFIG_UNWINDER_FRAME_POINTER=y",
        .disassemble = [&](uint64_t at) { return describe(at, facts); },
    };
    conclude(job, image, functions, results);
}

} // namespace
} // namespace validator

void check_frames(CheckJob& job) {
    validator::run(job);
}

} // namespace perfplug::x86
