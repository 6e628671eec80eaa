// SPDX-License-Identifier: MIT
// `perfplug folded`: one line for each distinct stack, as flamegraph.pl and its kin read them.
#include <fmt/format.h>

#include "common/base/text.h"
#include "common/plugin/entry.h"
#include "common/plugin/first-event.h"
#include "common/plugin/threads.h"
#include "plugins/folded/folder.h"

namespace perfplug {
namespace {

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION(0, "label", "pid|tid", "start each stack with comm-PID or comm-PID/TID"),
    PERFPLUG_OPTION(0, "mark", "KINDS",
                    "add _[k], _[j] or _[i] to frames: any of kernel,jit,inlined, or all"),
    PERFPLUG_OPTION(0, "name-binaries", nullptr,
                    "call a frame without a name [libfoo.so], after its binary"),
    PERFPLUG_OPTION(0, "recorded", nullptr, "fold the stacks as recorded, not as repaired"),
    PERFPLUG_END_OF_OPTIONS,
};

Style style_from(const Host& host) {
    Style style{.names_binaries = host.flag("name-binaries"), .as_recorded = host.flag("recorded")};
    for (const std::string_view label : host.options("label")) {
        if (label != "pid" && label != "tid")
            fail_usage("--label takes pid or tid, not '{}'", label);
        style.label = label == "pid" ? Label::pid : Label::tid;
    }
    for (const std::string_view kinds : host.options("mark")) {
        for (const std::string_view kind : split(kinds, ',')) {
            const bool all = kind == "all";
            if (!all && kind != "kernel" && kind != "jit" && kind != "inlined")
                fail_usage("--mark takes kernel, jit, inlined or all, not '{}'", kind);
            style.mark_kernel |= all || kind == "kernel";
            style.mark_jit |= all || kind == "jit";
            style.mark_inlined |= all || kind == "inlined";
        }
    }
    return style;
}

class Folded {
public:
    explicit Folded(Host host) : host_(host) {}

    void command(Operands) {
        is_command_ = true; // so no plugin drops a sample after it
        host_.read();
    }

    void begin(const perfplug_recording& recording) {
        recording_ = &recording;
        // A live process may still be writing the names of its JIT code.
        folds_early_ = is_command_ && uses_threads_ && !recording.is_pipe;
    }

    void sample(const perfplug_sample& sample) {
        if (folds_early_ && sample.tally->samples == 0) add(*sample.tally);
    }

    void finish(const perfplug_profile& profile) {
        if (!folds_early_)
            for (const perfplug_tally* tally : tallies_of(profile)) add(*tally);
        folder_.finish();
        const bool has_choice = recording_->event_count > 1;
        const perfplug_event* event = has_choice ? first_event(host_, profile) : nullptr;
        for (size_t line = 0; line < tallies_.size(); ++line)
            if (!has_choice || tallies_[line]->event == event)
                tree_.add_weight(line, tallies_[line]->weight);
        print();
    }

private:
    void add(const perfplug_tally& tally) {
        tallies_.push_back(&tally);
        folder_.add(tally);
    }

    void print() {
        constexpr size_t batch_size = 256 << 10;
        std::string batch;
        tree_.for_each_line([&](std::string_view text, uint64_t weight) {
            const fmt::format_int digits(weight);
            batch.append(text).append(1, ' ').append(digits.data(), digits.size()).append(1, '\n');
            if (batch.size() < batch_size) return;
            host_.write(batch);
            batch.clear();
        });
        host_.write(batch);
    }

    Host host_;
    const perfplug_recording* recording_ = nullptr;
    bool uses_threads_ = thread_count(host_) > 1, is_command_ = false, folds_early_ = false;
    LineTree tree_;
    Folder folder_{host_, style_from(host_), tree_, uses_threads_};
    std::vector<const perfplug_tally*> tallies_; // by line
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::entry_for<perfplug::Folded>({
    .name = "folded",
    .summary = "print each distinct stack on one line, with its weight",
    .options = perfplug::options,
});
