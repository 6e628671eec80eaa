// SPDX-License-Identifier: MIT
#include "plugins/record/source.h"

#include "plugins/record/perf-start.h"
#include "plugins/record/proc-files.h"
#include "plugins/record/sampler/sampler.h"

namespace perfplug::record {

std::unique_ptr<Source> start_source(const Host& host, const Request& request,
                                     std::optional<pid_t> workload) {
    for (const int32_t pid : request.attached())
        if (has_exited(pid)) fail("cannot record {}: there is no such process", pid);
    try {
        return std::make_unique<Sampler>(host, SamplerPlan(host, request, workload),
                                         request.targets);
    } catch (const NeedsPerf& option) {
        if (find_program("perf").empty())
            fail(
                "only perf could know `{}`, and there is none in $PATH; correct that, or install "
                "perf: the package is linux-perf on Debian, linux-tools-generic on Ubuntu, and "
                "perf on most others",
                option.what());
        host.say(PERFPLUG_DEBUG, "recording through perf, because of {}", option.what());
    }
    return start_perf(host, request, workload);
}

} // namespace perfplug::record
