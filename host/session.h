// SPDX-License-Identifier: MIT
// A run of perfplug, from its command line to its exit status.
#pragma once

#include <perfplug/host.h>

#include <deque>

#include "common/perf-data/reader.h"
#include "host/feed.h"
#include "host/recording.h"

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

    // Does `action` unless the session has failed or stopped, and keeps what it throws.
    template <class Action>
    int guarded(Action action) noexcept {
        if (!messages_.failure() && !has_stopped_) try {
                action();
            } catch (const Stop&) {
                has_stopped_ = true;
            } catch (const UsageError& error) {
                messages_.fail(PERFPLUG_USAGE, error.what());
            } catch (const std::bad_alloc&) {
                messages_.fail(
                    PERFPLUG_FAILED,
                    "out of memory; try a shorter recording, or a filter such as --time");
            } catch (const std::exception& error) {
                messages_.fail(PERFPLUG_FAILED, error.what());
            }
        return messages_.failure() ? messages_.failure()
               : has_stopped_      ? PERFPLUG_FAILED
                                   : PERFPLUG_OK;
    }

    // These three throw when there is none at the moment.
    Run& run();
    Recording& recording();
    Feed& feed();

    Messages& messages() { return messages_; }
    Output& output() { return output_; }
    const Services& services() const { return services_; }
    const char* option(const Plugin* plugin, const char* name, std::optional<size_t> index) const;
    void queue(const char* path);
    const perfplug_binary& shown(const Binary& binary);

    bool is_reading_pipe() const { return is_reading_pipe_; }
    void stop_reading() { is_interrupted_ = true; }

private:
    void open_plugins(uint32_t capabilities);
    void start_command();
    std::string input_path() const;
    void read(const std::string& path);
    void read_queued(bool until_fed);

    Messages messages_;
    Output output_;
    Services services_{};
    std::unique_ptr<CommandLine> line_;
    std::optional<Run> run_;
    std::deque<std::optional<std::string>> queued_; // nothing stands for the user's recording
    std::optional<Feed> feed_;
    std::optional<Recording> recording_;
    Arena arena_;
    IdTable<const perfplug_binary*> shown_binaries_;
    bool has_findings_ = false, has_stopped_ = false;
    std::atomic<bool> is_reading_pipe_ = false, is_interrupted_ = false;
};

// The table of services, in services.cpp.
Services make_services(Session& session, uint32_t capabilities);

} // namespace perfplug
