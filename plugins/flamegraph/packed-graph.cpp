// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/packed-graph.h"

#include <numeric>
#include <utility>

#include "plugins/flamegraph/column.h"
#include "plugins/flamegraph/sample-log.h"

namespace perfplug {
namespace {

// The indices of a list, grouped by a small key in linear time.
class IndexGroups {
public:
    template <class Items, class KeyOf>
    IndexGroups(const Items& items, size_t key_count, KeyOf key_of)
        : starts_(key_count + 1), indices_(items.size()) {
        for (const auto& item : items) ++starts_[std::invoke(key_of, item)];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (size_t index = items.size(); index-- > 0;)
            indices_[--starts_[std::invoke(key_of, items[index])]] = index;
    }

    std::span<uint32_t> operator[](size_t key) {
        return std::span(indices_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
    }

private:
    std::vector<size_t> starts_;
    std::vector<uint32_t> indices_;
};

// The tree in preorder, where a subtree is a range, and like subtrees make like bytes. A node is
// the levels climbed since the one before, and its site: its function, note and calling lines.
class PackedNodes {
public:
    explicit PackedNodes(const Graph& graph)
        : graph_(graph),
          calls_(graph.calls, graph.nodes.size(), &Call::node),
          places_(graph.nodes.size()),
          sites_of_(graph.nodes.size()) {
        IndexGroups children(graph.nodes, graph.nodes.size(), &Node::parent);
        std::vector<std::pair<uint32_t, uint32_t>> pending{{0, 0}}; // node and depth
        for (uint32_t place = 0, last_depth = 0; !pending.empty(); ++place) {
            const auto [node, depth] = pending.back();
            pending.pop_back();
            places_[node] = place;
            sites_of_[node] = site_id(node);
            if (node != 0) {
                climbs_.add(std::exchange(last_depth, depth) + 1 - depth);
                site_ranks_.add_in_context(sites_of_[graph.nodes[node].parent], sites_of_[node]);
            }
            std::ranges::sort(children[node], std::greater(), [&](uint32_t child) {
                return std::tuple(graph.nodes[child].function, graph.nodes[child].note, child);
            });
            for (const uint32_t child : children[node])
                if (child != 0) pending.emplace_back(child, depth + 1);
        }
    }

    uint32_t place_of(uint32_t node) const { return places_[node]; }

    void write(JsonWriter& json) const {
        json.add_object("nodes", {{"count", places_.size()},
                                  {"siteCount", site_ids_.size()},
                                  {"sites", sites_.packed()},
                                  {"climbs", climbs_.packed()},
                                  {"siteRanks", site_ranks_.packed()}});
    }

private:
    uint32_t site_id(uint32_t node) {
        site_ = {graph_.nodes[node].function, graph_.nodes[node].note,
                 uint32_t(calls_[node].size())};
        for (const uint32_t call : calls_[node]) site_.push_back(graph_.calls[call].line);
        const auto [known, is_new] = site_ids_.try_emplace(site_, site_ids_.size());
        if (is_new)
            for (const uint32_t value : site_) sites_.add(value);
        return known->second;
    }

    const Graph& graph_;
    IndexGroups calls_;
    std::vector<uint32_t> places_, sites_of_, site_;
    HashMap<std::vector<uint32_t>, uint32_t> site_ids_;
    Column sites_, climbs_, site_ranks_;
};

// Turns the weights of one event of one recording into whole units. A hardware event has another
// period in each sample, whose last digits would outweigh all the rest of a large page.
class WeightScale {
public:
    void include(const Moment& moment) {
        unit_ = std::gcd(unit_, moment.weight);
        samples_ += moment.samples;
        weight_ += moment.weight;
    }

    void settle() {
        constexpr uint64_t most_exact_samples = 100'000, units_in_a_sample = 8;
        const uint64_t mean = weight_ / std::max<uint64_t>(samples_, 1);
        if (samples_ > most_exact_samples) unit_ = std::max(unit_, mean / units_in_a_sample);
        unit_ = std::max<uint64_t>(unit_, 1);
        usual_units_ = mean / unit_;
    }

    // The units beyond what so many samples usually have. What rounding leaves is carried to the
    // next call, so that it doesn't add up within a box.
    int64_t excess(uint64_t samples, uint64_t weight) {
        carried_ += weight;
        const uint64_t units = carried_ / unit_;
        carried_ %= unit_;
        return int64_t(units - samples * usual_units_);
    }

    void write(JsonWriter& json) const {
        json.add({{"unit", unit_}, {"usualUnits", usual_units_}});
    }

private:
    uint64_t samples_ = 0, weight_ = 0, unit_ = 0, usual_units_ = 0, carried_ = 0;
};

// For each tally, the slices of time in which it has samples.
class PackedSlices {
public:
    explicit PackedSlices(const Graph& graph)
        : graph_(graph),
          moments_(graph.moments, graph.tallies.size(), &Moment::tally),
          scales_(graph.recordings.size() * graph.events.size()) {
        for (const Moment& moment : graph.moments) {
            duration_ = std::max(duration_, moment.time);
            scale_of(moment.tally).include(moment);
        }
        for (WeightScale& scale : scales_) scale.settle();
        length_ = slice_length(duration_);
    }

    void add(uint32_t tally) {
        const std::span<uint32_t> indices = moments_[tally];
        const auto slice_of = [&](uint32_t index) { return graph_.moments[index].time / length_; };
        std::ranges::sort(indices, {}, [&](uint32_t index) { return graph_.moments[index].time; });
        uint64_t count = 0, last_slice = 0;
        for (auto next = indices.begin(); next != indices.end(); ++count) {
            const uint64_t slice = slice_of(*next);
            uint64_t samples = 0, weight = 0;
            for (; next != indices.end() && slice_of(*next) == slice; ++next) {
                samples += graph_.moments[*next].samples;
                weight += graph_.moments[*next].weight;
            }
            // Neighbours in the tree often start together, and one tally's slices lie close.
            if (count == 0) firsts_.add_signed(int64_t(slice - std::exchange(last_first_, slice)));
            if (count > 0) steps_.add(slice - last_slice);
            last_slice = slice;
            samples_.add(samples);
            weights_.add_signed(scale_of(tally).excess(samples, weight));
        }
        counts_.add(count);
        cell_count_ += count;
    }

    void write(JsonWriter& json) const {
        json.begin_object("slices");
        json.add_objects("scales", scales_, [&](const WeightScale& scale) { scale.write(json); });
        json.add({{"duration", duration_},
                  {"length", length_},
                  {"cellCount", cell_count_},
                  {"counts", counts_.packed()},
                  {"firsts", firsts_.packed()},
                  {"steps", steps_.packed()},
                  {"samples", samples_.packed()},
                  {"weights", weights_.packed()}});
        json.end();
    }

private:
    WeightScale& scale_of(uint32_t id) {
        const Tally& tally = graph_.tallies[id];
        return scales_[tally.recording * graph_.events.size() + tally.event];
    }

    const Graph& graph_;
    IndexGroups moments_;
    std::vector<WeightScale> scales_; // by recording, then by event
    uint64_t duration_ = 0, length_ = 1, last_first_ = 0, cell_count_ = 0;
    Column counts_, firsts_, steps_, samples_, weights_;
};

std::vector<uint32_t> tallies_in_tree_order(const Graph& graph, const PackedNodes& nodes) {
    std::vector<std::array<uint32_t, 5>> keys;
    keys.reserve(graph.tallies.size());
    for (const Tally& tally : graph.tallies)
        keys.push_back({tally.recording, tally.event, nodes.place_of(tally.repaired),
                        nodes.place_of(tally.recorded), uint32_t(keys.size())});
    std::ranges::sort(keys);
    std::vector<uint32_t> order;
    order.reserve(keys.size());
    for (const auto& key : keys) order.push_back(key.back());
    return order;
}

void write_tallies(JsonWriter& json, const Graph& graph, const PackedNodes& nodes,
                   std::span<const uint32_t> order) {
    Column recordings, events, threads, lines, findings, repaired, recorded;
    int64_t last_repaired = 0;
    IdTable<int64_t> last_recorded; // by finding: one kind of repair keeps the order of the tree
    for (const uint32_t id : order) {
        const Tally& tally = graph.tallies[id];
        const int64_t leaf = nodes.place_of(tally.repaired),
                      old_leaf = nodes.place_of(tally.recorded);
        const uint32_t function = graph.nodes[tally.repaired].function;
        recordings.add(tally.recording);
        events.add(tally.event);
        threads.add(tally.thread);
        repaired.add_signed(leaf - std::exchange(last_repaired, leaf));
        lines.add_in_context(function, tally.line);
        findings.add_in_context(function, 2 * tally.finding + (leaf != old_leaf));
        if (leaf != old_leaf)
            recorded.add_signed(old_leaf - std::exchange(last_recorded[tally.finding], old_leaf));
    }
    json.add_object("tallies", {{"count", order.size()},
                                {"recordings", recordings.packed()},
                                {"events", events.packed()},
                                {"threads", threads.packed()},
                                {"lines", lines.packed()},
                                {"findings", findings.packed()},
                                {"repaired", repaired.packed()},
                                {"recorded", recorded.packed()}});
}

} // namespace

void add_packed_members(JsonWriter& json, const Graph& graph) {
    const PackedNodes nodes(graph);
    const std::vector<uint32_t> order = tallies_in_tree_order(graph, nodes);
    PackedSlices slices(graph);
    for (const uint32_t tally : order) slices.add(tally);
    nodes.write(json);
    write_tallies(json, graph, nodes, order);
    slices.write(json);
}

} // namespace perfplug
