// SPDX-License-Identifier: MIT
#include "arch/x86/util/check/walker.h"
#include "arch/x86/util/hooks.h"
#include "common/check/parallel.h"

namespace perfplug::x86 {
namespace validator {
namespace {

using namespace check;

// An object has no GOT, so there a symbol's own address stands for its slot.
constexpr RelocationKind relocations[] = {
    {R_X86_64_PC32, 4, true},
    {R_X86_64_PLT32, 4, true},
    {R_X86_64_32S, 4},
    {R_X86_64_64, 8},
    {R_X86_64_32, 4},
    {R_X86_64_PC64, 8, true},
    {R_X86_64_GOTPCREL, 4, true},
    {R_X86_64_GOTPCRELX, 4, true},
    {R_X86_64_REX_GOTPCRELX, 4, true},
};

// In the order of their roots, whichever threads made them.
std::vector<Visit> walk_all(const Program& program, std::span<Decoder> decoders) {
    const std::vector<Function>& functions = program.functions.all();
    std::deque<Walker> walkers;
    for (Decoder& decoder : decoders) walkers.emplace_back(program, decoder);
    std::vector<std::vector<Visit>> batches(functions.size() / batch_size + 1);
    in_batches(functions.size(), batch_size, decoders.size(), [&](size_t index, unsigned thread) {
        const Function& function = functions[index];
        if (!function.is_part && function.exemption == Doubt::none)
            walkers[thread].walk(function, batches[index / batch_size]);
    });
    std::vector<Visit> visits;
    visits.reserve(functions.size());
    for (std::vector<Visit>& batch : batches) std::ranges::move(batch, std::back_inserter(visits));
    return visits;
}

// A guess is dropped with all that followed from it, if its code turns out to be no function's.
bool is_wrong_guess(const Function& root, const Outcome& outcome) {
    return root.is_guess &&
           (outcome.doubt == Doubt::unknown_entry || outcome.doubt == Doubt::undecodable);
}

std::vector<Outcome> merge(const Functions& functions, std::vector<Visit> visits) {
    std::vector<Outcome> outcomes(functions.all().size());
    for (Visit& visit : visits) {
        if (visit.function != visit.root) continue;
        if (is_wrong_guess(*visit.root, visit.outcome)) visit.outcome.violations.clear();
        outcomes[functions.index_of(*visit.root)] = std::move(visit.outcome);
    }

    std::vector<bool> is_entered(outcomes.size());
    for (Visit& visit : visits) {
        const Outcome& of_root = outcomes[functions.index_of(*visit.root)];
        if (visit.function == visit.root || is_wrong_guess(*visit.root, of_root)) continue;
        const size_t index = functions.index_of(*visit.function);
        Outcome& outcome = outcomes[index];
        is_entered[index] = true;
        outcome.calls |= visit.outcome.calls;
        if (outcome.violations.empty()) outcome.violations = std::move(visit.outcome.violations);
        // What its own walk didn't reach is evidently for others to jump to.
        if (outcome.doubt == Doubt::unreached && !visit.function->is_part)
            outcome.doubt = Doubt::none;
        outcome.add_doubt(visit.outcome.doubt, visit.outcome.doubt_address);
    }

    for (const Function& function : functions.all()) {
        const size_t index = functions.index_of(function);
        if (function.exemption != Doubt::none)
            outcomes[index].add_doubt(function.exemption, function.start);
        else if (function.is_part && !is_entered[index])
            outcomes[index].add_doubt(Doubt::unreached, function.start);
    }
    return outcomes;
}

std::vector<uint64_t> find_stray_code(const Image& image, const Functions& functions,
                                      Decoder& decoder) {
    std::vector<uint64_t> places;
    for (const Extent& gap : functions.gaps()) {
        // These are walked from the functions that they patch.
        if (image.region_at(gap.start)->section->name.starts_with(".altinstr_")) continue;
        for (uint64_t address = gap.start; address < gap.end;) {
            const Instruction instruction = decoder.decode(image.bytes_at(address), address);
            if (!instruction.is_padding()) {
                places.push_back(address);
                break;
            }
            address += instruction.padding_length();
        }
    }
    return places;
}

std::string describe(uint64_t address, const Program& program, Decoder& decoder) {
    const Bytes bytes = program.image.bytes_at(address);
    const Instruction instruction = decoder.decode(bytes, address);
    const Op op = instruction.op;
    const bool has_target = op == Op::call || op == Op::jump || is_branch(op);
    const uint64_t target = has_target ? instruction.callee() : 0;
    return disassemble(bytes, target ? label_of(target, program.image, program.functions) : "");
}

void run(CheckJob& job) {
    Image image(job, relocations);
    const std::vector<FrameEntry> frame_entries = image.frame_entries();
    Functions functions(image, frame_entries);
    Callees callees(image);
    const LandingPads pads(image, frame_entries);
    const KernelTables kernel(image, functions);
    std::vector<Decoder> decoders(
        std::min<size_t>(job.options.threads, functions.all().size() / batch_size + 1));
    const Survey survey(image, functions, callees, pads, decoders);
    const Program program{image, functions, callees, pads, kernel, survey, job.options.wants_paths};

    const Results results{
        .outcomes = merge(functions, walk_all(program, decoders)),
        .stray_code = find_stray_code(image, functions, decoders.front()),
        .kernel_flag = "CONFIG_UNWINDER_FRAME_POINTER=y",
        .disassemble = [&](uint64_t at) { return describe(at, program, decoders.front()); },
    };
    conclude(job, image, functions, results);
}

} // namespace
} // namespace validator

void check_frames(CheckJob& job) {
    validator::run(job);
}

} // namespace perfplug::x86
