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
    bool is_user = false, is_in_language = false, is_wrapper = false, is_glue = false;
    bool is_nameless = false; // native code of a known binary
    bool is_scheduler = false, enters_interrupt = false, leaves_interrupt = false;
    std::string_view binary;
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
        add_idle_roles(somebody, "?", "?");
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
            facts.is_wrapper = wakeups.matches(name);
            facts.enters_interrupt = interrupt_entries.matches(name);
            facts.leaves_interrupt = interrupt_exits.matches(name);
            facts.cause = first_match(causes, name);
            facts.kind = kind_of(name);
            return facts;
        }
        const FunctionIdentity identity = identify(frame, function);
        facts.is_user = true;
        facts.binary = frame.module ? frame.module->name : "";
        facts.is_in_language = identity.is_in_language;
        facts.is_nameless =
            !function.name && frame.module && frame.module->kind == PERFPLUG_MODULE_USER;
        const std::string name = facts.is_nameless ? "" : identity.name;
        const std::string with_home = name + '@' + identity.home;
        facts.is_wrapper = wrappers.matches(name, with_home);
        facts.is_glue = !name.empty() && glue.matches(name, with_home);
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
    NamePattern glue{any_of_all(&WaitRules::glue)}, wakeups{system_name(wait_names::wakeups)};
    Facts nobody, somebody; // for the idle rules: no function, and one of no known name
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

// Of a stack's functions, innermost first.
struct WaitReader::Search {
    std::vector<StackPlace> places;
    std::vector<const Facts*> facts;
    const Patterns& patterns;
    bool has_language = false;

    size_t none() const { return places.size(); }
    const Facts& operator[](size_t at) const { return at < none() ? *facts[at] : patterns.nobody; }
    size_t find(size_t from, const auto& holds) const {
        while (from < none() && !holds(*facts[from])) ++from;
        return from;
    }
    bool is_foreign(const Facts& each) const {
        return each.is_nameless || (has_language && !each.is_in_language);
    }

    // The innermost function that shows a wait for work, given the program's own.
    size_t find_idle(size_t own) const {
        const size_t caller =
            find(own + 1, [&](const Facts& each) { return !is_foreign(each) && !each.is_glue; });
        const bool has_only_wrappers = own == none() && has_language;
        const RuleSet rules = has_only_wrappers
                                  ? patterns.somebody.as_function & patterns.somebody.as_caller
                                  : (*this)[own].as_function & (*this)[caller].as_caller;
        const size_t at =
            find(0, [&](const Facts& each) { return (each.as_callee & rules).any(); });
        return at <= own ? at : none();
    }

    // A nameless function before the first named one is what blocked, unless it lies between
    // wrappers.
    size_t find_blocked(size_t own) const {
        size_t blocked = own;
        for (size_t at = 0; at < own && !has_language; ++at)
            if (facts[at]->is_nameless && !facts[at]->is_wrapper)
                blocked = std::min(blocked, at);
            else if (blocked < at && !facts[at]->is_nameless &&
                     facts[at]->binary == facts[blocked]->binary)
                blocked = own;
        return blocked;
    }

    // The wrappers tell what the kernel's frames don't.
    perfplug_state refine(perfplug_state kind, size_t own) const {
        for (size_t at = 0; at <= own && at < none(); ++at) {
            if (!kind && (facts[at]->is_wrapper || at == 0)) kind = facts[at]->kind;
            if (facts[at]->use_of_lock &&
                (!kind || kind == PERFPLUG_ON_LOCK || kind == PERFPLUG_ON_POLL))
                return facts[at]->use_of_lock;
        }
        return kind ? kind : PERFPLUG_ASLEEP;
    }
};

Wait WaitReader::read_wait(const perfplug_tally& tally) {
    const std::span frames = frames_of(*tally.stack);
    const auto is_user = [&](FrameId frame) { return host_.frame(frame).context == PERFPLUG_USER; };
    const size_t kernel_count = std::ranges::find_if(frames, is_user) - frames.begin();
    // A kernel thread has only the kernel's.
    const size_t start = kernel_count < frames.size()
                             ? kernel_count
                             : frames.size() - without_scheduler(frames).size();
    Search search{program_functions(frames, start), {}, *patterns_};
    for (const auto [index, function] : search.places) {
        search.facts.push_back(&facts_of(frames[index], *function));
        search.has_language |= search.facts.back()->is_in_language;
    }
    const size_t own = search.find(
        0, [&](const Facts& each) { return !each.is_wrapper && !search.is_foreign(each); });

    Wait wait;
    wait.kind =
        search.refine(tally.state > PERFPLUG_ASLEEP ? perfplug_state(tally.state)
                                                    : kind_in_kernel(frames.first(kernel_count)),
                      own);
    const size_t idle = search.find_idle(own);
    wait.is_idle = idle < search.none() && wait.kind != PERFPLUG_ON_DISK &&
                   wait.kind != PERFPLUG_ON_PAGE_FAULT;
    // Some threads run nothing but wrappers.
    for (const size_t at : {search.find_blocked(own), idle,
                            search.find(0, std::mem_fn(&Facts::is_in_language)), size_t{0}})
        if (at < search.none() && !wait.blocked.function) wait.blocked = search.places[at];
    return wait;
}

std::vector<FunctionIdentity> WaitReader::functions_from(std::span<const FrameId> frames,
                                                         StackPlace place, size_t callers) {
    std::vector<FunctionIdentity> functions;
    for (const auto [index, function] : program_functions(frames, place.index)) {
        if (functions.size() > callers) break;
        const Facts& facts = facts_of(frames[index], *function);
        const bool is_wanted =
            functions.empty() ? function == place.function || (!place.function && !facts.is_wrapper)
                              : !facts.is_wrapper && !facts.is_nameless &&
                                    (facts.is_in_language || !functions[0].is_in_language);
        if (is_wanted) functions.push_back(identify(host_.frame(frames[index]), *function));
    }
    return functions;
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
