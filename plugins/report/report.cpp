// SPDX-License-Identifier: MIT
// `perfplug report`: what is hot, who calls it, and what changed.
#include <unistd.h>

#include <cerrno>

#include "common/advice/diagnosis.h"
#include "common/base/text.h"
#include "common/plugin/define-plugin.h"
#include "common/plugin/recording.h"
#include "plugins/report/subject-columns.h"
#include "plugins/report/views.h"

namespace perfplug {
namespace {

// Without modifiers such as :u, which depend on who recorded.
std::string_view event_kind(std::string_view name) {
    const size_t colon = std::min(name.rfind(':'), name.size());
    const bool has_modifiers = name.find_first_not_of(":ukhIGHpPSDWe", colon) == name.npos;
    return has_modifiers ? name.substr(0, colon) : name;
}

double trusted_share(const Summary& summary) {
    return double(summary.trusted_samples) / double(std::max<uint64_t>(summary.samples(), 1));
}

class ReportCommand {
public:
    explicit ReportCommand(Host host) : host_(host), settings_(host) {}

    void command(Operands) {
        const char* old_path = settings_.old_path;
        if (old_path && old_path != std::string_view("-") && access(old_path, R_OK) != 0)
            fail("--diff {}: {}", old_path, std::strerror(errno));
        host_.read();
        if (old_path) host_.read(old_path);
    }

    void begin(const perfplug_recording& recording) {
        const bool is_file = recording.path && std::string_view(recording.path) != "-";
        sides_.emplace_back().name = is_file ? recording.path : "the input";
    }

    static uint64_t classify(const perfplug_frame& frame, uint32_t) { return frame.place; }

    void finish(const perfplug_profile& profile) {
        const std::vector<const perfplug_tally*> tallies = tallies_of(profile, event_in(profile));
        Side& side = sides_.back();
        side.summary = summarize(host_, profile, tallies);
        if (side.summary.all.weight == 0 && (settings_.old_path || settings_.wants_trees()))
            fail("{} has no samples with any weight; check the recording and the filters",
                 side.name);

        Grouping grouping = settings_.grouping;
        grouping.splits_inlined |= settings_.wants_trees();
        Subjects subjects(
            host_, grouping,
            view_with(host_, tallies, std::array{settings_.callers_of, settings_.callees_of}));
        side.shares = break_down(tallies, subjects, settings_.measure);
        side.summary.folds_runtime = subjects.view().folds();
        side.summary.unseen_languages = find_unseen_languages(host_, profile, subjects.modules());
        add_tree(tallies, subjects, settings_.callers_of, Direction::callers);
        add_tree(tallies, subjects, settings_.callees_of, Direction::callees);
    }

    int report() const {
        if (settings_.old_path) return report_changes(sides_.at(1), sides_.at(0));
        if (settings_.wants_trees())
            show(host_, TreeView{settings_, sides_.at(0).summary, trees_});
        else
            show(host_, TableView{settings_, sides_.at(0)});
        return PERFPLUG_OK;
    }

private:
    // In the old recording, the one that the new one has.
    const perfplug_event* event_in(const perfplug_profile& profile) const {
        if (sides_.size() == 1 || profile.tally_count == 0) return first_event(host_, profile);
        const std::string& wanted = sides_[0].summary.event;
        const perfplug_event* alike = nullptr;
        for (const perfplug_tally* tally : tallies_of(profile)) {
            if (tally->event->name == wanted) return tally->event;
            if (event_kind(tally->event->name) == event_kind(wanted)) alike = tally->event;
        }
        if (alike) return alike;
        const perfplug_event* other = first_event(host_, profile);
        if (settings_.is_absolute)
            fail(
                "{} has no samples of {}, and amounts of {} don't compare with those; leave out "
                "--absolute",
                sides_[1].name, wanted, other->name);
        host_.say(PERFPLUG_WARNING, "{} has no samples of {}, so its {} is compared",
                  sides_[1].name, wanted, other->name);
        return other;
    }

    void add_tree(Tallies tallies, Subjects& subjects, const char* name, Direction direction) {
        if (name)
            trees_.push_back(grow_tree(tallies, subjects, find_function(sides_[0].shares, name),
                                       direction, settings_));
    }

    int report_changes(const Side& before, const Side& after) const {
        constexpr double tolerable_gap = 0.1;
        const std::vector<Change> changes = compare(before, after, settings_);
        show(host_, DiffView{settings_, before, after, changes});
        if (std::abs(trusted_share(before.summary) - trusted_share(after.summary)) > tolerable_gap)
            host_.say(PERFPLUG_WARNING,
                      "one recording has more broken stacks than the other, so only self shares "
                      "compare well; record both in the same way");

        int status = PERFPLUG_OK;
        for (const Change& change : changes) {
            if (!is_past_threshold(change, settings_)) continue;
            const SubjectColumns columns(settings_.grouping, std::array{&change.share()});
            const ShareChange& step = change.step(settings_.measure);
            host_.say(PERFPLUG_WARNING,
                      "{} grew from {:.1f}% to {:.1f}%; --threshold allows {:g} points",
                      columns.text(change.share(), settings_.grouping.keys.back()),
                      100 * step.before, 100 * step.after, 100 * *settings_.threshold);
            status = PERFPLUG_FINDINGS;
        }
        return status;
    }

    Host host_;
    Settings settings_;
    std::vector<Side> sides_; // the user's recording, then the old one
    std::vector<CallTree> trees_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::ReportCommand>({
    .name = "report",
    .summary = "list what is hot, who calls it, or what changed since another recording",
    .options = perfplug::report_options,
    .traits = PERFPLUG_SUMS_UP,
});
