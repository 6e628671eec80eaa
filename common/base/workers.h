// SPDX-License-Identifier: MIT
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace perfplug {

// How many CPUs this process may run on.
unsigned usable_cpus();

// The threads that -j allows beside the caller's. They start as tasks come, and run them in order.
class Workers {
public:
    struct Task;

    explicit Workers(unsigned most) : most_(most) {}
    ~Workers() { close(); }
    // Waits for the tasks that have begun, and drops the others.
    void close();

    unsigned count() const { return most_; }
    bool any() const { return most_ > 0; }
    void allow_one() {
        if (!any()) most_ = 1;
    }

    // For a worker alone, and before those of start(). It may never run, and what it throws is
    // lost.
    void post(std::function<void()> run);

    std::shared_ptr<Task> start(std::function<void()> run);
    // Runs the task unless a worker has begun it, and else other started ones until it is done.
    // Throws what it threw.
    void wait(Task& task);

private:
    using Lock = std::unique_lock<std::mutex>;

    std::shared_ptr<Task> add(std::function<void()> run, bool is_awaited);
    void perform(Task& task, Lock& lock);
    void serve();

    unsigned most_;
    std::mutex mutex_;
    std::condition_variable has_news_, has_finished_;
    std::deque<std::shared_ptr<Task>> tasks_; // that nobody has begun
    std::vector<std::thread> threads_;
    size_t idle_ = 0;
    bool is_closing_ = false;
};

} // namespace perfplug
