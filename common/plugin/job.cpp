// SPDX-License-Identifier: MIT
#include "common/plugin/job.h"

#include <atomic>
#include <deque>
#include <utility>

namespace perfplug {

Job::Job(Host host, std::function<void()> work) : host_(host.table()), work_(std::move(work)) {
    const auto run = [](void* context) {
        auto& job = *static_cast<Job*>(context);
        try {
            job.work_();
        } catch (...) {
            job.failure_ = std::current_exception();
        }
    };
    job_ = host_->start_job(host_, run, this);
}

void Job::join() {
    if (job_) host_->wait_job(host_, std::exchange(job_, nullptr));
}

void Job::wait() {
    join();
    if (failure_) std::rethrow_exception(failure_);
}

void Host::run_in_parallel(size_t count, const std::function<void(size_t, unsigned)>& work) const {
    std::atomic<size_t> next = 0;
    const auto run = [&](unsigned thread) {
        for (size_t item = next++; item < count; item = next++) work(item, thread);
    };
    std::deque<Job> others;
    for (unsigned thread = 1; thread < std::min<size_t>(thread_count(), count); ++thread)
        others.emplace_back(*this, [&run, thread] { run(thread); });
    run(0);
    for (Job& other : others) other.wait();
}

} // namespace perfplug
