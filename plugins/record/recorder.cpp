// SPDX-License-Identifier: MIT
#include "plugins/record/recorder.h"

#include <fmt/format.h>

#include "common/base/text.h"
#include "common/perf-data/attr.h"
#include "common/profile/labels.h"
#include "plugins/record/jvm.h"
#include "plugins/record/perf-start.h"

namespace perfplug::record {
namespace {

std::string describe(const SampleCounts& counts) {
    const std::string text =
        fmt::format("{}, {} lost", counted(counts.written, "sample"), counts.lost());
    return counts.written
               ? fmt::format("{}, {} trusted", text, percent(counts.trusted, counts.written))
               : text;
}

std::string describe_size(uint64_t bytes) {
    constexpr double kilo = 1000;
    return bytes < kilo * kilo ? fmt::format("{:.0f} kB", double(bytes) / kilo)
                               : fmt::format("{:.1f} MB", double(bytes) / kilo / kilo);
}

} // namespace

Recorder::Recorder(Host host, Request request)
    : host_(host), request_(std::move(request)), output_(request_.output) {
    if (!request_.command.empty()) prepare_command();
    // Now too, because a JVM may end before the recording does.
    if (request_.sets_runtime_flags) ask_jvms({request_.attached.begin(), request_.attached.end()});
    perf_ = start_perf(host_, request_, workload_pid());
    output_.create();
    if (!settings_.empty()) tell_of_settings(host_, settings_);
    read_from_perf();
    supervisor_.emplace(*perf_, workload_ ? &*workload_ : nullptr, request_);
    if (!workload_ && !request_.duration) host_.say(PERFPLUG_NOTE, "recording; Ctrl-C ends it");
}

void Recorder::prepare_command() {
    const std::string& name = request_.command.front();
    const std::string path = find_program(name);
    if (path.empty() || !is_regular_file(path) || access(path.c_str(), X_OK) != 0) {
        host_.set_exit_status(path.empty() ? ChildProcess::not_found : ChildProcess::not_runnable);
        if (!path.empty()) fail("{}: is no program that you may run; check its permissions", path);
        fail("{}: no such program{}", name,
             is_regular_file(name) ? fmt::format(" in $PATH; did you mean ./{}?", name) : "");
    }
    if (request_.sets_runtime_flags) settings_ = runtime_settings(request_.command);
    workload_.emplace(request_.command, environment_with(settings_), output_.is_standard_output());
}

std::optional<pid_t> Recorder::workload_pid() {
    return workload_ ? std::optional(workload_->process().pid()) : std::nullopt;
}

void Recorder::ask_jvms(const std::set<int32_t>& pids) const {
    for (const int32_t pid : pids) {
        if (!is_running_jvm(pid)) continue;
        if (request_.sets_runtime_flags)
            ask_for_perf_map(host_, pid);
        else
            host_.say(PERFPLUG_NOTE, "`jcmd {} Compiler.perfmap` has that JVM name its methods",
                      pid);
    }
}

// The header's command line tells later readers which flags the runtimes had.
void Recorder::read_from_perf() const {
    WordList words = perf_->words();
    if (workload_) words.emplace_back("--");
    if (!settings_.empty()) words.emplace_back("env");
    for (const RuntimeSetting& setting : settings_) words.push_back(setting.text());
    words.insert(words.end(), request_.command.begin(), request_.command.end());
    if (all_jvms_keep_frame_pointers(request_.attached))
        words.insert(words.end(), {"#", std::string(preserve_frame_pointer)});

    std::vector<const char*> line;
    for (const std::string& word : words) line.push_back(word.c_str());
    line.push_back(nullptr);
    host_.read_pipe({sizeof(perfplug_pipe), perf_->data(), "perf record", line.data()});
}

void Recorder::begin(const perfplug_recording& recording) try {
    capture_.emplace(host_, request_, recording, output_.stream(), workload_pid());
    // Where it can, perf gives the kernel up by itself.
    const perfplug_event& event = *events_of(recording).front();
    if (request_.events.empty() &&
        decode_attr(bytes_of(event.attr, event.attr_size), std::endian::native).exclude_kernel)
        host_.say(PERFPLUG_NOTE, "{}", kernel_is_left_out);
    show_progress();
} catch (const WriteFailed& failure) {
    fail("{}: {}; make room, or give -o another place", request_.output, failure.what());
}

bool Recorder::wants(const perfplug_sample& sample) const {
    return !capture_->is_before_exec(sample.thread->pid);
}

void Recorder::add(const perfplug_record& record) {
    capture_->add(record);
    if (!capture_->write_failure().empty()) supervisor_->stop_recording();
    if (record.type == RECORD_FINISHED_ROUND && Clock::now() >= next_progress_) show_progress();
}

void Recorder::show_progress() {
    constexpr std::chrono::milliseconds interval(250);
    next_progress_ = Clock::now() + interval;
    host_.say(PERFPLUG_PROGRESS, "[{}]", describe(capture_->counts()));
}

void Recorder::finish() {
    perf_->hang_up();
    const Supervisor::Ending ending = supervisor_->wait_for_ending();
    ask_jvms(capture_->jit_maps().sampled_processes());
    capture_->finish(ending.time);
    if (!capture_->write_failure().empty())
        failure_ = describe_write_failure();
    else if (!ending.perf_failure.empty())
        failure_ = fmt::format(
            "{}. What it had recorded is kept; record again for the rest, with "
            "-v to see perf's options",
            ending.perf_failure);
    else if (const std::string said = perf_->messages(); !said.empty())
        host_.say(PERFPLUG_DEBUG, "perf said: {}", said);
    if (!ending.command_still_runs) return;
    if (!failure_.empty()) host_.say(PERFPLUG_WARNING, "{}", failure_);
    host_.say(PERFPLUG_NOTE, "the recording has ended; waiting for {} to end too",
              request_.command.front());
}

std::string Recorder::describe_write_failure() {
    const bool is_kept = output_.is_regular() && capture_->salvage();
    return fmt::format("{}: {}. {}ake room, give -o another place, or lower -F", request_.output,
                       capture_->write_failure(),
                       is_kept ? "What fitted is kept, and can be read; m" : "M");
}

void Recorder::report() {
    const int status = supervisor_->wait_for_command();
    host_.set_exit_status(status);
    if (!settings_.empty()) capture_->jit_maps().remove_logs();
    if (capture_->write_failure().empty()) sum_up(status);
    if (!failure_.empty()) throw Error(failure_);
    if (!supervisor_->was_interrupted()) return;
    // A shell leaves its loop only if we die of the Ctrl-C that it got too.
    supervisor_.reset();
    (void)std::raise(SIGINT);
}

// Nothing where another message has given the cause.
void Recorder::explain_lack_of_samples(int status) const {
    if (capture_->counts().lost() || status == ChildProcess::not_found ||
        status == ChildProcess::not_runnable)
        return;
    const bool is_filtered =
        std::ranges::any_of(std::array{"comms", "dsos", "symbols", "focus", "ignore"},
                            [&](const char* option) { return host_.flag(option); });
    if (is_filtered)
        host_.say(PERFPLUG_NOTE, "no sample passed the filters; record without, and filter later");
    else if (request_.is_off_cpu)
        host_.say(PERFPLUG_NOTE,
                  "no thread went to sleep in that time, and a sleep that began earlier is not "
                  "seen; a debugger shows where a stuck process waits");
    else
        host_.say(PERFPLUG_NOTE,
                  "nothing ran for long enough to be sampled; record for longer, raise -F, or see "
                  "where it waits with --off-cpu");
}

void Recorder::sum_up(int status) {
    constexpr uint64_t percent_to_trust = 97;
    const SampleCounts& counts = capture_->counts();
    host_.say(PERFPLUG_NOTE, "wrote {} ({}): {}",
              output_.is_standard_output() ? "the recording" : request_.output,
              describe_size(capture_->size()), describe(counts));
    if (counts.written == 0) return explain_lack_of_samples(status);
    if (!output_.is_regular()) return;
    const std::string input =
        request_.output == default_output ? "" : " -i " + shell_words({request_.output});
    if (100 * counts.trusted < percent_to_trust * counts.written)
        host_.say(PERFPLUG_NOTE, "`perfplug health{}` says what is wrong with the other stacks",
                  input);
    host_.say(PERFPLUG_NOTE, "next: perfplug flamegraph{}", input);
}

} // namespace perfplug::record
