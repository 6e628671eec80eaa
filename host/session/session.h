// SPDX-License-Identifier: MIT
// A run of perfplug, from its command line to its exit status.
#pragma once

#include <absl/container/node_hash_map.h>
#include <perfplug/host.h>

#include <deque>

#include "common/perf-data/reader.h"
#include "host/loader/command-line.h"
#include "host/session/feed.h"
#include "host/session/pass.h"

namespace perfplug {

class Session {
public:
    Session() = default;
    Session(const Session&) = delete;
    ~Session();

    void open(const perfplug_setup& setup, Words words);
    int task() const;
    void begin_feed(const perfplug_source& source);
    void finish();
    int exit_status() const;
    void set_exit_status(int status) { given_status_ = status; }

    // Does `action`, and keeps what it throws.
    template <class Action>
    void attempt(Action action) noexcept {
        try {
            action();
        } catch (...) {
            keep_exception();
        }
    }
    // Likewise, unless the session has failed or stopped.
    template <class Action>
    int guarded(Action action) noexcept {
        if (!messages_.failure() && !has_stopped_) attempt(action);
        return messages_.failure() ? messages_.failure()
               : has_stopped_      ? PERFPLUG_FAILED
                                   : PERFPLUG_OK;
    }

    // These four throw when there is none at the moment.
    Workspace& workspace();
    Frames& frames();
    Pass& pass();
    Feed& feed();

    Workers* workers() { return workspace_ ? &workspace_->workers : nullptr; }
    const Plugin* command() const { return line_ ? line_->command() : nullptr; }
    Messages& messages() { return messages_; }
    Output& output() { return output_; }
    bool use_default_output(const char* path);
    const Services& services() const { return services_; }
    const char* option(const Plugin* plugin, const char* name, std::optional<size_t> index) const;
    void queue(const char* path);
    void queue(const perfplug_pipe& pipe);
    void close_plugins();
    const perfplug_binary& view_of(const Binary& binary);

    bool is_reading_pipe() const { return is_reading_pipe_; }
    void stop_reading() { is_interrupted_ = true; }

private:
    struct QueuedInput {
        std::optional<std::string> path; // nothing stands for the user's recording
        Reader::Options options;
    };

    void keep_exception() noexcept;
    void open_plugins(uint32_t capabilities);
    void redirect_output(const std::string& path);
    void start_command();
    std::string input_path() const;
    void read(const std::string& path, Reader::Options options);
    void read_queued(bool until_fed);

    Messages messages_;
    Output output_;
    Services services_{};
    std::unique_ptr<CommandLine> line_;
    std::optional<Workspace> workspace_;
    std::optional<Frames> frames_;
    std::deque<QueuedInput> queued_;
    std::optional<Feed> feed_;
    std::optional<Pass> pass_;
    absl::node_hash_map<uint32_t, perfplug_binary> binary_views_; // by id
    int given_status_ = 0;
    bool has_findings_ = false, has_stopped_ = false;
    std::atomic<bool> is_reading_pipe_ = false, is_interrupted_ = false;
};

// The table of services, in services.cpp.
Services make_services(Session& session, uint32_t capabilities);

} // namespace perfplug
