// SPDX-License-Identifier: MIT
#include "plugins/record/sampler/sampler.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/base/text.h"
#include "plugins/record/proc-files.h"
#include "plugins/record/prompt-thread.h"
#include "plugins/record/remedies.h"
#include "plugins/record/sampler/prologue.h"

namespace perfplug::record {
namespace {

constexpr std::chrono::milliseconds urgent_wait(10), usual_wait(40), longest_delay(15),
    longest_batch(100);

WaitTracing wait_tracing_for(const SamplerPlan& plan) {
    if (!plan.follows_waits) return WaitTracing::none;
    return plan.inherits ? WaitTracing::with_children : WaitTracing::of_threads;
}

} // namespace

// Tasks are described once their events run, so that no mapping falls between the two.
Sampler::Sampler(const Host& host, SamplerPlan plan, WordList target_words, FrameExchange& exchange)
    : plan_(std::move(plan)), target_words_(std::move(target_words)), exchange_(exchange) {
    // The command has been forked by now, and keeps the limits that the user set.
    for (const int resource : {RLIMIT_NOFILE, RLIMIT_MEMLOCK}) raise_limit(resource);
    if (plan_.may_use_bpf && (settings_.has_dump() || plan_.follows_waits))
        copier_ = BpfCopier::load(host, plan_.is_cpu_wide() && settings_.sees_kernel(),
                                  wait_tracing_for(plan_));
    if (WaitTracer* tracer = copier_ ? copier_->wait_tracer() : nullptr) {
        settings_.use_wait_tracer();
        if (plan_.command) tracer->look_at(*plan_.command);
    }
    while (!open_) try {
            open_.emplace(plan_, settings_, copier_.get());
        } catch (const Refusal& refusal) {
            if (!settings_.concede(refusal)) throw Error(settings_.explain(refusal));
        }
    if (copier_) copier_->copy_stacks_beyond(settings_.size_to_copy_beyond(), settings_.rate());
    host.say(PERFPLUG_DEBUG, "sampling as by {}", shell_words(words()));
    settings_.tell_concessions(host);
    if (const auto& tasks = open_->forbidden_tasks(); !tasks.empty())
        host.say(PERFPLUG_WARNING,
                 "left out {} that you may not record, such as {} ({}); run as root",
                 counted(tasks.size(), "thread"), status_field(tasks[0].tid, "Name"), tasks[0].tid);

    pipe_.make_roomy();
    collector_.emplace(plan_, settings_, *open_, queue_, copier_.get(), exchange);
    if (copier_) exchange.set_copier(&copier_->frame_lists());
    thread_ = std::async(std::launch::async, [this] { run(); });
    try {
        send_prologue();
    } catch (...) {
        Sampler::kill();
        throw;
    }
}

Sampler::~Sampler() {
    exchange_.set_copier(nullptr);
    Sampler::kill();
}

// A thread that sleeps through the recording is in no record of the kernel's. So each gets an empty
// sample, from which its time counts.
void Sampler::call_the_roll(std::vector<ExistingTask> tasks, RecordMaker& maker) {
    if (plan_.is_cpu_wide()) tasks = tasks_to_follow(plan_, std::move(tasks));
    HashSet<int32_t> runnable;
    std::erase_if(tasks, [&](const ExistingTask& task) {
        const char state = scheduler_state(task.tid);
        if (state == 'R') runnable.insert(task.tid);
        return !state || state == 'Z' || state == 'X' ||
               std::ranges::count(open_->forbidden_tasks(), task.tid, &ExistingTask::tid);
    });
    const std::lock_guard lock(draining_);
    if (has_drained_) return;
    std::vector<Occasion> present;
    const uint64_t now = time_by(plan_.clock);
    for (const ExistingTask& task : tasks) {
        present.push_back({task.pid, task.tid, now});
        const perfplug_state state =
            runnable.contains(task.tid) ? PERFPLUG_RUNNABLE : PERFPLUG_ASLEEP;
        queue_.append(maker.unsampled(present.back(), 1, state));
    }
    look_again(present);
}

void Sampler::send_prologue() {
    ByteBuilder prologue(std::endian::native);
    const std::deque<Event> events = settings_.events();
    RecordMaker maker(events.front());
    describe_recording(events, prologue);
    if (settings_.sees_kernel()) describe_kernel(maker, prologue);
    if (!plan_.command) {
        open_->enable();
        if (plan_.is_cpu_wide() && settings_.sees_kernel()) describe_bpf_programs(maker, prologue);
        const std::vector<ExistingTask> tasks = tasks_of(plan_);
        if (plan_.follows_waits) call_the_roll(tasks, maker);
        describe_tasks(tasks, maker, prologue);
        if (!plan_.is_cpu_wide() && !plan_.user)
            for (const ExistingTask& task : tasks) attached.insert(task.pid);
    }
    queue_.start_sending(prologue.append(maker.marker(RECORD_FINISHED_INIT)).bytes());
}

WordList Sampler::words() const {
    WordList words = settings_.words();
    if (!copier_ && (settings_.has_dump() || plan_.follows_waits)) words.emplace_back("--no-bpf");
    words.insert(words.end(), target_words_.begin(), target_words_.end());
    return words;
}

void Sampler::stop(std::optional<std::chrono::nanoseconds> command_time) {
    if (is_stopping_) return;
    command_time_ = command_time;
    is_stopping_ = true;
    shutdown(alarm_.writer.get(), SHUT_WR);
}

void Sampler::kill() {
    Sampler::stop(std::nullopt);
    queue_.abandon();
}

// Each thread that wakes may take a CPU from the program, so the host gets records in batches.
void Sampler::drain() {
    const bool was_urgent = is_urgent();
    collector_->collect();
    const Clock::time_point now = last_drain_ = Clock::now();
    if (!was_urgent && now < batch_end_) return;
    batch_end_ = now + longest_batch;
    queue_.flush();
}

// A thread that has used its share of a crowded machine may wait for longer than the buffers last.
// Another, which has used next to none, gets a CPU at once.
void Sampler::stand_by() {
    become_prompt();
    while (!is_stopping_ && Clock::now() < crowded_until_.load()) {
        std::this_thread::sleep_for(urgent_wait);
        const std::unique_lock lock(draining_, std::try_to_lock);
        if (lock && !has_drained_ && Clock::now() >= last_drain_ + 2 * urgent_wait) drain();
    }
}

void Sampler::call_for_help() {
    constexpr size_t helpers = 4;
    constexpr std::chrono::seconds time_of_help(3);
    if (Clock::now() >= crowded_until_.load()) dismiss_helpers();
    crowded_until_ = Clock::now() + time_of_help;
    while (helpers_.size() < helpers)
        helpers_.push_back(std::async(std::launch::async, [this] { stand_by(); }));
}

void Sampler::dismiss_helpers() {
    crowded_until_ = Clock::time_point();
    for (std::future<void>& helper : std::exchange(helpers_, {})) helper.get();
}

// The kernel wakes us only for a buffer that fills, and can't be told otherwise later. So while
// frames are copied from outside, we look whenever a sample is due.
void Sampler::wait_for_records(std::span<pollfd> watched, Clock::time_point due) {
    for (std::unique_lock lock(draining_);; collector_->collect()) {
        const auto left = std::max<std::chrono::nanoseconds>(due - Clock::now(), {});
        const auto wait = std::min(left, collector_->until_sample_is_wanted().value_or(left));
        const timespec timeout{.tv_sec = 0, .tv_nsec = wait.count()};
        lock.unlock();
        if (ppoll(watched.data(), watched.size(), &timeout, nullptr) != 0 || wait == left) return;
        lock.lock();
    }
}

void Sampler::keep_draining() {
    prctl(PR_SET_TIMERSLACK, 1);
    std::vector<pollfd> watched = {{alarm_.reader.get(), POLLIN, 0}};
    for (const Channel channel : all_channels)
        for (const OpenEvents::Buffer& buffer : open_->buffers(channel))
            watched.push_back({buffer.ring.descriptor(), POLLIN, 0});
    if (copier_) watched.push_back({copier_->descriptor(), POLLIN, 0});

    for (auto wait = urgent_wait; !is_stopping_ && !queue_.has_ended();) {
        const Clock::time_point due = Clock::now() + wait;
        wait_for_records(watched, due);
        std::unique_lock lock(draining_);
        drain();
        const WaitCollector* waits = collector_->waits();
        const bool is_busy =
            (waits && waits->is_busy()) || Clock::now() < collects_often_until_.load();
        wait = is_urgent() || is_busy ? urgent_wait : usual_wait;
        lock.unlock();
        if (Clock::now() >= due + longest_delay) call_for_help();
    }
    dismiss_helpers();
}

void Sampler::run() {
    become_prompt();
    try {
        keep_draining();
        collector_->finish(is_stopping_ ? command_time_ : std::nullopt);
    } catch (const std::exception& error) {
        failure_ = fmt::format("the kernel's records could not be read: {}", error.what());
    }
    const std::lock_guard lock(draining_);
    queue_.close();
    has_drained_ = true;
}

void Sampler::say_last_words(const Host& host) const {
    if (copier_) copier_->say_last_words(host);
    const RingCollector::Shortfall& shortfall = collector_->shortfall();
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
                 "lost {} of switches to full buffers, so some time is [unsampled] or in the wrong "
                 "state; {}",
                 counted(shortfall.lost_switches, "record"), locked_memory_remedy);
}

} // namespace perfplug::record
