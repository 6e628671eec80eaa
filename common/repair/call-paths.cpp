// SPDX-License-Identifier: MIT
#include "common/repair/call-paths.h"

#include <map>
#include <set>
#include <utility>

namespace perfplug {
namespace {

constexpr size_t most_nodes = 600;

// How far-fetched a step is. A gap is explained with the plainest steps that explain it at all:
// nearly every function can reach malloc() on its way to abort(), and none was sampled there.
enum class Reach : uint8_t {
    named,        // in the code
    near_pointer, // one that the function with the frame calls itself
    any_pointer,
    unusual, // into a function that never returns
};

// The calls and jumps that lead on from one call site. A function is there twice if it can be
// entered both before and after the one frame that the kernel's walk went through.
class CallGraph {
public:
    CallGraph(const ProcessCode& process, const PointerTargets* pointer_targets, FunctionRef leaf,
              Reach reach)
        : process_(process), pointer_targets_(pointer_targets), leaf_(leaf), reach_(reach) {}

    SkippedCallers bridge(const BinaryIndex& code, const Exit& call) {
        nodes_.resize(first_function);
        nodes_[gate].is_past_frame = true;
        link(origin, code, {0, call.target, call.via}, false);
        for (size_t node = first_function; node < nodes_.size(); ++node) expand(node);
        for (const auto& [binary, what] : given_up_) binary->give_up(what, call.return_address);
        std::vector<size_t> ends{anywhere};
        for (size_t node = gate; node < nodes_.size(); ++node)
            if (is_leaf(node)) ends.push_back(node);
        const std::vector<std::vector<size_t>> sources = find_sources();
        mark_live(ends, sources);
        if (!nodes_[origin].is_live) return {};
        mark_live({doubt}, sources);
        return follow();
    }

private:
    // `anywhere` stands for code that can't be followed, and may lead to the leaf. So does
    // `doubt`, which spoils a proof but is too far-fetched to explain a gap by itself.
    static constexpr size_t origin = 0, anywhere = 1, doubt = 2, gate = 3, first_function = 4;

    struct Edge {
        size_t to;
        uint64_t return_address; // 0 for a jump
    };
    struct Node {
        FunctionRef holder;
        bool is_past_frame = false, is_live = false;
        std::vector<Edge> edges;
    };

    bool is_leaf(size_t node) const {
        return nodes_[node].holder == leaf_ && nodes_[node].is_past_frame;
    }

    size_t give_up(const BinaryIndex& code, GivenUp what) {
        given_up_.emplace(&code, what);
        return anywhere;
    }

    size_t node_for(FunctionRef holder, bool is_past_frame) {
        if (nodes_.size() > most_nodes)
            return give_up(*nodes_[first_function].holder.code, GivenUp::forward_search);
        const auto [entry, is_new] =
            index_.try_emplace({holder.function, is_past_frame}, nodes_.size());
        if (is_new) nodes_.push_back({holder, is_past_frame, false, {}});
        return entry->second;
    }

    void link(size_t from, const BinaryIndex& code, const Exit& exit, bool is_past_frame) {
        const auto add = [&](size_t to) {
            nodes_[from].edges.push_back({to, exit.return_address});
        };
        const auto enter = [&](FunctionRef holder) {
            if (is_past_frame && holder != leaf_ && holder.code->is_unsearchable())
                return add(give_up(*holder.code, GivenUp::large_binary));
            if (holder.code->is_unread(*holder.function))
                return add(give_up(*holder.code, GivenUp::unread_code));
            if (reach_ == Reach::unusual || !is_past_frame || holder == leaf_ ||
                holder.code->returns(*holder.function))
                add(node_for(holder, is_past_frame));
        };
        if (exit.via == Instruction::Via::gate && is_past_frame) return add(gate);
        const ProcessCode::Targets targets = process_.targets(code, exit);
        std::ranges::for_each(targets.functions, enter);
        if (targets.is_unread) add(give_up(code, GivenUp::unread_code));
        if (!targets.by_pointer && !targets.is_elsewhere) return;
        if (!pointer_targets_) return add(anywhere);

        if (targets.is_elsewhere && (!is_past_frame || pointer_targets_->frameless().is_exported))
            return add(give_up(code, GivenUp::absent_binary));
        const bool follows_any = !is_past_frame || reach_ >= Reach::any_pointer;
        if (!follows_any && (reach_ == Reach::named || nodes_[from].is_past_frame)) return;
        const PointerTargets::Set& set =
            is_past_frame ? pointer_targets_->frameless()
                          : pointer_targets_->framed(code, reach_ == Reach::unusual);
        if (set.is_too_large && follows_any) return add(anywhere);
        if (set.is_too_large || set.may_lack_some) add(doubt);
        // The C library keeps pointers to its own functions to itself.
        const auto can_hand_over = [&](const BinaryIndex* taken_in) {
            return taken_in == &code || reach_ == Reach::unusual || !taken_in->is_c_library();
        };
        for (const PointerTargets::Taken& taken : set.taken)
            if (std::ranges::any_of(taken.in, can_hand_over)) enter(taken.function);
    }

    void expand(size_t node) {
        const FunctionRef holder = nodes_[node].holder;
        const bool is_past_frame = nodes_[node].is_past_frame;
        if (is_past_frame && holder.code->is_unsearchable())
            return nodes_[node].edges.push_back({give_up(*holder.code, GivenUp::large_binary), 0});
        for (const Exit& exit : holder.code->exits(*holder.function)) {
            if (!exit.return_address)
                link(node, *holder.code, exit, is_past_frame);
            else if (is_past_frame ? may_be_frameless(exit.state) : may_be_framed(exit.state))
                link(node, *holder.code, exit, true);
        }
    }

    std::vector<std::vector<size_t>> find_sources() const {
        std::vector<std::vector<size_t>> sources(nodes_.size());
        for (size_t node = 0; node < nodes_.size(); ++node)
            for (const Edge& edge : nodes_[node].edges) sources[edge.to].push_back(node);
        return sources;
    }

    void mark_live(std::vector<size_t> pending, const std::vector<std::vector<size_t>>& sources) {
        while (!pending.empty()) {
            const size_t node = pending.back();
            pending.pop_back();
            if (std::exchange(nodes_[node].is_live, true)) continue;
            pending.insert(pending.end(), sources[node].begin(), sources[node].end());
        }
    }

    // What can happen once some functions were entered, up to the next call.
    struct Step {
        bool can_end = false, can_be_lost = false;
        std::map<size_t, std::set<uint64_t>> calls; // by the node that makes them
        std::set<size_t> callees;
    };

    Step step_from(std::set<size_t> entered) const {
        Step step;
        for (std::vector<size_t> pending(entered.begin(), entered.end()); !pending.empty();) {
            const size_t node = pending.back();
            pending.pop_back();
            step.can_end = step.can_end || is_leaf(node);
            step.can_be_lost = step.can_be_lost || node == anywhere || node == doubt;
            for (const Edge& edge : nodes_[node].edges) {
                if (!nodes_[edge.to].is_live) continue;
                if (edge.return_address) {
                    step.calls[node].insert(edge.return_address);
                    step.callees.insert(edge.to);
                } else if (entered.insert(edge.to).second) {
                    pending.push_back(edge.to);
                }
            }
        }
        return step;
    }

    // The one function that makes all of a step's calls, itself or in its .cold part.
    std::optional<InferredFrame> only_caller(const Step& step) const {
        for (const auto& [node, return_addresses] : step.calls) {
            const FunctionRef holder = nodes_[node].holder;
            const auto is_its_own = [&, caller = node](const auto& other) {
                const FunctionRef part = nodes_[other.first].holder;
                return other.first == caller ||
                       (part.code->is_cold_part(*part.function) &&
                        std::ranges::count(nodes_[caller].edges, other.first, &Edge::to));
            };
            if (!std::ranges::all_of(step.calls, is_its_own)) continue;
            const bool is_unique = step.calls.size() == 1 && return_addresses.size() == 1;
            return InferredFrame{
                {holder.code, is_unique ? *return_addresses.begin() : holder.function->start},
                is_unique};
        }
        return std::nullopt;
    }

    // Each step gets nearer to the leaf or offers a choice, so this ends.
    SkippedCallers follow() const {
        SkippedCallers skipped{
            .is_bridged = true, .is_traced = index_.contains({leaf_.function, true}), .frames = {}};
        for (Step step = step_from({origin}); !step.can_be_lost; step = step_from(step.callees)) {
            skipped.is_whole = step.calls.empty();
            const std::optional<InferredFrame> caller =
                step.can_end ? std::nullopt : only_caller(step);
            if (!caller) break;
            skipped.frames.push_back(*caller);
        }
        return skipped;
    }

    const ProcessCode& process_;
    const PointerTargets* pointer_targets_; // null for the gate, to which any pointer may lead
    FunctionRef leaf_;
    Reach reach_;
    std::set<std::pair<const BinaryIndex*, GivenUp>> given_up_;
    std::vector<Node> nodes_;
    HashMap<std::pair<const Function*, bool>, size_t> index_;
};

} // namespace

SkippedCallers CallPaths::search(Site return_address, FunctionRef leaf) const {
    const BinaryIndex& code = *return_address.code;
    const std::optional<Exit> call = code.call_before(return_address.address);
    if (!call) return {};
    // Such a call enters the middle of a function, whose address nothing takes.
    if (call->via == Instruction::Via::pointer &&
        code.resumes_its_caller(*code.functions().at(return_address.address - 1)))
        return {.is_bridged = true, .frames = {}};

    const PointerTargets* pointer_targets =
        leaf ? &pointer_targets_.get(leaf.function, [&] { return PointerTargets(process_, leaf); })
             : nullptr;
    const auto bridge = [&](Reach reach) {
        return CallGraph(process_, pointer_targets, leaf, reach).bridge(code, *call);
    };
    // Named calls must compete with the nearest pointers; where it takes a pointer, any is as
    // likely.
    SkippedCallers skipped = bridge(Reach::named);
    if (!leaf) return skipped;
    if (!skipped.is_bridged || (skipped.is_traced && (skipped.is_whole || !skipped.frames.empty())))
        skipped = bridge(skipped.is_bridged ? Reach::near_pointer : Reach::any_pointer);
    return skipped.is_bridged ? skipped : bridge(Reach::unusual);
}

const SkippedCallers& CallPaths::skipped_between(Site return_address, FunctionRef leaf) const {
    return skipped_.get(question(return_address, leaf),
                        [&] { return search(return_address, leaf); });
}

Certainty CallPaths::follow_jumps(Site return_address, FunctionRef callee) const {
    const BinaryIndex& code = *return_address.code;
    const std::optional<Exit> call = code.call_before(return_address.address);
    if (!call)
        return code.functions().at(return_address.address - 1) ? Certainty::no : Certainty::maybe;

    Certainty answer = Certainty::no;
    HashSet<const Function*> entered;
    for (std::vector<std::pair<const BinaryIndex*, Exit>> pending{{&code, *call}};
         !pending.empty();) {
        const ProcessCode::Targets targets =
            process_.targets(*pending.back().first, pending.back().second);
        pending.pop_back();
        if (targets.by_pointer || targets.is_elsewhere || targets.is_unread ||
            entered.size() > most_nodes)
            answer = Certainty::maybe;
        for (const FunctionRef target : targets.functions) {
            if (target == callee) return Certainty::yes;
            if (entered.size() > most_nodes || !entered.insert(target.function).second) continue;
            for (const Exit& exit : target.code->exits(*target.function))
                if (!exit.return_address) pending.emplace_back(target.code, exit);
        }
    }
    if (entered.size() > most_nodes) code.give_up(GivenUp::forward_search, return_address.address);
    return answer;
}

Certainty CallPaths::enters(Site return_address, FunctionRef callee) const {
    return entered_.get(question(return_address, callee),
                        [&] { return follow_jumps(return_address, callee); });
}

} // namespace perfplug
