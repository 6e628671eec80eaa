// SPDX-License-Identifier: MIT
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace perfplug {

// The threads that -j allows beside the caller's. They start as tasks come, and run them in order.
class Workers {
public:
    explicit Workers(unsigned most) : most_(most) {}
    // Waits for the tasks that have begun, and drops the others.
    ~Workers();

    bool any() const { return most_ > 0; }
    void allow_one() {
        if (!any()) most_ = 1;
    }

    // The task may never run, and may not throw.
    void post(std::function<void()> task);

    // If no worker has begun the task when its result is needed, the waiting thread runs it.
    template <class Task>
    auto start(Task task) {
        auto result = std::async(std::launch::deferred, std::move(task)).share();
        post([result] { result.wait(); });
        return result;
    }

private:
    void serve();

    unsigned most_;
    std::mutex mutex_;
    std::condition_variable has_news_;
    std::deque<std::function<void()>> tasks_;
    std::vector<std::thread> threads_;
    size_t idle_ = 0;
    bool is_closing_ = false;
};

} // namespace perfplug
