// SPDX-License-Identifier: MIT
// The host's tallies in a form that outlasts them, and that another thread may read.
#pragma once

#include <deque>
#include <memory>

#include "common/profile/breakdown.h"

namespace perfplug::top {

struct Function {
    std::string name, home;
};

// What one thread did, with one stack.
struct Activity {
    std::vector<const Function*> functions; // leaf first, and never none
    std::string thread;
    int32_t tid = 0;
    perfplug_state state = PERFPLUG_RUNNING;
    bool is_idle = false; // then the first function only says so
};

using SharedActivity = std::shared_ptr<const Activity>;

class Activities {
public:
    explicit Activities(Host host);

    // The same for all frames of one function.
    uint64_t class_of(const perfplug_frame& frame);
    SharedActivity of(const perfplug_tally& tally);
    // The host has forgotten its frames and tallies.
    void forget();

private:
    void learn_of_runtime(const perfplug_tally& tally);
    Activity describe(const perfplug_tally& tally);
    const Function* function_of(Subjects::Id subject);

    Host host_;
    const bool is_native_;
    std::optional<Subjects> subjects_;
    std::optional<WaitView> view_;
    std::vector<const perfplug_tally*> examples_; // one for each binary that calls a language
    HashSet<const perfplug_module*> callers_of_languages_;
    IdTable<const Function*> by_subject_;
    std::deque<Function> functions_;
    HashMap<std::pair<std::string_view, std::string_view>, const Function*> by_name_;
    HashMap<const perfplug_tally*, SharedActivity> by_tally_;
    size_t sweeps_at_ = 0;
};

} // namespace perfplug::top
