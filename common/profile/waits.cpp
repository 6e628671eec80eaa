// SPDX-License-Identifier: MIT
#include "common/profile/waits.h"

#include <absl/container/node_hash_map.h>
#include <re2/re2.h>

#include <bitset>
#include <deque>

#include "common/perf-data/wall-time.h"
#include "common/profile/labels.h"
#include "common/profile/wait-names.h"
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

using RuleSet = std::bitset<64>; // of the idle rules

RE2::Options any_bytes() {
    RE2::Options options(RE2::Latin1);
    options.set_dot_nl(true);
    return options;
}

std::string system_name(std::string_view names) {
    return fmt::format("{}(?:{}){}", wait_names::prefix, names, wait_names::suffix);
}

std::vector<const WaitRules*> all_wait_rules() {
    std::vector<const WaitRules*> rules{&wait_names::native};
    for (const Runtime* runtime : all_runtimes()) rules.push_back(&runtime->waits);
    return rules;
}

std::string any_of_all(std::string_view WaitRules::*member) {
    std::string text;
    for (const WaitRules* rules : all_wait_rules())
        if (!(rules->*member).empty()) text.append(text.empty() ? "" : "|") += rules->*member;
    return text;
}

} // namespace

struct NamePattern : RE2 {
    explicit NamePattern(std::string_view text) : RE2(std::string(text), any_bytes()) {}

    bool matches(const std::string& name) const { return FullMatch(name, *this); }
    bool matches(const std::string& name, const std::string& with_home) const {
        return matches(name) || matches(with_home);
    }
};

const char* state_name(uint64_t state) {
    constexpr const char* names[] = {"",       "running", "waiting for a CPU",
                                     "asleep", "disk",    "page fault",
                                     "lock",   "read",    "write",
                                     "poll",   "sleep",   "child"};
    static_assert(std::size(names) == state_count);
    return names[state < state_count ? state : uint64_t{PERFPLUG_ASLEEP}];
}

// Of a function.
struct WaitReader::Facts {
    bool is_user = false, is_in_language = false, is_wrapper = false;
    bool is_nameless = false; // native code of a known binary
    bool is_scheduler = false, enters_interrupt = false, leaves_interrupt = false;
    size_t cause = std::size(wait_names::causes);
    perfplug_state kind = PERFPLUG_NO_STATE, use_of_lock = PERFPLUG_NO_STATE;
    RuleSet as_callee, as_function, as_caller;
};

struct WaitReader::Patterns {
    Patterns() {
        for (const auto& cause : wait_names::causes) causes.emplace_back(system_name(cause.names));
        for (const auto& kind : wait_names::kinds) kinds.emplace_back(system_name(kind.names));
        for (const WaitRules* rules : all_wait_rules())
            for (const IdleRule& rule : rules->idle) {
                callees.emplace_back(rule.callee);
                functions.emplace_back(rule.function);
                callers.emplace_back(rule.caller);
            }
        add_idle_roles(nobody, "", "");
    }

    static size_t first_match(const std::deque<NamePattern>& patterns, const std::string& name) {
        return std::ranges::find_if(patterns, [&](auto& each) { return each.matches(name); }) -
               patterns.begin();
    }

    void add_idle_roles(Facts& facts, const std::string& name, const std::string& with_home) const {
        for (size_t rule = 0; rule < callees.size(); ++rule) {
            facts.as_callee.set(rule, callees[rule].matches(name, with_home));
            facts.as_function.set(rule, functions[rule].matches(name, with_home));
            facts.as_caller.set(rule, callers[rule].matches(name, with_home));
        }
    }

    perfplug_state kind_of(const std::string& name) const {
        const size_t index = first_match(kinds, name);
        return index < kinds.size() ? wait_names::kinds[index].state : PERFPLUG_NO_STATE;
    }

    Facts examine(const perfplug_frame& frame, const perfplug_symbol& function) const {
        Facts facts;
        if (frame.context != PERFPLUG_USER) {
            const std::string name = function.name ? function.name : "";
            facts.is_nameless = name.empty();
            facts.is_scheduler = scheduler.matches(name) ||
                                 (frame.module && frame.module->kind == PERFPLUG_MODULE_BPF);
            facts.enters_interrupt = interrupt_entries.matches(name);
            facts.leaves_interrupt = interrupt_exits.matches(name);
            facts.cause = first_match(causes, name);
            facts.kind = kind_of(name);
            return facts;
        }
        const FunctionIdentity identity = identify(frame, function);
        facts.is_user = true;
        facts.is_in_language = identity.is_in_language;
        facts.is_nameless =
            !function.name && frame.module && frame.module->kind == PERFPLUG_MODULE_USER;
        const std::string name = facts.is_nameless ? "" : identity.name;
        const std::string with_home = name + '@' + identity.home;
        facts.is_wrapper = wrappers.matches(name, with_home);
        if (!facts.is_in_language) facts.kind = kind_of(name);
        if (timers.matches(name, with_home)) facts.use_of_lock = PERFPLUG_ON_TIMER;
        if (joins.matches(name, with_home)) facts.use_of_lock = PERFPLUG_ON_CHILD;
        add_idle_roles(facts, name, with_home);
        return facts;
    }

    std::deque<NamePattern> causes, kinds, callees, functions, callers;
    NamePattern scheduler{system_name(wait_names::scheduler)};
    NamePattern interrupt_entries{system_name(wait_names::interrupt_entries)};
    NamePattern interrupt_exits{system_name(wait_names::interrupt_exits)};
    NamePattern wrappers{any_of_all(&WaitRules::wrappers)};
    NamePattern timers{any_of_all(&WaitRules::timers)}, joins{any_of_all(&WaitRules::joins)};
    Facts nobody;
    absl::node_hash_map<const perfplug_symbol*, Facts> known;
};

WaitReader::WaitReader(Host host) : host_(host), patterns_(std::make_unique<Patterns>()) {}
WaitReader::~WaitReader() = default;

const WaitReader::Facts& WaitReader::facts_of(FrameId frame, const perfplug_symbol& function) {
    const auto [entry, is_new] = patterns_->known.try_emplace(&function);
    if (is_new) entry->second = patterns_->examine(host_.frame(frame), function);
    return entry->second;
}

const WaitReader::Facts& WaitReader::facts_of(FrameId frame) {
    return facts_of(frame, host_.symbol(frame, PERFPLUG_NAMES));
}

std::span<const FrameId> WaitReader::without_scheduler(std::span<const FrameId> frames) {
    while (frames.size() > 1 && host_.frame(frames[0]).context == PERFPLUG_KERNEL &&
           facts_of(frames[0]).is_scheduler)
        frames = frames.subspan(1);
    return frames;
}

perfplug_state WaitReader::kind_in_kernel(std::span<const FrameId> frames) {
    size_t cause = std::size(wait_names::causes);
    perfplug_state kind = PERFPLUG_NO_STATE;
    for (const FrameId frame : frames) {
        const Facts& facts = facts_of(frame);
        cause = std::min(cause, facts.cause);
        if (!kind) kind = facts.kind;
    }
    return cause < std::size(wait_names::causes) ? wait_names::causes[cause].state : kind;
}

std::vector<StackPlace> WaitReader::program_functions(std::span<const FrameId> frames,
                                                      size_t start) {
    std::vector<StackPlace> places;
    for (uint32_t index = start; index < frames.size(); ++index)
        for (auto* function = &host_.symbol(frames[index], PERFPLUG_INLINES); function;
             function = function->inlined_into) {
            const bool is_outermost =
                !function->inlined_into && !has_live_name(host_.frame(frames[index]));
            places.push_back(
                {index, is_outermost ? &host_.symbol(frames[index], PERFPLUG_NAMES) : function});
        }
    return places;
}

Wait WaitReader::read_wait(const perfplug_tally& tally) {
    const std::span frames = frames_of(*tally.stack);
    const size_t kernel_count =
        std::ranges::find_if(
            frames, [&](FrameId frame) { return host_.frame(frame).context == PERFPLUG_USER; }) -
        frames.begin();
    Wait wait{tally.state > PERFPLUG_ASLEEP ? perfplug_state(tally.state)
                                            : kind_in_kernel(frames.first(kernel_count))};

    // A kernel thread has only the kernel's.
    const std::vector<StackPlace> places = program_functions(
        frames, kernel_count < frames.size() ? kernel_count
                                             : frames.size() - without_scheduler(frames).size());
    const auto facts_at = [&](size_t at) -> const Facts& {
        return at < places.size() ? facts_of(frames[places[at].index], *places[at].function)
                                  : patterns_->nobody;
    };
    const auto module_at = [&](size_t at) { return host_.frame(frames[places[at].index]).module; };
    const size_t none = places.size();
    bool has_language = false;
    for (size_t at = 0; at < none; ++at) has_language |= facts_at(at).is_in_language;
    const auto is_programs = [&](const Facts& facts) {
        return !facts.is_wrapper && (facts.is_in_language || !has_language);
    };

    // Up to the first named function of the program. A nameless one before it is what blocked,
    // unless it lies between two wrappers.
    RuleSet callees;
    perfplug_state use_of_lock = PERFPLUG_NO_STATE;
    size_t named = 0, nameless = none, last_in_language = none;
    for (; named < none; ++named) {
        const Facts& facts = facts_at(named);
        callees |= facts.as_callee;
        if (!wait.kind && (facts.is_wrapper || named == 0)) wait.kind = facts.kind;
        if (facts.use_of_lock) use_of_lock = facts.use_of_lock;
        if (facts.is_in_language && last_in_language == none) last_in_language = named;
        if (is_programs(facts) && !facts.is_nameless) break;
        if (is_programs(facts))
            nameless = std::min(nameless, named);
        else if (nameless < none && !facts.is_nameless && module_at(nameless) == module_at(named))
            nameless = none;
    }
    if (use_of_lock && (!wait.kind || wait.kind == PERFPLUG_ON_LOCK)) wait.kind = use_of_lock;
    if (!wait.kind) wait.kind = PERFPLUG_ASLEEP;

    size_t caller = named + 1;
    const auto is_glue = [&](const Facts& facts) {
        return facts.is_nameless || (has_language && !facts.is_in_language);
    };
    while (caller < none && is_glue(facts_at(caller))) ++caller;
    const RuleSet& callers = facts_at(caller).as_caller;
    const bool may_be_idle = wait.kind != PERFPLUG_ON_DISK && wait.kind != PERFPLUG_ON_PAGE_FAULT;
    wait.is_idle = may_be_idle && (callees & facts_at(named).as_function & callers).any();

    const size_t blocked = nameless < none           ? nameless
                           : named < none            ? named
                           : last_in_language < none ? last_in_language
                                                     : 0;
    if (blocked < none) wait.blocked = places[blocked];
    return wait;
}

Waker WaitReader::read_waker(const perfplug_tally& waker) {
    std::span frames = frames_of(*waker.stack);
    const auto is_kernels = [&](size_t at) {
        return at < frames.size() && !facts_of(frames[at]).is_user;
    };
    bool has_names = !is_kernels(0);
    for (size_t at = 0; is_kernels(at) && !facts_of(frames[at]).leaves_interrupt; ++at) {
        has_names |= !facts_of(frames[at]).is_nameless;
        if (!facts_of(frames[at]).enters_interrupt) continue;
        while (is_kernels(at) && facts_of(frames[at]).enters_interrupt) ++at;
        return {Waker::interrupt, without_scheduler(frames.first(at))};
    }
    if (waker.thread->tid == 0) return {Waker::interrupt, {}}; // the idle task wakes nobody
    if (!has_names) return {Waker::thread_or_interrupt, {}};
    const bool is_recorded =
        frames.empty() || host_.frame(frames.back()).reason != PERFPLUG_UNSAMPLED;
    if (!is_recorded) frames = frames.first(frames.size() - 1);
    return {is_recorded ? Waker::thread : Waker::unrecorded_thread, without_scheduler(frames)};
}

} // namespace perfplug
