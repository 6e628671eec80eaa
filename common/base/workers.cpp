// SPDX-License-Identifier: MIT
#include "common/base/workers.h"

#include <utility>

namespace perfplug {

Workers::~Workers() {
    {
        const std::lock_guard lock(mutex_);
        is_closing_ = true;
    }
    has_news_.notify_all();
    for (std::thread& thread : threads_) thread.join();
}

void Workers::post(std::function<void()> task) {
    if (!any()) return;
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    if (tasks_.size() > idle_ && threads_.size() < most_)
        threads_.emplace_back([this] { serve(); });
    has_news_.notify_one();
}

void Workers::serve() {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
        ++idle_;
        has_news_.wait(lock, [&] { return is_closing_ || !tasks_.empty(); });
        --idle_;
        if (is_closing_) return;
        const std::function<void()> task = std::move(tasks_.front());
        tasks_.pop_front();
        lock.unlock();
        task();
    }
}

} // namespace perfplug
