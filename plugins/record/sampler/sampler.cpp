// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/sampler.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "common/base/text.h"
#include "plugins/record/proc-files.h"
#include "plugins/record/remedies.h"
#include "plugins/record/sampler/prologue.h"

namespace perfplug::record {
namespace {

// The command has been forked by now, and keeps the limits that the user set.
void raise_limits() {
    for (const auto resource : {RLIMIT_NOFILE, RLIMIT_MEMLOCK})
        if (rlimit limit{}; getrlimit(resource, &limit) == 0) {
            limit.rlim_cur = limit.rlim_max;
            setrlimit(resource, &limit);
        }
}

// Among hundreds of busy threads, this one must run before the buffers fill. From Linux 6.12 on,
// anyone may ask for a short slice, and then gets the CPU soon after waking. Root gets it at once.
void become_prompt() {
    constexpr int highest_priority = -20;
    constexpr uint64_t shortest_slice = 100'000; // nanoseconds
    setpriority(PRIO_PROCESS, gettid(), highest_priority);
    struct { // struct sched_attr, which older C libraries lack
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attr{};
    if (syscall(SYS_sched_getattr, 0, &attr, sizeof attr, 0) != 0) return;
    attr.runtime = shortest_slice;
    syscall(SYS_sched_setattr, 0, &attr, 0);
}

} // namespace

// Tasks are described once their events run, so that no mapping falls between the two.
Sampler::Sampler(const Host& host, SamplerPlan plan, WordList target_words)
    : plan_(std::move(plan)), target_words_(std::move(target_words)) {
    raise_limits();
    open_events();
    host.say(PERFPLUG_DEBUG, "sampling as by {}", shell_words(words()));
    settings_.tell_concessions(host);
    if (const auto& tasks = open_->forbidden_tasks(); !tasks.empty())
        host.say(PERFPLUG_WARNING,
                 "left out {} that you may not record, such as {} ({}); run as root",
                 counted(tasks.size(), "thread"), status_field(tasks[0].tid, "Name"), tasks[0].tid);

    pipe_.make_roomy();
    collector_.emplace(plan_, settings_, *open_, queue_);
    watched_ = {{alarm_.reader.get(), POLLIN, 0}, {pipe_.writer.get(), POLLOUT, 0}};
    for (const Channel channel : all_channels)
        for (const OpenEvents::Buffer& buffer : open_->buffers(channel))
            watched_.push_back({buffer.ring.descriptor(), POLLIN, 0});
    thread_ = std::async(std::launch::async, [this] { run(); });
    try {
        make_prologue();
    } catch (...) {
        advance_to(Stage::killed);
        throw;
    }
    advance_to(Stage::recording);
}

Sampler::~Sampler() {
    advance_to(Stage::killed);
}

void Sampler::open_events() {
    while (!open_) try {
            open_.emplace(plan_, settings_);
        } catch (const Refusal& refusal) {
            settings_.concede(refusal);
        }
}

void Sampler::make_prologue() {
    const std::deque<Event> events = settings_.events();
    RecordMaker maker(events.front());
    describe_recording(events, prologue_);
    if (settings_.sees_kernel()) describe_kernel(maker, prologue_);
    if (!plan_.command) {
        open_->enable();
        if (plan_.is_cpu_wide() && settings_.sees_kernel()) describe_bpf_programs(maker, prologue_);
        describe_tasks(tasks_of(plan_), maker, prologue_);
    }
    prologue_.append(maker.marker(RECORD_FINISHED_INIT));
}

WordList Sampler::words() const {
    WordList words = settings_.words();
    words.insert(words.end(), target_words_.begin(), target_words_.end());
    return words;
}

void Sampler::advance_to(Stage stage) {
    stage_ = stage;
    send(alarm_.writer.get(), "!", 1, MSG_DONTWAIT);
}

void Sampler::stop(std::optional<std::chrono::nanoseconds> command_time) {
    command_time_ = command_time;
    advance_to(Stage::stopping);
}

void Sampler::kill() {
    advance_to(Stage::killed);
}

// A binary may be gone soon after it was mapped, so records can't wait for their buffer to fill.
// False if the host reads no more.
bool Sampler::wait_and_send(bool watches_buffers) {
    constexpr int longest_wait = 20; // milliseconds
    if (!has_prologue_ && stage_ != Stage::describing && stage_ != Stage::killed) {
        queue_.prepend(prologue_.bytes());
        prologue_ = ByteBuilder(std::endian::native);
        has_prologue_ = true;
    }
    if (has_prologue_ && !queue_.send_to(pipe_.writer.get())) return false;
    if (!watches_buffers && queue_.empty()) return true;
    watched_[1].fd = has_prologue_ && !queue_.empty() ? pipe_.writer.get() : -1;
    poll(watched_.data(), watches_buffers ? watched_.size() : 2, longest_wait);
    if (char ring = 0; watched_[0].revents) recv(alarm_.reader.get(), &ring, 1, MSG_DONTWAIT);
    return true;
}

void Sampler::run() {
    become_prompt();
    try {
        while (stage_ < Stage::stopping && wait_and_send(true)) collector_->collect();
        collector_->finish(stage_ == Stage::stopping ? command_time_ : std::nullopt);
        while (stage_ == Stage::stopping && wait_and_send(false) && !queue_.empty()) continue;
    } catch (const std::exception& error) {
        failure_ = fmt::format("the kernel's records could not be read: {}", error.what());
    }
    shutdown(pipe_.writer.get(), SHUT_WR);
    has_ended_ = true;
}

void Sampler::say_last_words(const Host& host) const {
    const Collector::Shortfall& shortfall = collector_->shortfall();
    if (shortfall.dropped_dumps)
        host.say(PERFPLUG_WARNING,
                 "unwinding fell behind, so {} had only frame pointers to go by; record with a "
                 "lower -F, or fewer events",
                 counted(shortfall.dropped_dumps, "sample"));
    if (shortfall.lost_side_band)
        host.say(
            PERFPLUG_WARNING,
            "lost {} of tasks and mappings to full buffers, so some code may lack its name; {}",
            counted(shortfall.lost_side_band, "record"), locked_memory_remedy);
    if (shortfall.lost_switches)
        host.say(PERFPLUG_WARNING,
                 "lost {} of switches to full buffers, and the sleeps between them; {}",
                 counted(shortfall.lost_switches, "record"), locked_memory_remedy);
}

} // namespace perfplug::record
