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

// Of those that are watched: the alarm, and the pipe while it is full. The buffers follow.
constexpr size_t own_descriptors = 2;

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
    watched_ = {{alarm_.reader.get(), POLLIN, 0}, {-1, POLLOUT, 0}};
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

// False if the host reads no more.
bool Sampler::send_queue() {
    if (!has_prologue_ && stage_ != Stage::describing && stage_ != Stage::killed) {
        queue_.prepend(prologue_.bytes());
        prologue_ = ByteBuilder(std::endian::native);
        has_prologue_ = true;
    }
    if (!has_prologue_) return true;
    const bool is_read = queue_.send_to(pipe_.writer.get());
    watched_[1].fd = queue_.empty() ? -1 : pipe_.writer.get();
    return is_read;
}

void Sampler::wait(size_t watched_count, std::chrono::milliseconds limit) {
    poll(watched_.data(), watched_count, int(limit.count()));
    if (char ring = 0; watched_[0].revents) recv(alarm_.reader.get(), &ring, 1, MSG_DONTWAIT);
}

// Each thread that wakes may take a CPU from the program, so the host gets records in batches.
void Sampler::pass_on_records() {
    using namespace std::chrono_literals;
    constexpr size_t large_batch = 1 << 20;
    for (Clock::time_point next_batch; stage_ < Stage::stopping;) {
        const bool was_urgent = collector_->is_urgent();
        wait(watched_.size(), was_urgent ? 10ms : 30ms);
        collector_->collect();
        const bool is_due = was_urgent || !has_prologue_ || watched_[1].revents ||
                            queue_.size() >= large_batch || Clock::now() >= next_batch;
        if (!is_due) continue;
        next_batch = Clock::now() + 100ms;
        if (!send_queue()) return;
    }
}

void Sampler::run() {
    become_prompt();
    try {
        pass_on_records();
        collector_->finish(stage_ == Stage::stopping ? command_time_ : std::nullopt);
        while (stage_ == Stage::stopping && send_queue() && !queue_.empty())
            wait(own_descriptors, std::chrono::seconds(1));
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
                 "perfplug fell behind, so {} had only frame pointers to go by; record with a "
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
