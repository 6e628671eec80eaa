// SPDX-License-Identifier: MIT
// `perfplug report`: what is hot, who calls it, and what changed.
#include <unistd.h>

#include <cerrno>

#include "common/advice/diagnosis.h"
#include "common/base/text.h"
#include "common/plugin/define-plugin.h"
#include "common/plugin/recording.h"
#include "common/profile/labels.h"
#include "common/profile/stack-health.h"
#include "plugins/report/subject-columns.h"
#include "plugins/report/wall-view.h"

namespace perfplug {
namespace {

double trusted_share(const Summary& summary) {
    const auto [trusted, whole] = summary.trust();
    return double(trusted) / double(std::max<uint64_t>(whole, 1));
}

class ReportCommand {
public:
    explicit ReportCommand(Host host) : host_(host), settings_(host) {}

    void command(Operands) {
        for (const std::string& path : settings_.old_paths)
            if (path != "-" && access(path.c_str(), R_OK) != 0)
                fail("--diff {}: {}", path, std::strerror(errno));
        host_.read();
        for (const std::string& path : settings_.old_paths) host_.read(path.c_str());
    }

    void begin(const perfplug_recording& recording) {
        const bool is_file = recording.path && std::string_view(recording.path) != "-";
        sides_.emplace_back().name = is_file ? recording.path : "the input";
    }

    static uint64_t classify(const perfplug_frame& frame, uint32_t) { return frame.place; }

    void finish(const perfplug_profile& profile) {
        const std::vector<const perfplug_tally*> all = tallies_of(profile, event_in(profile));
        WaitView waits(host_);
        const std::vector<const perfplug_tally*> tallies = waits.shown(all);
        Side& side = sides_.back();
        side.summary = summarize(host_, profile, tallies);
        if (tallies.size() < all.size() && is_wall_time(profile, all))
            side.summary.hidden_idle_time = split_time(all, waits).idle;
        if (side.summary.all.weight == 0 &&
            (!settings_.old_paths.empty() || settings_.wants_trees()))
            fail("{} has no samples with any weight; check the recording and the filters",
                 side.name);

        Grouping grouping = settings_.grouping;
        grouping.splits_inlined |= settings_.wants_trees();
        grouping.follows_waits = settings_.wants_trees();
        Subjects subjects(
            host_, grouping,
            view_with(host_, tallies, std::array{settings_.callers_of, settings_.callees_of}));
        side.shares = break_down(tallies, subjects, settings_.measure);
        side.summary.folds_runtime = subjects.view().folds();
        side.summary.unseen_languages = find_unseen_languages(host_, profile, subjects.modules());
        add_tree(tallies, subjects, settings_.callers_of, Direction::callers);
        add_tree(tallies, subjects, settings_.callees_of, Direction::callees);
        if (side.summary.split && settings_.old_paths.empty() && !settings_.wants_trees())
            add_wall_time(tallies, subjects);
    }

    int report() const {
        if (sides_.size() > 1) return report_changes(std::span(sides_).subspan(1), sides_[0]);
        if (settings_.wants_trees())
            show(host_, TreeView{settings_, sides_.at(0).summary, trees_});
        else if (wall_time_)
            show(host_, WallView{{settings_, sides_.at(0)}, *wall_time_});
        else
            show(host_, TableView{settings_, sides_.at(0), splits_});
        return PERFPLUG_OK;
    }

private:
    // In an old recording, the one that the new one has.
    const perfplug_event* event_in(const perfplug_profile& profile) const {
        if (sides_.size() == 1 || profile.tally_count == 0) return first_event(host_, profile);
        const std::string& wanted = sides_[0].summary.event;
        const perfplug_event* alike = nullptr;
        for (const perfplug_tally* tally : tallies_of(profile)) {
            if (tally->event->name == wanted) return tally->event;
            if (without_modifiers(tally->event->name) == without_modifiers(wanted))
                alike = tally->event;
        }
        if (alike) return alike;
        const perfplug_event* other = first_event(host_, profile);
        if (settings_.is_absolute)
            fail(
                "{} has no samples of {}, and amounts of {} don't compare with those; leave out "
                "--absolute",
                sides_.back().name, wanted, other->name);
        host_.say(PERFPLUG_WARNING, "{} has no samples of {}, so its {} is compared",
                  sides_.back().name, wanted, other->name);
        return other;
    }

    void add_wall_time(Tallies tallies, Subjects& subjects) {
        std::vector<SubjectShare>& shares = sides_[0].shares;
        if (settings_.wants_waits()) {
            wall_time_ = break_down_wall_time(tallies, subjects, host_.flag("wakers"));
            return;
        }
        if (host_.flag("wakers"))
            host_.say(PERFPLUG_NOTE,
                      "wakers show without --sort and --children, or with --callees");
        std::erase_if(shares, [&](const SubjectShare& share) {
            return measured(share.cost, settings_.measure).weight == 0;
        });
        if (settings_.wants_threads()) splits_ = split_by_thread(tallies, subjects, shares);
    }

    void add_tree(Tallies tallies, Subjects& subjects, const char* name, Direction direction) {
        if (name)
            trees_.push_back(grow_tree(tallies, subjects, find_function(sides_[0].shares, name),
                                       direction, settings_));
    }

    int report_changes(std::span<const Side> before, const Side& after) const {
        constexpr double tolerable_gap = 0.1;
        constexpr int inconclusive_status = 3;
        const std::vector<Change> changes = compare(before, after, settings_);
        show(host_, DiffView{settings_, before, after, changes});
        for (const Side& old : before)
            if (std::abs(trusted_share(old.summary) - trusted_share(after.summary)) > tolerable_gap)
                host_.say(PERFPLUG_WARNING,
                          "one recording has more broken stacks than another, so only self shares "
                          "compare well; record all in the same way");

        const Gate gate = gate_of(changes);
        if (gate == Gate::passed) return PERFPLUG_OK;
        if (gate == Gate::failed) {
            for (const Change& change : changes)
                if (change.gate == gate)
                    host_.say(PERFPLUG_WARNING, "{}; --threshold allows {:g} points",
                              describe(change), 100 * *settings_.threshold);
            return PERFPLUG_FINDINGS;
        }
        tell_of_doubt(changes);
        host_.set_exit_status(inconclusive_status);
        return PERFPLUG_OK;
    }

    std::string describe(const Change& change) const {
        const SubjectColumns columns(settings_.grouping, std::array{&change.share()});
        const ShareChange& step = change.step(settings_.measure);
        return fmt::format("{} grew from {:.1f}% to {:.1f}%",
                           columns.text(change.share(), settings_.grouping.keys.back()),
                           100 * step.before, 100 * step.after);
    }

    // Of the row that is nearest to a verdict.
    void tell_of_doubt(std::span<const Change> changes) const {
        const Change& nearest = *std::ranges::min_element(changes, {}, [](const Change& change) {
            return std::pair(change.gate != Gate::inconclusive, change.times_longer);
        });
        if (nearest.is_unsampled())
            return host_.say(PERFPLUG_WARNING,
                             "inconclusive: {}, which may be lost samples or time in the kernel; "
                             "record again, with a lower -F or as root",
                             describe(nearest));
        const bool runs_differ = nearest.step(settings_.measure).significance.is_from_spread;
        host_.say(PERFPLUG_WARNING,
                  "inconclusive: {}, which is past --threshold but within {}; record each {:.0f} "
                  "times as long{}",
                  describe(nearest), runs_differ ? "the spread between the old runs" : "noise",
                  std::max(std::ceil(nearest.times_longer), 2.0),
                  runs_differ ? ", or make the runs more alike" : "");
    }

    Host host_;
    Settings settings_;
    std::vector<Side> sides_; // the user's recording, then the old ones
    std::vector<CallTree> trees_;
    std::optional<WallTime> wall_time_;
    std::vector<TimeSplit> splits_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::ReportCommand>({
    .name = "report",
    .summary = "list what is hot, who calls it, or what changed since another recording",
    .options = perfplug::report_options,
    .traits = PERFPLUG_SUMS_UP,
});
