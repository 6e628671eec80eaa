// SPDX-License-Identifier: MIT
// `perfplug record`: samples a program, and unwinds and repairs its stacks as they come.
#include <sys/socket.h>

#include "common/perf-data/attr.h"
#include "common/plugin/define-plugin.h"
#include "common/plugin/recording.h"
#include "plugins/record/bpf/bpf-copier.h"
#include "plugins/record/closing-words.h"
#include "plugins/record/live/live-unwinder.h"
#include "plugins/record/remedies.h"
#include "plugins/record/runtime-flags.h"
#include "plugins/record/supervisor.h"

namespace perfplug::record {
namespace {

// One run of `perfplug record`, from opening the events to the last words.
class Recorder {
public:
    // Starts the source and the command, and has the host read the source's stream.
    // The command is forked first, so that it inherits no signal handling or limit of ours.
    Recorder(Host host, Request request)
        : host_(host), request_(std::move(request)), output_(host_, request_) {
        if (!request_.command.empty()) prepare_command();
        signals_.emplace(workload_.has_value());
        try {
            start();
        } catch (const Error&) {
            if (const auto signal = signals_->take())
                host_.set_exit_status(ChildProcess::signalled + signal->number);
            throw;
        }
    }

    void begin(const perfplug_recording& recording) try {
        unwinder_.emplace(host_, recording, request_, exchange_);
        // Whoever reads a pipe may need the files.
        for (const RuntimeSetting& setting : settings_)
            if (output_.is_regular()) unwinder_->processes().clean_up_after(*setting.runtime);
        capture_.emplace(host_, request_, recording, output_, workload_pid(),
                         unwinder_->processes(), *source_);
        // Where it can, perf gives the kernel up by itself.
        const perfplug_event& event = *events_of(recording).front();
        if (request_.events.empty() &&
            decode_attr(bytes_of(event.attr, event.attr_size), std::endian::native).exclude_kernel)
            host_.say(PERFPLUG_NOTE, "{}", kernel_is_left_out);
        show_progress();
    } catch (const WriteFailed& failure) {
        fail("{}: {}; make room, or give -o another place", request_.output, failure.what());
    }

    void unwind(const perfplug_sample& sample, perfplug_chain& chain) {
        BpfCopier* copier = source_->copier();
        const perfplug_sample* longer = copier ? copier->lengthen(sample) : nullptr;
        if (unwinder_->unwind(longer ? *longer : sample, chain))
            source_->hurry(unwinder_->reads_memory_of(sample.thread->pid));
        if (longer) copier->on_unwound(*longer, chain.count);
    }
    LiveUnwinder& unwinder() { return *unwinder_; }
    void forget_frames() {
        unwinder_->forget_frames();
        capture_->forget_frames();
    }

    bool wants(const perfplug_sample& sample) const {
        return !capture_->is_before_exec(sample.thread->pid);
    }

    void add(const perfplug_record& record) {
        capture_->add(record);
        if (!capture_->write_failure().empty()) supervisor_->stop_recording();
        if (record.type == RECORD_FINISHED_ROUND && Clock::now() >= next_progress_) show_progress();
    }

    // Completes the file.
    void finish(const perfplug_profile& profile) {
        shutdown(source_->data(), SHUT_RD); // or it might wait for a reader that has left
        ending_ = supervisor_->wait_for_ending();
        if (!ending_.has_started) return;
        capture_->finish(source_->end_time(), losses_of(profile));
        source_->say_last_words(host_);
        if (!capture_->write_failure().empty()) ending_.failure = describe_write_failure();
        if (!ending_.command_still_runs) return;
        if (!ending_.failure.empty()) host_.say(PERFPLUG_WARNING, "{}", ending_.failure);
        host_.say(
            PERFPLUG_NOTE,
            "the recording has ended; waiting for {} to end too. A second Ctrl-C leaves it running",
            request_.command.front());
    }

    // Waits for the command, whose exit status becomes ours. Throws if the recording broke off.
    void report() {
        const Supervisor::Outcome outcome = supervisor_->wait_for_command();
        host_.set_exit_status(outcome.status);
        if (ending_.has_started) {
            unwinder_->processes().clean_up();
            std::vector<int32_t> survivors = capture_->surviving_children();
            if (outcome.has_left_command)
                survivors.insert(survivors.begin(), workload_->process().pid());
            name_survivors(host_, survivors);
            if (capture_->write_failure().empty()) sum_up(host_, request_, output_, *capture_);
        } else if (ending_.failure.empty()) {
            host_.say(PERFPLUG_NOTE, "nothing was recorded");
        }
        if (!ending_.failure.empty()) throw Error(ending_.failure);
        if (!outcome.was_interrupted) return;
        // A shell leaves its loop only if we die of the Ctrl-C that it got too.
        output_.discard();
        supervisor_.reset();
        signals_.reset();
        (void)std::raise(SIGINT);
    }

private:
    void start() {
        output_.claim();
        source_ = start_source(host_, request_, workload_pid(), exchange_);
        if (!settings_.empty()) tell_of_settings(host_, settings_);
        read_from_source();
        supervisor_.emplace(*source_, workload_ ? &*workload_ : nullptr, output_, *signals_,
                            request_);
        if (!workload_ && !request_.duration) host_.say(PERFPLUG_NOTE, "recording; Ctrl-C ends it");
    }

    void prepare_command() {
        const std::string& name = request_.command.front();
        const std::string path = find_program(name);
        if (path.empty() || !is_regular_file(path) || access(path.c_str(), X_OK) != 0) {
            host_.set_exit_status(path.empty() ? ChildProcess::not_found
                                               : ChildProcess::not_runnable);
            if (!path.empty())
                fail("{}: is no program that you may run; check its permissions", path);
            fail("{}: no such program{}", name,
                 is_regular_file(name) ? fmt::format(" in $PATH; did you mean ./{}?", name) : "");
        }
        if (request_.sets_runtime_flags) settings_ = runtime_settings(request_.command);
        workload_.emplace(request_.command, environment_with(settings_),
                          output_.is_standard_output());
    }

    std::optional<pid_t> workload_pid() {
        return workload_ ? std::optional(workload_->process().pid()) : std::nullopt;
    }

    // The header's command line tells later readers which flags the runtimes had.
    void read_from_source() const {
        WordList words = source_->words();
        if (workload_) words.emplace_back("--");
        std::vector<RuntimeSetting> settings;
        if (request_.targets.empty()) settings = frame_flags_in_environment();
        settings.insert(settings.end(), settings_.begin(), settings_.end());
        if (!settings.empty()) words.emplace_back("env");
        for (const RuntimeSetting& setting : settings) words.push_back(setting.text());
        words.insert(words.end(), request_.command.begin(), request_.command.end());
        for (const std::string& flag : frame_flags_of(source_->attached))
            words.insert(words.end(), {"#", flag});

        std::vector<const char*> line;
        for (const std::string& word : words) line.push_back(word.c_str());
        line.push_back(nullptr);
        host_.read_pipe({sizeof(perfplug_pipe), source_->data(), live_recording_name, line.data()});
    }

    void show_progress() {
        constexpr std::chrono::milliseconds interval(250);
        next_progress_ = Clock::now() + interval;
        host_.say(PERFPLUG_PROGRESS, "[{}]", describe_counts(*capture_));
    }

    std::string describe_write_failure() {
        const bool is_kept = output_.is_regular() && capture_->salvage();
        return fmt::format("{}: {}. {}ake room, give -o another place, or lower -F",
                           request_.output, capture_->write_failure(),
                           is_kept ? "What fitted is kept, and can be read; m" : "M");
    }

    Host host_;
    Request request_;
    OutputFile output_;
    std::vector<RuntimeSetting> settings_;
    std::optional<Workload> workload_;
    std::optional<StopSignals> signals_;
    FrameExchange exchange_;
    std::unique_ptr<Source> source_;
    std::optional<Supervisor> supervisor_;
    std::optional<LiveUnwinder> unwinder_;
    std::optional<Capture> capture_;
    Clock::time_point next_progress_;
    Supervisor::Ending ending_;
};

class RecordCommand {
public:
    explicit RecordCommand(Host host) : host_(host) {}

    void command(Operands operands) { recorder_.emplace(host_, Request(host_, operands)); }

    int begin(const perfplug_recording& recording) {
        if (!recorder_) return PERFPLUG_SKIP; // loaded with --plugin
        recorder_->begin(recording);
        return PERFPLUG_OK;
    }

    void unwind(const perfplug_sample& sample, perfplug_chain& chain) {
        recorder_->unwind(sample, chain);
    }
    void stack(const perfplug_chain& chain) { recorder_->unwinder().judge(chain); }
    void forget() { recorder_->forget_frames(); }
    int sample(const perfplug_sample& sample) {
        return recorder_->wants(sample) ? PERFPLUG_OK : PERFPLUG_SKIP;
    }
    void record(const perfplug_record& record) { recorder_->add(record); }
    void finish(const perfplug_profile& profile) { recorder_->finish(profile); }
    void report() { recorder_->report(); }

private:
    Host host_;
    std::optional<Recorder> recorder_;
};

} // namespace
} // namespace perfplug::record

const perfplug_plugin perfplug_entry = perfplug::define_plugin<perfplug::record::RecordCommand>({
    .name = "record",
    .summary = "record whole, named stacks of any program",
    .operands = "[[--] COMMAND...]",
    .options = perfplug::record::record_options,
    .needs = PERFPLUG_RECORDS | PERFPLUG_REGISTERS,
    .traits = PERFPLUG_RUNS_PROGRAM | PERFPLUG_COPIES_SAMPLES | PERFPLUG_SUMS_UP |
              PERFPLUG_STREAMS | PERFPLUG_HIDES_OPTIONS,
});
