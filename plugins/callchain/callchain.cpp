// SPDX-License-Identifier: MIT
// Splits each chain into its contexts, has the architecture judge each, and makes the edits.
#include <linux/perf_event.h>

#include <charconv>

#include "common/base/prefetch.h"
#include "common/machine/arch.h"
#include "common/plugin/define-plugin.h"
#include "common/plugin/recording.h"
#include "common/repair/code-address.h"
#include "common/repair/frame-examiner.h"
#include "plugins/callchain/plans.h"
#include "plugins/callchain/suspects.h"

namespace perfplug {
namespace {

// The header's section is a length and then text, such as "6.12.9-amd64".
std::optional<KernelVersion> recorded_kernel_version(const Host& host) {
    const std::string_view section = text_of(host.feature(FEATURE_OSRELEASE));
    if (section.size() <= sizeof(uint32_t)) return std::nullopt;
    const char* end = section.data() + section.size();
    KernelVersion version;
    const char* dot = std::from_chars(&section[sizeof(uint32_t)], end, version.first).ptr;
    if (dot == end || *dot != '.' ||
        std::from_chars(dot + 1, end, version.second).ec != std::errc())
        return std::nullopt;
    return version;
}

class Callchain {
public:
    explicit Callchain(Host host) : host_(host) {}

    perfplug_status begin(const perfplug_recording& recording) {
        examiner_.begin(recording);
        has_dumps_ = std::ranges::any_of(events_of(recording), copies_stack);
        recorded_arch_ = arch_for(recording.machine);
        if (recording.machine && !recorded_arch_)
            host_.say(PERFPLUG_NOTE,
                      "there is no repair rule for this recording's architecture; its stacks stay "
                      "as they are");
        const bool has_work = !recording.is_repaired && (recorded_arch_ || !recording.machine);
        return has_work ? PERFPLUG_OK : PERFPLUG_SKIP;
    }

    // Keeps the link register only where it matters, or every value of it would be another chain.
    void unwind(const perfplug_sample& sample, perfplug_chain& chain) {
        if (chain.method != PERFPLUG_BY_FRAME_POINTER || sample.user_stack_size) return;
        const FrameId* end = chain.frames + chain.count;
        const FrameId* leaf = std::find_if<const FrameId*>(chain.frames, end, [&](FrameId id) {
            return examiner_.of(id, chain.space).context == PERFPLUG_USER;
        });
        if (leaf == end) return;
        const FrameFacts& facts = *examiner_.of(*leaf, chain.space).facts;
        if (!facts.site.code || facts.rule.state == FrameState::framed ||
            facts.rule.state == FrameState::unknown)
            return;
        const Arch& arch = facts.site.code->arch();
        if (!arch.abi.registers.has_link_register) return;
        if (const auto link = sampled_register(
                sample, arch.abi.registers.sampled(arch.abi.registers.return_address)))
            chain.link = host_.frame_at(chain.space, code_address(arch, host_, chain.space, *link),
                                        PERFPLUG_USER, PERFPLUG_RETURN_ADDRESS);
    }

    // The rules ask of a leaf only which function it is in, and in what state. Of an address that
    // is no code they ask next to nothing.
    uint64_t classify(const perfplug_frame& frame, uint32_t space) {
        // The unwind plugin tells all those apart.
        if (has_dumps_ && frame.context == PERFPLUG_USER) return frame.place;
        const FrameFacts& facts = *examiner_.of(frame.id, space).facts;
        if (is_marker(frame) || facts.backing == FrameFacts::Backing::unmapped) {
            const Noise noise(facts.is_zero, frame.module != nullptr, frame.address % 4 == 0);
            return noise_classes_.try_emplace(noise, past_places + noise_classes_.size())
                .first->second;
        }
        const bool is_leaf_in_binary = frame.role == PERFPLUG_INTERRUPTED && facts.holder &&
                                       facts.backing == FrameFacts::Backing::binary;
        if (!is_leaf_in_binary) return frame.place;
        const LeafState state(facts.holder.function, frame.module, facts.rule.state,
                              facts.rule.return_address_is_saved, facts.role, facts.is_root,
                              facts.may_start_task,
                              facts.site.address == facts.holder.function->start);
        const auto [place, shared] =
            first_leaves_.try_emplace(state, frame.place, &facts).first->second;
        examiner_.share(frame.id, *shared);
        return place;
    }

    // Most chains ask only what earlier ones did, and are best mended while they are in the cache.
    perfplug_status foresee(const perfplug_chain& chain) {
        // The kernel's names may still be being read.
        if (!make_plan(chain, false)) return PERFPLUG_OK;
        if (plan_.run_rules(false)) return PERFPLUG_SKIP;
        searches_.add(std::exchange(plan_, {}));
        return PERFPLUG_OK;
    }

    void stack(perfplug_chain& chain) {
        // No hook comes before this one, so the chain is as it was foreseen.
        if (std::optional<ChainPlan> searched = searches_.take(chain.id)) {
            plan_ = std::move(*searched);
        } else if (plan_.chain != chain.id) {
            make_plan(chain, true);
            plan_.run_rules(true);
        }
        const std::span<const SubchainPlan> plans = plan_.subchains;
        if (plans.empty()) return;
        for (const SubchainPlan& plan : plans)
            if (plan.is_judged) judge(plan, chain);
        if (!std::ranges::all_of(plans, &SubchainPlan::keeps_all)) edit(plans, chain);
        // perf keeps a copy of the stack to itself, so a dlfilter sees the kernel's part alone.
        if (!host_.can(PERFPLUG_REGISTERS) && copies_stack(chain.event) &&
            plans.back().context != PERFPLUG_USER)
            host_.judge(PERFPLUG_UNCHECKED, PERFPLUG_NO_CHAIN, PERFPLUG_NO_FRAME);
    }

private:
    using Kind = Subchain::Edit::Kind;
    using LeafState = std::tuple<const Function*, const perfplug_module*, FrameState, bool,
                                 FunctionRole, bool, bool, bool>;
    using Noise = std::tuple<bool, bool, bool>; // whether it is zero, mapped, aligned
    static constexpr uint64_t past_places = uint64_t{1} << 32;

    // False if that takes names, and none may be asked for.
    bool make_plan(const perfplug_chain& chain, bool may_name) {
        plan_.chain = UINT32_MAX;
        plan_.facts.resize(std::max<size_t>(plan_.facts.size(), chain.count));
        plan_.subchains.clear();
        const bool is_joined = chain.joined_at > 0 && chain.joined_at < chain.count;
        for (uint32_t first = 0; first < chain.count && chain.method != PERFPLUG_NOT_WALKED;) {
            const FrameExaminer::Known leaf = examiner_.of(chain.frames[first], chain.space);
            prefetch_lines(leaf.facts, sizeof *leaf.facts);
            SubchainPlan& plan = plan_.subchains.emplace_back(first, leaf.context);
            if (chain.method != PERFPLUG_BY_FRAME_POINTER && leaf.context == PERFPLUG_USER &&
                !(is_joined && first >= chain.joined_at)) {
                plan.count = (is_joined ? chain.joined_at : chain.count) - first;
                if (chain.method != PERFPLUG_BY_CFI) check_root(chain, plan);
            } else if (leaf.is_marker) { // the host's, for a user part that never came
                plan.count = 1;
                break;
            } else {
                read_subchain(chain, plan);
                if (leaf.facts->may_start_task && !may_name) return false;
                if (chain.method != PERFPLUG_BY_TRACE) choose_rule(chain, plan);
            }
            first += plan.count;
        }
        plan_.chain = chain.id;
        return true;
    }

    // The processor's own record of calls is exact, but holds only the latest ones.
    void check_root(const perfplug_chain& chain, SubchainPlan& plan) {
        plan.is_judged = !examiner_.of(chain.frames[chain.count - 1], chain.space).facts->is_root;
        plan.subchain.verdict = {PERFPLUG_UNCHECKED, PERFPLUG_DEPTH_LIMIT,
                                 chain.count - 1 - plan.first};
    }

    void read_subchain(const perfplug_chain& chain, SubchainPlan& plan) {
        const uint32_t first = plan.first;
        Subchain& subchain = plan.subchain;
        const FrameFacts** read = &plan_.facts[first];
        read[0] = examiner_.of(chain.frames[first], chain.space).facts;
        bool has_zeros = false;
        uint32_t end = first + 1;
        for (const uint32_t count = chain.count; end < count; ++end) {
            const FrameExaminer::Known known = examiner_.of(chain.frames[end], chain.space);
            if (known.starts_subchain) break;
            read[end - first] = known.facts;
            has_zeros |= known.is_zero;
        }
        plan.count = end - first;
        subchain.frames = {read, plan.count};
        subchain.has_zeros = has_zeros;
        if (plan.context == PERFPLUG_USER && chain.link != PERFPLUG_NO_FRAME)
            subchain.link = examiner_.of(chain.link, chain.space).facts;
        subchain.is_last = end == chain.count;
        subchain.is_at_depth_limit = subchain.is_last && chain.at_depth_limit;
        if (first > 0 && first == chain.joined_at)
            subchain.walked_callee = examiner_.of(chain.frames[first - 1], chain.space).facts;
        subchain.may_skid = first == 0 && chain.may_skid;
        subchain.is_probe_hit = first == 0 && chain.event->type == PERF_TYPE_TRACEPOINT;
        if (subchain.is_probe_hit) subchain.kernel_version = recorded_kernel_version(host_);
    }

    // A process may be of another word size than its kernel, and a recorder that was killed left no
    // word of its architecture. The binaries tell.
    const Arch* arch_of(const perfplug_chain& chain, const Subchain& subchain) {
        for (const FrameFacts* facts : subchain.frames)
            if (const BinaryIndex* code = facts->site.code) return &code->arch();
        for (uint32_t i = 0; !recorded_arch_ && i < chain.count; ++i)
            if (const BinaryIndex* code =
                    examiner_.of(chain.frames[i], chain.space).facts->site.code)
                return &code->arch();
        return recorded_arch_;
    }

    // A new task still has its parent's frame pointer. Only the kernel's part tells the two apart.
    bool is_in_new_task(const perfplug_chain& chain, uint32_t kernel_frames) const {
        return std::any_of(chain.frames, chain.frames + kernel_frames, [&](FrameId frame) {
            const char* name = host_.symbol(frame, PERFPLUG_NAMES).name;
            return name && std::string_view(name).starts_with("ret_from_fork");
        });
    }

    void choose_rule(const perfplug_chain& chain, SubchainPlan& plan) {
        Subchain& subchain = plan.subchain;
        const bool is_user = plan.context == PERFPLUG_USER;
        const Arch* arch = !is_user && recorded_arch_ ? recorded_arch_ : arch_of(chain, subchain);
        plan.is_judged = true;
        plan.checks_depth = !(is_user && arch && arch->repair.repair_user_chain);
        if (subchain[0].may_start_task && is_in_new_task(chain, plan.first))
            plan.rule = [](Subchain& new_task) { new_task.end_after(0); };
        else if (is_user && plan.checks_depth)
            plan.rule = [](Subchain& unknown) { unknown.cannot_check(0); };
        else if (is_user || (arch && plan.context == PERFPLUG_KERNEL))
            plan.rule = is_user ? arch->repair.repair_user_chain : arch->repair.repair_kernel_chain;
        subchain.paths = is_user ? &spaces_.user_paths(chain) : &spaces_.kernel_paths();
    }

    void judge(const SubchainPlan& plan, const perfplug_chain& chain) {
        const Subchain::Verdict& verdict = plan.subchain.verdict;
        if (verdict.verdict == PERFPLUG_WHOLE && !plan.subchain.is_last)
            return; // the last one says so
        FrameId culprit = PERFPLUG_NO_FRAME;
        if (verdict.culprit != Subchain::lost_caller && verdict.verdict != PERFPLUG_WHOLE)
            culprit = chain.frames[plan.first + verdict.culprit];
        else if (verdict.culprit == Subchain::lost_caller && chain.wants_culprit)
            culprit = suspects_.in(chain, plan.subchain[0].site);
        host_.judge(verdict.verdict, verdict.reason, culprit);
    }

    void edit(std::span<const SubchainPlan> plans, perfplug_chain& chain) {
        mended_.clear();
        for (const SubchainPlan& plan : plans) {
            const FrameId* frames = chain.frames + plan.first;
            const auto keep = [&](uint32_t from, uint32_t to) {
                mended_.insert(mended_.end(), frames + from, frames + to);
            };
            if (plan.keeps_all())
                keep(0, plan.count);
            else
                plan.subchain.write(keep, [&](const Subchain::Edit& edit) {
                    mended_.push_back(added_frame(edit, chain, frames[0], plan.context));
                });
        }
        chain.count = std::min<size_t>(mended_.size(), chain.capacity);
        std::copy_n(mended_.begin(), chain.count, chain.frames);
    }

    FrameId added_frame(const Subchain::Edit& edit, const perfplug_chain& chain, FrameId callee,
                        unsigned context) {
        if (edit.kind == Kind::add_inferred) {
            const FrameId frame = spaces_.frame_for(*edit.inferred, edit.reason, chain, context);
            if (frame != PERFPLUG_NO_FRAME) return frame;
            host_.judge(PERFPLUG_MARKED, edit.reason, callee);
        }
        const FrameId like = edit.kind == Kind::add_link ? chain.link : callee;
        const perfplug_origin origin = edit.kind == Kind::add_link        ? PERFPLUG_INFERRED
                                       : edit.kind == Kind::add_truncated ? PERFPLUG_TRUNCATED
                                                                          : PERFPLUG_MISSING;
        const uint64_t source =
            edit.kind == Kind::add_link ? like : context; // all that a marker takes
        const auto [known, is_new] = derived_.try_emplace(source << 32 | origin << 8 | edit.reason);
        if (is_new) known->second = host_.derive(like, origin, edit.reason);
        return known->second;
    }

    Host host_;
    FrameExaminer examiner_{host_};
    Spaces spaces_{host_};
    Suspects suspects_{host_, spaces_};
    const Arch* recorded_arch_ = nullptr;
    bool has_dumps_ = false;
    std::vector<FrameId> mended_;
    HashMap<uint64_t, FrameId> derived_;
    HashMap<Noise, uint64_t> noise_classes_;
    HashMap<LeafState, std::pair<uint32_t, const FrameFacts*>> first_leaves_; // with their places
    ChainPlan plan_;                                                          // the latest
    SearchQueue searches_{host_}; // last, since its jobs use the rest
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Callchain>({
    .name = "callchain",
    .summary = "repair call chains, and mark what can't be repaired",
});
