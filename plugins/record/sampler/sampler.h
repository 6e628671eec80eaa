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
    Sampler(const Host& host, SamplerPlan plan, WordList target_words);
    ~Sampler() override;

    WordList words() const override;
    int data() const override { return pipe_.reader.get(); }
    bool nudge() override { return true; }
    std::chrono::milliseconds nudge_interval() const override { return std::chrono::hours(1); }
    void stop(std::optional<std::chrono::nanoseconds> command_time) override;
    void kill() override;
    bool has_ended() override { return has_ended_; }
    std::string failure() const override { return failure_; }
    uint64_t end_time() const override { return collector_->end_time(); }
    void say_last_words(const Host& host) const override;

private:
    enum class Stage : uint8_t { describing, recording, stopping, killed };

    void open_events();
    void make_prologue();
    void advance_to(Stage stage);
    void run();
    void pass_on_records();
    bool send_queue();
    void wait(size_t watched_count, std::chrono::milliseconds limit);

    SamplerPlan plan_;
    WordList target_words_;
    SamplerSettings settings_{plan_};
    std::optional<OpenEvents> open_;
    Pipe pipe_, alarm_;
    RecordQueue queue_;
    std::optional<Collector> collector_;
    std::vector<pollfd> watched_;

    // The thread reads these once `stage_` says that they are set.
    ByteBuilder prologue_{std::endian::native};
    std::optional<std::chrono::nanoseconds> command_time_;
    std::atomic<Stage> stage_ = Stage::describing;

    bool has_prologue_ = false;
    std::string failure_;
    std::atomic<bool> has_ended_ = false;
    std::future<void> thread_;
};

} // namespace perfplug::record
