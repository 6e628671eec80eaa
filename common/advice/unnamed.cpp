// SPDX-License-Identifier: MIT
// Which modules lacked symbols, and for how many samples.
#include <map>
#include <optional>
#include <utility>

#include "common/advice/diagnosis.h"
#include "common/base/id-table.h"

namespace perfplug {
namespace {

struct UnnamedCount {
    Unnamed unnamed;
    const perfplug_tally* last = nullptr; // a stack counts once, however many such frames it has
};

class Census {
public:
    explicit Census(const Host& host) : host_(host) {}

    void add(const perfplug_tally& tally) {
        for (const FrameId id : frames_of(*tally.stack)) {
            std::optional<UnnamedCount*>& known = by_frame_[id];
            if (!known) known = counter_for(id);
            UnnamedCount* counter = *known;
            if (counter && std::exchange(counter->last, &tally) != &tally)
                counter->unnamed.samples += tally.samples;
        }
    }

    std::vector<Unnamed> result() const {
        std::vector<Unnamed> modules;
        modules.reserve(by_module_.size());
        for (const auto& [name, counter] : by_module_) modules.push_back(counter.unnamed);
        std::ranges::stable_sort(modules, std::greater(), &Unnamed::samples);
        return modules;
    }

private:
    // Null if the frame has a name.
    UnnamedCount* counter_for(FrameId id) {
        if (host_.symbol(id, PERFPLUG_NAMES).name) return nullptr;
        const perfplug_module* module = host_.frame(id).module;
        const auto [entry, is_new] = by_module_.try_emplace(module ? module->name : "");
        if (is_new) entry->second.unnamed = {entry->first, id};
        return &entry->second;
    }

    Host host_;
    IdTable<std::optional<UnnamedCount*>> by_frame_;
    std::map<std::string, UnnamedCount> by_module_;
};

} // namespace

std::vector<Unnamed> find_unnamed(const Host& host, const perfplug_profile& profile) {
    Census census(host);
    for (const perfplug_tally* tally : tallies_of(profile))
        if (!is_unsampled(*tally->stack)) census.add(*tally);
    return census.result();
}

} // namespace perfplug
