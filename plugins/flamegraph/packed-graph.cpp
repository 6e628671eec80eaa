// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/packed-graph.h"

#include <absl/strings/escaping.h>
#include <zlib.h>

#include <numeric>
#include <utility>

#include "common/base/error.h"
#include "common/base/handle.h"
#include "common/base/id-table.h"
#include "common/plugin/job.h"
#include "plugins/flamegraph/sample-log.h"

namespace perfplug {
namespace {

// A long list of numbers, in few bytes. page/column.js reads it.
class Column {
public:
    // As LEB128.
    void add(uint64_t value) {
        for (; value >= 0x80; value >>= 7) bytes_ += char(value | 0x80);
        bytes_ += char(value);
    }

    // 0, -1, 1, -2 become 0, 1, 2, 3.
    void add_signed(int64_t value) { add(uint64_t(value) << 1 ^ uint64_t(value >> 63)); }

    // For a value that few others share a context with, as a function has few callees: its rank
    // among those seen there, from 1, or else 0 and the value.
    void add_in_context(uint32_t context, uint32_t value) {
        const auto [rank, is_new] = ranks_.try_emplace({context, value});
        if (!is_new) return add(rank->second);
        rank->second = ++rank_counts_[context];
        add(0);
        add(value);
    }

    std::string packed(Repeats repeats = Repeats::anywhere) const { return pack(bytes_, repeats); }

private:
    std::string bytes_;
    HashMap<std::pair<uint32_t, uint32_t>, uint32_t> ranks_;
    IdTable<uint32_t> rank_counts_;
};

// A value for each item of a list, grouped by a small key in linear time.
template <class Value>
class Groups {
public:
    Groups(const auto& items, size_t key_count, auto key_of, auto value_of)
        : starts_(key_count + 1), values_(items.size()) {
        for (const auto& item : items) ++starts_[key_of(item)];
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (const auto& item : items) values_[--starts_[key_of(item)]] = value_of(item);
    }

    std::span<Value> operator[](size_t key) {
        return std::span(values_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
    }

private:
    std::vector<uint32_t> starts_;
    LargeVector<Value> values_;
};

// The tree in preorder, where a subtree is a range, and like subtrees make like bytes. Nodes are in
// that order already, unless a diff has given some another parent.
std::vector<uint32_t> places_in_preorder(const Graph& graph) {
    std::vector<uint32_t> sizes(graph.nodes.size(), 1), places(sizes.size());
    for (size_t node = sizes.size() - 1; node > 0; --node)
        sizes[graph.nodes[node].parent] += sizes[node];
    std::vector<uint32_t>& next_free = sizes;
    next_free[0] = 1;
    for (size_t node = 1; node < places.size(); ++node) {
        places[node] = next_free[graph.nodes[node].parent];
        next_free[graph.nodes[node].parent] += std::exchange(sizes[node], places[node] + 1);
    }
    return places;
}

// A node is the levels climbed since the one before, and its site: its function, note and calling
// lines.
std::string nodes_json(const Graph& graph, std::span<const uint32_t> places) {
    Column sites, climbs, site_ranks;
    HashMap<std::vector<uint32_t>, uint32_t> site_ids;
    std::vector<uint32_t> site, sites_of(places.size()), order(places.size());
    auto call = graph.calls.begin();
    for (uint32_t node = 0; node < places.size(); ++node) {
        site = {graph.nodes[node].function, graph.nodes[node].note, 0};
        for (; call != graph.calls.end() && call->node == node; ++call, ++site[2])
            site.push_back(call->line);
        const auto [known, is_new] = site_ids.try_emplace(site, site_ids.size());
        if (is_new)
            for (const uint32_t value : site) sites.add(value);
        sites_of[node] = known->second;
        order[places[node]] = node;
    }
    for (size_t place = 1; place < order.size(); ++place) {
        const uint32_t parent = graph.nodes[order[place]].parent;
        uint32_t climb = 0;
        for (uint32_t at = order[place - 1]; at != parent; at = graph.nodes[at].parent) ++climb;
        climbs.add(climb);
        site_ranks.add_in_context(sites_of[parent], sites_of[order[place]]);
    }
    JsonWriter json;
    json.add({{"count", places.size()},
              {"siteCount", site_ids.size()},
              {"sites", sites.packed()},
              {"climbs", climbs.packed()},
              {"siteRanks", site_ranks.packed()}});
    return json.finish();
}

// What tells the page's tallies apart, in the order in which it has them. Leaves are places.
struct TallyKey {
    uint32_t recording, event, repaired, recorded, thread, line, finding, activity, function;

    auto operator<=>(const TallyKey&) const = default;
};

struct MergedTallies {
    LargeVector<TallyKey> keys;
    std::vector<uint32_t> index_of; // by the graph's tally
};

MergedTallies merge_tallies(const Graph& graph, std::span<const uint32_t> places) {
    using Keyed = std::pair<TallyKey, uint32_t>;
    // Each group is of one event and a few neighbouring leaves, and so is soon sorted.
    const size_t leaves_in_group = 16 * graph.events.size(),
                 groups_of_event = places.size() / leaves_in_group + 1,
                 group_count = graph.recordings.size() * graph.events.size() * groups_of_event;
    const auto group_of = [&](const Tally& tally) {
        return (tally.recording * graph.events.size() + tally.event) * groups_of_event +
               places[tally.repaired] / leaves_in_group;
    };
    Groups<Keyed> groups(graph.tallies, group_count, group_of, [&](const Tally& tally) {
        return Keyed({tally.recording, tally.event, places[tally.repaired], places[tally.recorded],
                      tally.thread, tally.line, tally.finding, tally.activity,
                      graph.nodes[tally.repaired].function},
                     &tally - graph.tallies.data());
    });
    MergedTallies merged{{}, std::vector<uint32_t>(graph.tallies.size())};
    merged.keys.reserve(graph.tallies.size());
    for (size_t group = 0; group < group_count; ++group) {
        std::ranges::sort(groups[group], {}, &Keyed::first);
        for (const auto& [key, tally] : groups[group]) {
            if (merged.keys.empty() || merged.keys.back() != key) merged.keys.push_back(key);
            merged.index_of[tally] = merged.keys.size() - 1;
        }
    }
    return merged;
}

std::string tallies_json(std::span<const TallyKey> tallies, bool has_activities) {
    Column recordings, events, threads, lines, findings, activities, repaired, recorded;
    int64_t last_repaired = 0;
    IdTable<int64_t> last_recorded; // by finding: one kind of repair keeps the order of the tree
    for (const TallyKey& tally : tallies) {
        const int64_t leaf = tally.repaired, old_leaf = tally.recorded;
        recordings.add(tally.recording);
        events.add(tally.event);
        threads.add(tally.thread);
        repaired.add_signed(leaf - std::exchange(last_repaired, leaf));
        lines.add_in_context(tally.function, tally.line);
        if (has_activities) activities.add_in_context(tally.function, tally.activity);
        findings.add_in_context(tally.function, 2 * tally.finding + (leaf != old_leaf));
        if (leaf != old_leaf)
            recorded.add_signed(old_leaf - std::exchange(last_recorded[tally.finding], old_leaf));
    }
    JsonWriter json;
    json.add({{"count", tallies.size()},
              {"recordings", recordings.packed(Repeats::in_runs)},
              {"events", events.packed(Repeats::in_runs)},
              {"threads", threads.packed()},
              {"lines", lines.packed()},
              {"findings", findings.packed()},
              {"activities", activities.packed()},
              {"repaired", repaired.packed(Repeats::in_runs)},
              {"recorded", recorded.packed(Repeats::in_runs)}});
    return json.finish();
}

// The part of a tally that lies in one slice of time, or without samples starts there.
struct Cell {
    uint32_t slice, samples;
    uint64_t weight;
};

// Turns the weights of one event of one recording into whole units. A hardware event has another
// period in each sample, whose last digits would outweigh all the rest of a large page.
class WeightScale {
public:
    void include(const Cell& cell) {
        unit_ = std::gcd(unit_, cell.weight);
        samples_ += cell.samples;
        weight_ += cell.weight;
    }

    // Spans are rounded already.
    void settle(bool has_spans) {
        constexpr uint64_t most_exact_samples = 100'000, units_in_a_sample = 8;
        const uint64_t mean = has_spans ? 0 : weight_ / std::max<uint64_t>(samples_, 1);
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
std::string slices_json(const Graph& graph, const MergedTallies& tallies) {
    const uint64_t length = slice_length(graph.duration);
    Groups<Cell> cells(
        graph.moments, tallies.keys.size(),
        [&](const Moment& moment) { return tallies.index_of[moment.tally]; },
        [&](const Moment& moment) {
            return Cell{uint32_t(moment.time / length), moment.samples, moment.weight};
        });
    std::vector<WeightScale> scales(graph.recordings.size() * graph.events.size());
    const auto scale_of = [&](size_t tally) -> WeightScale& {
        return scales[tallies.keys[tally].recording * graph.events.size() +
                      tallies.keys[tally].event];
    };
    for (size_t tally = 0; tally < tallies.keys.size(); ++tally)
        for (const Cell& cell : cells[tally]) scale_of(tally).include(cell);
    for (size_t index = 0; index < scales.size(); ++index)
        scales[index].settle(graph.events[index % graph.events.size()].has_spans);

    Column counts, firsts, steps, samples, weights;
    uint64_t cell_count = 0, last_first = 0;
    for (size_t tally = 0; tally < tallies.keys.size(); ++tally) {
        const std::span<Cell> own = cells[tally];
        std::ranges::sort(own, {}, [](const Cell& cell) { return 2 * cell.slice + !cell.samples; });
        uint64_t count = 0, last_slice = 0;
        for (auto next = own.begin(); next != own.end(); ++count) {
            const uint64_t slice = next->slice;
            Amount sum{next->weight, next->samples};
            for (++next; next != own.end() && next->slice == slice && next->samples; ++next)
                sum += {next->weight, next->samples};
            // Neighbours in the tree often start together, and one tally's slices lie close.
            if (count == 0) firsts.add_signed(int64_t(slice - std::exchange(last_first, slice)));
            if (count > 0) steps.add(slice - last_slice);
            last_slice = slice;
            samples.add(sum.samples);
            weights.add_signed(scale_of(tally).excess(sum.samples, sum.weight));
        }
        counts.add(count);
        cell_count += count;
    }
    constexpr Repeats runs = Repeats::in_runs;
    JsonWriter json;
    json.add_objects("scales", scales, [&](const WeightScale& scale) { scale.write(json); });
    json.add({{"duration", graph.duration},
              {"length", length},
              {"cellCount", cell_count},
              {"counts", counts.packed(runs)},
              {"firsts", firsts.packed(runs)},
              {"steps", steps.packed(runs)},
              {"samples", samples.packed(runs)},
              {"weights", weights.packed(runs)}});
    return json.finish();
}

} // namespace

std::string pack(std::string_view bytes, Repeats repeats) {
    // Above this level zlib takes up to several times as long on these lists, for a few percent.
    constexpr int level = 3, memory_level = 8;
    z_stream stream{};
    const int status = deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS, memory_level,
                                    repeats == Repeats::in_runs ? Z_RLE : Z_DEFAULT_STRATEGY);
    if (status != Z_OK) fail("cannot compress the page: {}", zError(status));
    const Handle<z_stream, deflateEnd> owner(&stream);
    std::string deflated(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream.avail_in = bytes.size();
    stream.next_out = reinterpret_cast<Bytef*>(deflated.data());
    stream.avail_out = deflated.size();
    deflate(&stream, Z_FINISH);
    deflated.resize(stream.total_out);
    return absl::Base64Escape(deflated);
}

void add_packed_members(JsonWriter& json, const Graph& graph, const Host& host) {
    const std::vector<uint32_t> places = places_in_preorder(graph);
    std::string nodes, tallies;
    Job packs_nodes(host, [&] { nodes = nodes_json(graph, places); });
    const MergedTallies merged = merge_tallies(graph, places);
    Job packs_tallies(host,
                      [&] { tallies = tallies_json(merged.keys, graph.activities.size() > 1); });
    json.add_document("slices", slices_json(graph, merged));
    packs_tallies.wait();
    packs_nodes.wait();
    json.add_document("tallies", tallies);
    json.add_document("nodes", nodes);
}

} // namespace perfplug
