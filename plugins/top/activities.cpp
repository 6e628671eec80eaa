// SPDX-License-Identifier: MIT
#include "plugins/top/activities.h"

#include "common/base/sorted.h"

namespace perfplug::top {

Activities::Activities(Host host) : host_(host), is_native_(host.flag(native_option.name)) {
    forget();
}

void Activities::forget() {
    subjects_.emplace(host_, Grouping{.keys = {Key::binary, Key::function}}, LanguageView(host_));
    view_.emplace(host_);
    examples_.clear();
    callers_of_languages_.clear();
    by_subject_ = IdTable<const Function*>();
    by_tally_.clear();
}

const Function* Activities::function_of(Subjects::Id subject) {
    const Function*& function = by_subject_[subject];
    if (function) return function;
    const Subject& named = (*subjects_)[subject];
    if (const auto known = by_name_.find({named.function, named.binary}); known != by_name_.end())
        return function = known->second;
    function = &functions_.emplace_back(Function{named.function, named.binary});
    return by_name_[{function->name, function->home}] = function;
}

uint64_t Activities::class_of(const perfplug_frame& frame) {
    constexpr uint64_t past_places = uint64_t{1} << 32;
    const std::span<const Subjects::Id> subjects = subjects_->at(frame.id);
    return subjects.size() == 1 ? past_places + subjects[0] : frame.place;
}

// A LanguageView learns all at once, so there is a new one for each runtime that turns up.
void Activities::learn_of_runtime(const perfplug_tally& tally) {
    const perfplug_module* caller = nullptr;
    for (uint32_t i = tally.stack->count; i-- > 0;) {
        const perfplug_module* module = host_.frame(tally.stack->frames[i]).module;
        if (!module || !module->has_live_names) caller = module;
        if (!module || module->kind != PERFPLUG_MODULE_LANGUAGE) continue;
        if (!callers_of_languages_.insert(caller).second) return;
        examples_.push_back(&tally);
        view_.emplace(host_, LanguageView(host_, examples_));
        return;
    }
}

Activity Activities::describe(const perfplug_tally& tally) {
    static const Function unknown{"[unknown]", ""}, idle{"[idle workers]", ""};
    if (!is_native_) learn_of_runtime(tally);
    const Wait wait = view_->wait_of(tally);
    Activity activity{.functions = {},
                      .thread = tally.thread->comm,
                      .tid = tally.thread->tid,
                      .state = wait.kind ? wait.kind : PERFPLUG_RUNNING,
                      .is_idle = wait.is_idle};
    for (const FrameId frame : view_->blamed_frames_of(tally))
        for (const Subjects::Id subject : subjects_->at(frame))
            activity.functions.push_back(function_of(subject));
    // Or a recursive function would seem to have no caller but itself.
    drop_repeats(activity.functions);
    if (activity.functions.empty()) activity.functions.push_back(&unknown);
    if (wait.is_idle) activity.functions.insert(activity.functions.begin(), &idle);
    return activity;
}

SharedActivity Activities::of(const perfplug_tally& tally) {
    constexpr size_t least_growth = 1024;
    if (by_tally_.size() >= sweeps_at_) {
        absl::erase_if(by_tally_, [](const auto& entry) { return entry.second.use_count() == 1; });
        sweeps_at_ = by_tally_.size() + by_tally_.size() / 4 + least_growth;
    }
    SharedActivity& activity = by_tally_[&tally];
    if (!activity) activity = std::make_shared<Activity>(describe(tally));
    return activity;
}

} // namespace perfplug::top
