// SPDX-License-Identifier: MIT
// `perfplug top`: a live table of what a program did in the last seconds.
#include <filesystem>

#include "common/output/overwrite-guard.h"
#include "plugins/top/console.h"

namespace perfplug::top {
namespace {

constexpr Seconds saved_length(60);

// So that nobody watches for an hour, to learn then that nothing can be saved.
void check_save_path(const Settings& settings) {
    const std::string& path = settings.save_path;
    OverwriteGuard(path, settings.is_forced).check_kind();
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    if (is_folder(path)) fail_usage("--save {}: is a folder; name a file", path);
    if (access(folder.c_str(), W_OK | X_OK) != 0)
        fail("cannot write {}: {}; give --save another name", path, std::strerror(errno));
}

// One run of `perfplug top`.
class Watch {
public:
    Watch(Host host, Operands operands) : host_(host), settings_(host, operands) {
        if (!settings_.save_path.empty()) check_save_path(settings_);
        const int output = fileno(host_.output());
        const size_t width = Screen(host_).width();
        if (output == STDOUT_FILENO && !host_.flag("stdio")) terminal_ = Terminal::find();
        if (terminal_ && isatty(STDERR_FILENO)) transcript_.emplace();
        recorder_.emplace(settings_.recorder_words, terminal_ != nullptr);
        signals_.emplace(recorder_->process().pid());
        console_.emplace(settings_, window_, backlog_, *signals_, terminal_.get(),
                         transcript_ ? &*transcript_ : nullptr, output, width);
        has_started_ = recorder_->wait_for_start();
        if (!has_started_) return;
        host_.read_pipe(
            {sizeof(perfplug_pipe), recorder_->stream(), "the recorder's output", nullptr});
        console_->start();
    }

    Activities& activities() { return activities_; }

    void add(const perfplug_sample& sample) {
        window_.add(activities_.of(*sample.tally), sample.time, sample.period);
    }

    void add(const perfplug_record& record) {
        constexpr size_t lost_count_offset = record_header_size + word_size;
        const Bytes data = data_of(record);
        backlog_.add(data, record.time);
        if (record.type == PERF_RECORD_LOST && data.size() >= lost_count_offset + word_size)
            window_.add_loss(load<uint64_t>(&data[lost_count_offset], std::endian::native));
    }

    void end() {
        window_.close();
        Signals::forget_recorder();
        recorder_->wait_for_end();
        const Console::Outcome outcome = console_->finish();
        transcript_.reset();
        const ChildProcess& recorder = recorder_->process();
        const bool has_obeyed =
            outcome.has_quit && recorder.status() == ChildProcess::signalled + SIGTERM;
        host_.set_exit_status(has_obeyed ? 0 : *recorder.status());
        if (has_started_ && !outcome.has_quit && !outcome.signal) tell_why_it_ended(recorder);
        for (const std::string& sentence : outcome.saved) host_.say(PERFPLUG_NOTE, "{}", sentence);
        if (has_started_ && !settings_.save_path.empty()) save();
        if (recorder.signal() != SIGINT) return;
        // A shell leaves its loop only if we die of the Ctrl-C that it got too.
        (void)std::signal(SIGINT, SIG_DFL);
        (void)std::raise(SIGINT);
    }

private:
    void tell_why_it_ended(const ChildProcess& recorder) const {
        if (recorder.signal())
            host_.say(PERFPLUG_WARNING, "the recorder has ended: {}", strsignal(recorder.signal()));
        else if (!settings_.program.empty())
            host_.say(PERFPLUG_NOTE, "{} has ended with status {}", settings_.program,
                      *recorder.status());
        else if (recorder.status() == 0)
            host_.say(PERFPLUG_NOTE, "{} has ended", settings_.title);
    }

    void save() {
        const FileDescriptor stream = backlog_.copy();
        if (!stream) return host_.say(PERFPLUG_WARNING, "there are no samples to save");
        Saver(stream, settings_.save_path, settings_.is_forced).finish();
        host_.say(PERFPLUG_NOTE, "saved {}", settings_.save_path);
    }

    Host host_;
    const Settings settings_;
    bool has_started_ = false;
    Activities activities_{host_};
    Window window_{settings_.window};
    Backlog backlog_{std::max(saved_length, settings_.window)};
    // In this order, so that after a failure the screen goes first, and the last words come last.
    std::unique_ptr<Terminal> terminal_;
    std::optional<Transcript> transcript_;
    std::optional<Recorder> recorder_;
    std::optional<Signals> signals_;
    std::optional<Console> console_;
};

class TopCommand {
public:
    explicit TopCommand(Host host) : host_(host) {}

    void command(Operands operands) { watch_.emplace(host_, operands); }

    int begin(const perfplug_recording&) {
        if (!watch_) return PERFPLUG_SKIP; // loaded with --plugin
        host_.say(PERFPLUG_PROGRESS, "");  // in place of the host's own
        return PERFPLUG_OK;
    }

    uint64_t classify(const perfplug_frame& frame, uint32_t) {
        return watch_->activities().class_of(frame);
    }
    void forget() { watch_->activities().forget(); }
    void sample(const perfplug_sample& sample) { watch_->add(sample); }
    void record(const perfplug_record& record) { watch_->add(record); }
    void report() { watch_->end(); }

private:
    Host host_;
    std::optional<Watch> watch_;
};

} // namespace
} // namespace perfplug::top

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::top::TopCommand>({
    .name = "top",
    .summary = "show live where a program runs and waits",
    .operands = "[[--] COMMAND...]",
    .options = perfplug::top::top_options,
    .needs = PERFPLUG_RECORDS | PERFPLUG_REGISTERS,
    .traits = PERFPLUG_RUNS_PROGRAM | PERFPLUG_SUMS_UP | PERFPLUG_STREAMS | PERFPLUG_HIDES_OPTIONS,
});
