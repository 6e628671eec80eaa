// SPDX-License-Identifier: MIT
#pragma once

#include <poll.h>

#include <atomic>
#include <future>

#include "plugins/record/sampler/collector.h"
#include "plugins/record/source.h"

namespace perfplug::record {

// Samples with perf_event_open. Unlike perf, it asks for the kernel's chain and a dump together. A
// thread of its own empties the buffers, and never waits for the host.
class Sampler final : public Source {
public:
    // Throws an Error with the cause and the remedy.
    Sampler(const Host& host, SamplerPlan plan, WordList target_words, FrameExchange& exchange);
    ~Sampler() override;

    WordList words() const override;
    int data() const override { return pipe_.reader.get(); }
    bool nudge() override { return true; }
    std::chrono::milliseconds nudge_interval() const override { return std::chrono::hours(1); }
    void hurry(bool for_host) override {
        (for_host ? hurries_until_ : collects_often_until_) =
            Clock::now() + std::chrono::seconds(2);
    }
    BpfCopier* copier() override { return copier_.get(); }
    void look_again(const std::vector<Occasion>& threads) override {
        collector_->waits()->look_again(threads);
    }
    void stop(std::optional<std::chrono::nanoseconds> command_time) override;
    void kill() override;
    bool has_ended() override { return has_drained_ && queue_.has_ended(); }
    std::string failure() const override { return failure_; }
    uint64_t end_time() const override { return collector_->end_time(); }
    void say_last_words(const Host& host) const override;

private:
    void send_prologue();
    void call_the_roll(std::vector<ExistingTask> tasks, RecordMaker& maker);
    bool is_urgent() const {
        return collector_->is_urgent() || Clock::now() < hurries_until_.load();
    }
    void drain();
    void stand_by();
    void call_for_help();
    void dismiss_helpers();
    void wait_for_records(std::span<pollfd> watched, Clock::time_point due);
    void keep_draining();
    void run();

    SamplerPlan plan_;
    WordList target_words_;
    FrameExchange& exchange_;
    SamplerSettings settings_{plan_};
    std::unique_ptr<BpfCopier> copier_; // or null
    std::optional<OpenEvents> open_;
    Pipe pipe_, alarm_;
    RecordQueue queue_{pipe_.writer.get()};

    std::mutex draining_; // guards these three, and adding to the queue
    std::optional<RingCollector> collector_;
    Clock::time_point last_drain_, batch_end_;

    std::optional<std::chrono::nanoseconds> command_time_; // is set before `is_stopping_`
    std::atomic<bool> is_stopping_ = false, has_drained_ = false;
    std::string failure_;
    std::atomic<Clock::time_point> crowded_until_{}, hurries_until_{}, collects_often_until_{};
    std::vector<std::future<void>> helpers_;
    std::future<void> thread_;
};

} // namespace perfplug::record
