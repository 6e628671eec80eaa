// SPDX-License-Identifier: MIT
#include "common/profile/stack-health.h"

#include <map>

#include "common/base/hash-map.h"
#include "common/base/sorted.h"
#include "common/base/text.h"
#include "common/profile/labels.h"

namespace perfplug {
namespace {

constexpr std::string_view counted_by_time = "time"; // as the name of a weight

// Verdict, reason, method, and the culprit as a frame or as a module's name.
template <class Code>
using Fault = std::tuple<perfplug_verdict, int, int, Code>;

struct Blame {
    uint32_t module_kind = PERFPLUG_MODULE_USER;
    uint64_t samples = 0;
    std::map<std::string, uint64_t> functions;
    std::pair<uint64_t, FrameId> gravest{0, PERFPLUG_NO_FRAME}; // samples, and a culprit
};

std::map<Fault<std::string>, Blame> by_module(const Host& host,
                                              const HashMap<Fault<FrameId>, uint64_t>& faults) {
    std::map<Fault<std::string>, Blame> blames;
    for (const auto& [fault, samples] : faults) {
        const auto [verdict, reason, method, culprit] = fault;
        const perfplug_module* module =
            culprit == PERFPLUG_NO_FRAME ? nullptr : host.frame(culprit).module;
        Blame& blame = blames[{verdict, reason, method, module ? module->name : ""}];
        blame.samples += samples;
        if (!module) continue;
        blame.module_kind = module->kind;
        blame.gravest = std::max(blame.gravest, {samples, culprit});
        // An inferred culprit stands for its whole binary.
        if (host.frame(culprit).origin == PERFPLUG_INFERRED) continue;
        const char* name = host.symbol(culprit, PERFPLUG_NAMES).name;
        blame.functions[name ? name : unnamed_culprit] += samples;
    }
    return blames;
}

Cause cause_of(const Fault<std::string>& fault, const Blame& blame) {
    const auto& [verdict, reason, method, module] = fault;
    Cause cause{verdict,           reason,        method, module,
                blame.module_kind, blame.samples, {},     blame.gravest.second};
    for (const auto& [function, samples] : blame.functions)
        cause.culprits.push_back({function, samples});
    sort_rows(cause.culprits, std::greater(), &Culprit::samples);
    return cause;
}

} // namespace

const VerdictWords& verdict_words(int verdict) {
    for (const VerdictWords& words : all_verdicts)
        if (words.verdict == verdict) return words;
    return verdict_words(PERFPLUG_UNCHECKED);
}

ReasonWords reason_words(int reason) {
    switch (reason) {
    case PERFPLUG_STALE_ENTRY: return {"stale_entry", "a saved return address was stale"};
    case PERFPLUG_FRAMELESS: return {"frameless", "a frameless function hid its caller"};
    case PERFPLUG_NO_FRAME_POINTER:
        return {"no_frame_pointer", "the frame pointer was overwritten"};
    case PERFPLUG_SIGNAL: return {"signal", "a signal hid the interrupted function"};
    case PERFPLUG_DEPTH_LIMIT: return {"depth_limit", "the stack was deeper than the limit"};
    case PERFPLUG_SHORT_DUMP: return {"short_dump", "the copy of the stack was too short"};
    case PERFPLUG_UNREADABLE: return {"unreadable", "the stack could not be followed"};
    case PERFPLUG_NO_BINARY: return {"no_binary", "the recorded binary was not found"};
    case PERFPLUG_NO_CFI: return {"no_cfi", "the code has no unwind tables"};
    case PERFPLUG_JIT_CODE: return {"jit_code", "JIT code may not keep frame pointers"};
    case PERFPLUG_NO_CHAIN: return {"no_chain", "recorded without call chains"};
    case PERFPLUG_STACK_SWITCH: return {"stack_switch", "the callers are on another stack"};
    case PERFPLUG_RETURN_PROBE: return {"return_probe", "a uretprobe replaced a return address"};
    case PERFPLUG_NOT_JOINED: return {"not_joined", "the deferred user part never came"};
    case PERFPLUG_ABSENT_PAGE: return {"absent_page", "the copy stopped at an untouched page"};
    case PERFPLUG_UNSAMPLED: return {"unsampled", "no sample covers this time"};
    case PERFPLUG_RUNTIME_FRAMES:
        return {"runtime_frames", "the language's own frames could not be read"};
    case PERFPLUG_LATE_COPY: return {"late_copy", "C frames are lacking among the language's own"};
    default: return {"none", "no plugin gave a reason"};
    }
}

std::string_view verdict_key(int verdict, int reason) {
    return reason == PERFPLUG_UNSAMPLED ? reason_words(reason).key : verdict_words(verdict).key;
}

bool is_wall_time(const perfplug_profile& profile, std::span<const perfplug_tally* const> tallies) {
    return !tallies.empty() && std::ranges::all_of(tallies, &perfplug_tally::state) &&
           weight_unit(profile, *tallies[0]->event) == "nanoseconds";
}

CountedByTime::CountedByTime(const perfplug_profile& profile) : profile_(profile) {
    if (!is_wall_time(profile, tallies_of(profile))) return;
    tallies_.reserve(profile.tally_count);
    for (const perfplug_tally* tally : tallies_of(profile)) {
        pointers_.push_back(&tallies_.emplace_back(*tally));
        tallies_.back().samples = tally->weight;
    }
    profile_.tallies = pointers_.data();
    profile_.weight_name = counted_by_time.data();
}

std::string StackHealth::describe(uint64_t count) const {
    return counts_time ? seconds_text(count) : counted(count, "sample");
}

StackHealth assess_stacks(const Host& host, const perfplug_profile& profile,
                          const std::function<FrameId(const perfplug_stack&)>& find_culprit) {
    StackHealth health;
    health.counts_time = profile.weight_name == counted_by_time.data();
    HashMap<Fault<FrameId>, uint64_t> faults;
    for (const perfplug_tally* tally : tallies_of(profile)) {
        const perfplug_stack& stack = *tally->stack;
        if (is_unsampled(stack)) continue;
        const perfplug_verdict verdict = verdict_words(stack.verdict).verdict;
        health.samples += tally->samples;
        health.by_verdict[verdict] += tally->samples;
        // A kernel part alone is one cause with no chain at all.
        const uint8_t method =
            stack.reason == PERFPLUG_NO_CHAIN ? uint8_t{PERFPLUG_NOT_WALKED} : stack.method;
        if (verdict == PERFPLUG_WHOLE) continue;
        const FrameId culprit = stack.culprit == PERFPLUG_NO_FRAME && find_culprit
                                    ? find_culprit(stack)
                                    : stack.culprit;
        faults[{verdict, stack.reason, method, culprit}] += tally->samples;
    }
    for (const auto& [fault, blame] : by_module(host, faults))
        health.causes.push_back(cause_of(fault, blame));
    sort_rows(health.causes, std::greater(), [&](const Cause& cause) {
        return std::tuple(!health.is_trifle(cause.samples), cause.verdict != PERFPLUG_MENDED,
                          cause.samples);
    });
    return health;
}

} // namespace perfplug
