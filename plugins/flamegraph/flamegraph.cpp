// SPDX-License-Identifier: MIT
// `perfplug flamegraph`: an interactive page, or a static picture.
#include <strings.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "common/advice/diagnosis.h"
#include "common/base/text.h"
#include "common/plugin/define-plugin.h"
#include "common/plugin/job.h"
#include "common/plugin/recording.h"
#include "plugins/flamegraph/graph-builder.h"
#include "plugins/flamegraph/graph.h"

namespace perfplug {
namespace {

constexpr perfplug_option options[] = {
    PERFPLUG_OPTION(0, "diff", "BASE", "colour by the change since this other recording"),
    PERFPLUG_OPTION(0, "format", "html|svg", "default: svg for -o FILE.svg, else html"),
    native_option,
    no_idle_option,
    PERFPLUG_OPTION(0, "title", "TEXT", "the heading (default: the recording's name)"),
    PERFPLUG_END_OF_OPTIONS,
};

bool wants_svg(const Host& host) {
    const auto is = [](const char* text, const char* word) { return !strcasecmp(text, word); };
    if (const char* format = host.option("format")) {
        if (!is(format, "html") && !is(format, "svg"))
            fail_usage("--format takes html or svg, not '{}'", format);
        return is(format, "svg");
    }
    const char* output = host.option("output");
    const char* ending = output ? std::strrchr(output, '.') : nullptr;
    if (!ending) return false;
    for (const char* other : {".png", ".jpg", ".jpeg", ".gif", ".pdf", ".svgz"})
        if (is(ending, other))
            fail_usage("{}: a flame graph is HTML or SVG; end the name in .html or .svg", output);
    return is(ending, ".svg");
}

class FlameGraph {
public:
    explicit FlameGraph(Host host) : host_(host), builder_(host, graph_, host.flag("diff")) {}

    void command(Operands) {
        is_svg_ = wants_svg(host_);
        has_default_file_ = host_.default_output(default_file());
        const char* base = host_.option("diff");
        if (host_.options("diff").size() > 1)
            fail_usage("a flame graph has one --diff; `perfplug report` compares with several");
        // The base is read second, which may be minutes from now.
        if (base && std::string_view(base) != "-" && access(base, R_OK) != 0)
            fail("cannot open {}: {}; --diff takes the recording to compare with", base,
                 std::strerror(errno));
        host_.read();
        if (base) host_.read(base);
    }

    void begin(const perfplug_recording& recording) {
        const bool is_file = recording.path && std::string_view(recording.path) != "-";
        name_ = is_file ? recording.path : "perf recording";
        is_pipe_ = recording.is_pipe;
        examiner_.begin(recording);
    }

    uint64_t classify(const perfplug_frame& frame, uint32_t space) {
        if (!is_svg_) examiner_.classify(frame, space);
        if (!is_named_now(frame)) return uint64_t{frame.place} << 1 | 1;
        const auto [known, is_new] = leaf_classes_.try_emplace(frame.place);
        if (is_new)
            known->second =
                line_classes_.try_emplace(lines_of(frame), line_classes_.size()).first->second;
        return uint64_t{known->second} << 1;
    }

    void sample(const perfplug_sample& sample) {
        if (!is_svg_) log_.add(sample);
    }

    void finish(const perfplug_profile& profile) {
        // For its note: the picture has only that event.
        if (is_svg_ && graph_.recordings.empty()) first_event(host_, profile);
        if (profile.tally_count == 0)
            fail("{}: there are no samples to draw; check the recording and the filters", name_);
        Recording& recording = graph_.recordings.emplace_back(Recording{name_});
        builder_.add(profile, std::exchange(log_, {}));
        const bool is_last = graph_.is_diff() || !host_.flag("diff");
        std::optional<Job> nodes;
        if (is_last) nodes.emplace(host_, [this] { builder_.add_nodes(); });
        if (is_svg_) {
            recording.coverage = assess_coverage(profile, tallies_of(profile));
            recording.health = assess_stacks(host_, CountedByTime(profile).profile());
        } else {
            const Diagnosis diagnosis = examiner_.finish(profile, Examiner::Roots::skip);
            recording.coverage = diagnosis.coverage;
            recording.remedies = diagnosis.remedies;
        }
        if (!is_last) return;
        builder_.add_moments();
        nodes->wait();
    }

    void report() {
        const char* title = host_.option("title");
        graph_.title = title ? title : default_title();
        graph_.hides_idle = host_.flag(no_idle_option.name);
        if (graph_.is_diff()) match_roots();
        host_.write(is_svg_ ? as_svg(graph_) : as_html(graph_, host_));
        if (has_default_file_ && std::fflush(host_.output()) == 0 && !std::ferror(host_.output()))
            host_.say(PERFPLUG_NOTE, "wrote {}; open it in a browser", default_file());
    }

private:
    const char* default_file() const { return is_svg_ ? "flamegraph.svg" : "flamegraph.html"; }

    // Leaves on one line can share a stack. Other names may not be known yet.
    bool is_named_now(const perfplug_frame& frame) const {
        return frame.role == PERFPLUG_INTERRUPTED && frame.module &&
               frame.module->kind == PERFPLUG_MODULE_USER && !is_pipe_;
    }

    std::string lines_of(const perfplug_frame& frame) const {
        std::string text =
            fmt::format("{} {}", frame.module->id, host_.symbol(frame.id, PERFPLUG_NAMES).start);
        for (auto* at = &host_.symbol(frame.id, PERFPLUG_LINES); at; at = at->inlined_into)
            text += fmt::format("\n{}\n{}\n{}", at->name ? at->name : "", at->file ? at->file : "",
                                at->line);
        return text;
    }

    void match_roots() {
        if (const auto notice = drop_differing_roots(graph_)) tell(PERFPLUG_NOTE, *notice);
        if (const auto notice = describe_unmatched_roots(graph_)) tell(PERFPLUG_WARNING, *notice);
    }

    // A page travels without the terminal's messages.
    void tell(perfplug_level level, const std::string& notice) {
        host_.say(level, "{}", notice);
        graph_.notices.push_back(notice);
    }

    std::string default_title() const {
        const std::string& name = graph_.recordings[new_side].name;
        if (!graph_.is_diff())
            return std::string(base_name(name.substr(0, name.find_last_not_of('/') + 1)));
        const std::string& base = graph_.recordings[base_side].name;
        const size_t agreed = std::ranges::mismatch(base, name).in1 - base.begin();
        const size_t shared_folder = base.substr(0, agreed).rfind('/') + 1; // 0 if there is none
        return fmt::format("{} → {}", base.substr(shared_folder), name.substr(shared_folder));
    }

    Host host_;
    Graph graph_;
    GraphBuilder builder_;
    SampleLog log_;
    Examiner examiner_{host_};
    bool is_svg_ = false, has_default_file_ = false, is_pipe_ = false;
    HashMap<uint32_t, uint32_t> leaf_classes_; // by place
    HashMap<std::string, uint32_t> line_classes_;
    std::string name_;
};

} // namespace
} // namespace perfplug

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::FlameGraph>({
    .name = "flamegraph",
    .summary = "draw a flame graph: an interactive HTML page, or an SVG picture",
    .options = perfplug::options,
    .reads_culprits = true,
});
