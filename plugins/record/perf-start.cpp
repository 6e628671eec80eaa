// SPDX-License-Identifier: MIT
#include "plugins/record/perf-start.h"

#include <csignal>

#include "common/base/text.h"
#include "common/perf-data/off-cpu-event.h"
#include "common/profile/labels.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

constexpr const char* memory_remedy = "raise `ulimit -l` or kernel.perf_event_mlock_kb";

// Why perf would not start. It has one exit status for all, so its words have to tell.
enum class Refusal : uint8_t { locked_memory, permission, build_ids, other };

Refusal refusal_in(std::string_view messages) {
    const auto has = [&](std::string_view words) { return messages.find(words) != messages.npos; };
    if (has("error mapping pages") || has("failed to mmap")) return Refusal::locked_memory;
    if (has("perf_event_paranoid setting") || has("No permission to enable") ||
        has("Permission denied") || has("Operation not permitted"))
        return has("tracing") ? Refusal::other : Refusal::permission;
    return has("build id in mmap") || has("buildid-mmap") ? Refusal::build_ids : Refusal::other;
}

// One way to run perf. It begins with the best, and gives up what the machine refuses.
class PerfSettings {
public:
    PerfSettings(const Request& request, std::optional<pid_t> workload)
        : request_(request),
          workload_(workload),
          uses_counters_(request.events.empty() && !request.is_off_cpu && has_uniform_counters()) {}

    WordList words() const;
    // False if there is nothing left to give up.
    bool concede(Refusal refusal);
    void tell_concessions(const Host& host) const;

private:
    Sampling sampling() const { return choose_sampling(limits_, request_.wishes); }
    uint64_t buffer_size() const { return uint64_t{sampling().buffer_pages} * limits_.page_size; }

    const Request& request_;
    std::optional<pid_t> workload_;
    MachineLimits limits_ = limits_of_this_machine();
    bool uses_counters_, asks_for_build_ids_ = true, is_user_only_ = false;
};

WordList PerfSettings::words() const {
    const Sampling chosen = sampling();
    const SamplingWishes& wishes = request_.wishes;
    WordList words = {"perf", "record"};
    const auto add = [&](const WordList& more) {
        words.insert(words.end(), more.begin(), more.end());
    };
    // Threads switch in the kernel. Without the `k`, a perf that may not look there would quietly
    // record nothing.
    if (request_.is_off_cpu)
        add({"-e", fmt::format("context-switches/period=1,name={}/k", off_cpu_event_name),
             "--period", "--switch-events"});
    else if (request_.events.empty())
        add({"-e", uses_counters_ ? "cycles" : "cpu-clock"});
    add(request_.events);
    if (request_.is_off_cpu && !request_.names_clock) add({"-k", "monotonic"});
    if (!wishes.rate) add({"-F", std::to_string(chosen.rate)});
    if (!wishes.dump_size) add({"--call-graph", fmt::format("dwarf,{}", chosen.dump_size)});
    if (!wishes.sizes_buffers) add({"-m", std::to_string(chosen.buffer_pages)});
    if (is_user_only_) add({"--all-user", "--user-callchains"});
    if (asks_for_build_ids_) add({"--buildid-mmap"});
    // perf takes up to a second to stop the thread that watches for BPF programs.
    if (!wishes.is_system_wide) add({"--no-bpf-event"});
    add(request_.passed_on);
    add(request_.targets);
    if (request_.targets.empty() && workload_) add({"-p", std::to_string(*workload_)});
    return words;
}

bool PerfSettings::concede(Refusal refusal) {
    constexpr uint64_t smallest_buffer = 128 << 10; // for a sample with the largest dump
    if (refusal == Refusal::locked_memory) {
        if (request_.wishes.sizes_buffers || buffer_size() <= smallest_buffer) return false;
        limits_.lockable_bytes = buffer_size() * limits_.cpus; // leaves no room for the header
        return true;
    }
    if (refusal == Refusal::build_ids) return std::exchange(asks_for_build_ids_, false);
    if (refusal == Refusal::permission && !request_.is_off_cpu && !is_user_only_)
        return is_user_only_ = true;
    return std::exchange(uses_counters_, false);
}

void PerfSettings::tell_concessions(const Host& host) const {
    const Sampling chosen = sampling();
    if (chosen.is_cramped)
        host.say(PERFPLUG_NOTE,
                 "with buffers of {} KiB a CPU, sampling at {} Hz with {} bytes of stack; for "
                 "more, {}",
                 buffer_size() >> 10, chosen.rate, chosen.dump_size,
                 limits_.lockable_bytes == UINT64_MAX ? "give a larger -m" : memory_remedy);
    if (is_user_only_) host.say(PERFPLUG_NOTE, "{}", kernel_is_left_out);
}

std::string explain_lack_of_permission(const Request& request) {
    const bool is_cpu_wide =
        request.wishes.is_system_wide || std::ranges::count(request.targets, "-C");
    const int needed = is_cpu_wide ? 0 : request.is_off_cpu ? 1 : 2;
    const char* what = is_cpu_wide ? "whole CPUs" : request.is_off_cpu ? "switches" : "a program";
    const int64_t paranoid = kernel_setting("perf_event_paranoid").value_or(needed);
    if (paranoid > needed)
        return fmt::format(
            "no permission to record {}: kernel.perf_event_paranoid is {}. Run as "
            "root, or `sudo sysctl kernel.perf_event_paranoid={}`",
            what, paranoid, needed);
    return fmt::format(
        "no permission to record this, with kernel.perf_event_paranoid at {}. The "
        "kernel's events and other users' processes take root; a container also "
        "needs CAP_PERFMON, and a seccomp profile that allows perf_event_open",
        paranoid);
}

[[noreturn]] void fail_to_start(const PerfProcess& perf, const Request& request) {
    switch (refusal_in(perf.messages())) {
    case Refusal::locked_memory:
        fail(
            "perf may not lock the memory for its buffers; {}, end your other recordings, or "
            "give a smaller -m",
            memory_remedy);
    case Refusal::permission: throw Error(explain_lack_of_permission(request));
    default: fail("{}; nothing was recorded, and -v shows perf's options", describe_failure(perf));
    }
}

} // namespace

std::unique_ptr<PerfProcess> start_perf(const Host& host, const Request& request,
                                        std::optional<pid_t> workload) {
    if (find_program("perf").empty())
        fail(
            "there is no perf in $PATH; install it: the package is linux-perf on Debian, "
            "linux-tools-generic on Ubuntu, and perf on most others");
    for (const int32_t pid : request.attached)
        if (has_exited(pid)) fail("cannot record {}: there is no such process", pid);

    for (PerfSettings settings(request, workload);;) {
        auto perf = std::make_unique<PerfProcess>(settings.words());
        host.say(PERFPLUG_DEBUG, "running {}", shell_words(perf->words()));
        if (perf->wait_for_data()) {
            settings.tell_concessions(host);
            return perf;
        }
        host.say(PERFPLUG_DEBUG, "perf said: {}", perf->messages());
        if (!settings.concede(refusal_in(perf->messages()))) fail_to_start(*perf, request);
    }
}

std::string describe_failure(const PerfProcess& perf) {
    constexpr size_t longest_quote = 400;
    const int signal = perf.signal();
    const std::string end =
        signal ? fmt::format("perf died of signal {} ({})", signal, strsignal(signal))
               : fmt::format("perf ended with status {}", perf.status());
    const std::string messages = shortened(perf.messages(), longest_quote);
    return messages.empty() ? end : fmt::format("{} and said \"{}\"", end, messages);
}

std::string shell_words(const WordList& words) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) || std::string_view("%+,-./:=@_").find(char(c)) != std::string::npos;
    };
    std::string line;
    for (const std::string& word : words) {
        if (!line.empty()) line += ' ';
        if (!word.empty() && std::ranges::all_of(word, is_plain)) {
            line += word;
            continue;
        }
        line += '\'';
        for (const char c : word) line += c == '\'' ? std::string("'\\''") : std::string(1, c);
        line += '\'';
    }
    return line;
}

} // namespace perfplug::record
