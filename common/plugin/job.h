// SPDX-License-Identifier: MIT
#pragma once

#include <exception>

#include "common/plugin/host.h"

namespace perfplug {

// Work for the host's workers.
class Job {
public:
    Job(Host host, std::function<void()> work);
    Job(const Job&) = delete;
    ~Job() { join(); }

    // Throws what the work threw.
    void wait();

private:
    void join();

    const perfplug_host* host_;
    std::function<void()> work_;
    std::exception_ptr failure_;
    perfplug_job* job_;
};

} // namespace perfplug
