// SPDX-License-Identifier: MIT
#include "common/base/workers.h"

#include <sched.h>

#include <algorithm>
#include <utility>

namespace perfplug {

unsigned usable_cpus() {
    cpu_set_t allowed[8]; // for the kernel's largest NR_CPUS
    return sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed)
                                                              : 1;
}

namespace {
thread_local unsigned tasks_on_stack = 0;
} // namespace

struct Workers::Task {
    std::function<void()> run; // empty once it has begun
    bool is_awaited = false, is_done = false;
    std::exception_ptr failure = nullptr;
};

void Workers::close() {
    {
        const Lock lock(mutex_);
        is_closing_ = true;
    }
    has_news_.notify_all();
    for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

std::shared_ptr<Workers::Task> Workers::add(std::function<void()> run, bool is_awaited) {
    auto task = std::make_shared<Task>(Task{std::move(run), is_awaited});
    const Lock lock(mutex_);
    if (!any() || is_closing_) return task;
    if (tasks_.size() >= idle_ && threads_.size() < most_)
        threads_.emplace_back([this] { serve(); });
    tasks_.insert(is_awaited ? tasks_.end() : std::ranges::find_if(tasks_, &Task::is_awaited),
                  task);
    has_news_.notify_one();
    return task;
}

void Workers::post(std::function<void()> run) {
    add(std::move(run), false);
}

std::shared_ptr<Workers::Task> Workers::start(std::function<void()> run) {
    return add(std::move(run), true);
}

void Workers::perform(Task& task, Lock& lock) {
    // The queue may hold the only other reference.
    std::shared_ptr<Task> kept;
    if (const auto queued =
            std::ranges::find_if(tasks_, [&](const auto& each) { return each.get() == &task; });
        queued != tasks_.end()) {
        kept = std::move(*queued);
        tasks_.erase(queued);
    }
    ++tasks_on_stack;
    try {
        const std::function<void()> run = std::exchange(task.run, nullptr);
        lock.unlock();
        run();
    } catch (...) {
        task.failure = std::current_exception();
    }
    --tasks_on_stack;
    lock.lock();
    task.is_done = true;
    has_finished_.notify_all();
}

void Workers::wait(Task& task) {
    Lock lock(mutex_);
    if (task.run) perform(task, lock);
    while (!task.is_done) {
        const auto other = std::ranges::find_if(tasks_, &Task::is_awaited);
        // A task takes on no other, which might wait for the one beneath it.
        if (other != tasks_.end() && !tasks_on_stack)
            perform(**other, lock);
        else
            has_finished_.wait(lock);
    }
    if (task.failure) std::rethrow_exception(task.failure);
}

void Workers::serve() {
    for (Lock lock(mutex_);; perform(*tasks_.front(), lock)) {
        ++idle_;
        has_news_.wait(lock, [&] { return is_closing_ || !tasks_.empty(); });
        --idle_;
        if (is_closing_) return;
    }
}

} // namespace perfplug
