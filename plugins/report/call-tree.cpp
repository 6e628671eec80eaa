// SPDX-License-Identifier: MIT
#include "plugins/report/call-tree.h"

namespace perfplug {
namespace {

class TreeBuilder {
public:
    TreeBuilder(Subjects& subjects, const Found& function, Direction direction,
                const Settings& settings)
        : subjects_(subjects),
          function_(function),
          direction_(direction),
          settings_(settings),
          nodes_(1) {
        for (Subjects::Id id = 0; id < subjects.size(); ++id) {
            is_function_.push_back(function.has(subjects[id]));
            if (is_function_.back()) homes_.insert(subjects[id].binary);
        }
    }

    // Recursion counts once: callers start at the function's outermost call, callees at its
    // innermost, and a function that calls itself is one node.
    void add(const perfplug_tally& tally) {
        path_.clear();
        size_t in_leaf = 0; // how many of the path's functions the sample is the self cost of
        for (const FrameId frame : subjects_.frames_of(tally)) {
            for (const Subjects::Id id : subjects_.at(frame))
                if (path_.empty() || path_.back() != id) path_.push_back(id);
            if (in_leaf == 0)
                in_leaf = settings_.grouping.splits_inlined || subjects_.is_in_language(frame)
                              ? 1
                              : path_.size();
        }
        const auto is_function = [&](Subjects::Id id) { return bool(is_function_[id]); };
        const bool is_in_function =
            std::any_of(path_.begin(), path_.begin() + in_leaf, is_function);
        const bool goes_up = direction_ == Direction::callers;
        if (!goes_up) std::ranges::reverse(path_);

        size_t start = path_.size();
        while (start > 0 && !is_function(path_[start - 1])) --start;
        if (start == 0) return;
        nodes_[0].subject = std::min(nodes_[0].subject, path_[start - 1]);
        for (size_t at = start, node = 0;; node = child_of(node, path_[at++])) {
            nodes_[node].cost.charge(tally, goes_up ? is_in_function : path_.size() - at < in_leaf);
            if (at == path_.size()) break;
        }
    }

    std::vector<Branch> branches() {
        constexpr double usual_limit = 0.01;
        const double least =
            settings_.limit.value_or(usual_limit) * double(nodes_[0].cost.total.weight);
        std::vector<Branch> done;
        std::vector<Pending> pending{{0, {.share = share_of(0)}}};
        pending[0].branch.share.subject.function = function_.describe();
        if (homes_.size() > 1)
            pending[0].branch.share.subject.binary = fmt::format("({} files)", homes_.size());
        while (!pending.empty()) {
            auto [node, branch] = std::move(pending.back());
            pending.pop_back();
            if (!branch.folded) {
                std::vector<Pending> children = children_of(node, branch.depth + 1, least);
                std::move(children.rbegin(), children.rend(), std::back_inserter(pending));
            }
            done.push_back(std::move(branch));
        }
        return done;
    }

private:
    struct Node {
        Subjects::Id subject = UINT32_MAX;
        uint32_t first_child = 0, next_sibling = 0; // 0 for none
        Cost cost = {};
    };

    struct Pending {
        uint32_t node;
        Branch branch;
    };

    uint32_t child_of(uint32_t parent, Subjects::Id subject) {
        const auto [entry, is_new] = children_.try_emplace({parent, subject}, nodes_.size());
        if (is_new)
            nodes_.push_back(
                {subject, 0, std::exchange(nodes_[parent].first_child, entry->second)});
        return entry->second;
    }

    SubjectShare share_of(uint32_t node) const {
        const Subjects::Id subject = nodes_[node].subject;
        return {subjects_[subject], nodes_[node].cost, subjects_.is_inlined(subject)};
    }

    std::vector<Pending> children_of(uint32_t parent, uint32_t depth, double least) const {
        std::vector<Pending> children;
        Branch rest{.depth = depth, .share = {}};
        for (uint32_t node = nodes_[parent].first_child; node; node = nodes_[node].next_sibling) {
            if (double(nodes_[node].cost.total.weight) >= least) {
                children.push_back({node, {.depth = depth, .share = share_of(node)}});
            } else {
                rest.share.cost += nodes_[node].cost;
                ++rest.folded;
            }
        }
        std::ranges::sort(children, [](const Pending& a, const Pending& b) {
            const SubjectShare &first = a.branch.share, &second = b.branch.share;
            return std::tie(second.cost.total.weight, first.subject) <
                   std::tie(first.cost.total.weight, second.subject);
        });
        if (rest.folded && double(rest.share.cost.total.weight) >= least)
            children.push_back({0, rest});
        for (Pending& child : children) {
            child.branch.is_last = &child == &children.back();
            child.branch.is_only = children.size() == 1;
        }
        return children;
    }

    Subjects& subjects_;
    const Found& function_;
    Direction direction_;
    const Settings& settings_;
    std::vector<bool> is_function_;
    std::set<std::string> homes_; // the binaries or scripts that have such a function
    std::vector<Node> nodes_;     // the first is the function
    HashMap<std::pair<uint32_t, Subjects::Id>, uint32_t> children_;
    std::vector<Subjects::Id> path_;
};

} // namespace

CallTree grow_tree(Tallies tallies, Subjects& subjects, const Found& function, Direction direction,
                   const Settings& settings) {
    TreeBuilder builder(subjects, function, direction, settings);
    for (const perfplug_tally* tally : tallies) builder.add(*tally);
    return {direction, builder.branches()};
}

} // namespace perfplug
