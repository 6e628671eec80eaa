// SPDX-License-Identifier: MIT
// `perfplug folded`: one line for each distinct stack, as flamegraph.pl and its kin read them.
#include <fmt/format.h>

#include "common/base/text.h"
#include "common/plugin/define-plugin.h"
#include "common/plugin/recording.h"
#include "common/profile/wait-view.h"
#include "plugins/folded/namer.h"

namespace perfplug {
namespace {

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION(0, "label", "pid|tid", "start each stack with comm-PID or comm-PID/TID"),
    PERFPLUG_OPTION(0, "mark", "KINDS",
                    "add _[k], _[j] or _[i] to frames: any of kernel,jit,inlined, or all"),
    PERFPLUG_OPTION(0, "name-binaries", nullptr,
                    "call a frame without a name [libfoo.so], after its binary"),
    PERFPLUG_OPTION(0, "recorded", nullptr, "fold the stacks as recorded, not as repaired"),
    no_idle_option,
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

    void command(Operands) { host_.read(); }

    void begin(const perfplug_recording& recording) { recording_ = &recording; }

    // Leaves are what varies most. Other names wait for the end: the kernel's are still being read,
    // a live process may still be writing its own, and repair may drop a return address.
    uint64_t classify(const perfplug_frame& frame, uint32_t) {
        const bool is_named_now =
            !frame.module || (frame.role == PERFPLUG_INTERRUPTED &&
                              frame.module->kind == PERFPLUG_MODULE_USER && !recording_->is_pipe);
        return is_named_now ? uint64_t{namer_.names_of(frame)} << 1
                            : uint64_t{frame.place} << 1 | 1;
    }

    void finish(const perfplug_profile& profile) {
        const bool has_choice = recording_->event_count > 1;
        const perfplug_event* event = has_choice ? first_event(host_, profile) : nullptr;
        tree_.start(host_, profile.tally_count);
        WaitView view(host_);
        for (const perfplug_tally* tally : view.shown(tallies_of(profile)))
            if (!has_choice || tally->event == event) add_line(*tally, view);
        print();
    }

private:
    void add_line(const perfplug_tally& tally, WaitView& view) {
        const auto frames =
            style_.as_recorded ? recorded_frames_of(*tally.stack) : view.frames_of(tally);
        tree_.add(namer_.line_of(*tally.thread, frames), tally.weight);
    }

    void print() {
        constexpr size_t batch_size = 64 << 10;
        std::string batch;
        tree_.for_each_line([&](std::string_view text, uint64_t weight) {
            const fmt::format_int digits(weight);
            batch.append(text).append(digits.data(), digits.size()).append(1, '\n');
            if (batch.size() < batch_size) return;
            host_.write(batch);
            batch.clear();
        });
        host_.write(batch);
    }

    Host host_;
    const perfplug_recording* recording_ = nullptr;
    Style style_ = style_from(host_);
    LineTree tree_;
    Namer namer_{host_, style_, tree_};
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::Folded>({
    .name = "folded",
    .summary = "print each distinct stack on one line, with its weight",
    .options = perfplug::options,
});
