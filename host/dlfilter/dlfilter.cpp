// SPDX-License-Identifier: MIT
// perfplug.so: the host that runs inside stock `perf script --dlfilter`.
#include <perfplug/host.h>

#include <cstdlib>
#include <optional>
#include <vector>

#include "common/base/error.h"
#include "common/base/handle.h"
#include "common/base/standard-descriptors.h"
#include "host/dlfilter/interrupt.h"
#include "host/dlfilter/perf-options.h"

#pragma GCC visibility push(default)
extern "C" {
#include <perf/perf_dlfilter.h>
struct perf_dlfilter_fns perf_dlfilter_fns; // perf fills it in
}
#pragma GCC visibility pop

namespace perfplug {
namespace {

enum FilterResult { keep = 0, drop = 1 };

// From perf 6.6, a longer perf_dlfilter_al would have to be cleaned up after each look-up.
constexpr uint32_t first_location_size = offsetof(perf_dlfilter_al, comm) + sizeof(const char*);

class Filter {
public:
    Filter(const PerfOptions& perf, char** dlargs, int dlarg_count) {
        std::vector<const char*> words;
        words.reserve(perf.shared.size() + dlarg_count);
        for (const std::string& word : perf.shared) words.push_back(word.c_str());
        words.insert(words.end(), dlargs, dlargs + dlarg_count);
        const bool has_file = !perf.input.empty();
        const perfplug_setup setup{sizeof setup, has_file ? uint32_t{PERFPLUG_RECORDS} : 0, true};
        session_.reset(perfplug_open(&setup, int(words.size()), words.data()));
        if (!session_) throw std::bad_alloc();

        const int task = perfplug_task(session_.get());
        if (task == PERFPLUG_NO_SAMPLES) exit_perf();
        // Ctrl-C is how a pipe from `perf record` ends, and there leads to the results so far.
        if (has_file && task == PERFPLUG_CONSUME_SAMPLES) interrupt_.emplace();
        const perfplug_source source{sizeof source, 0,    has_file ? perf.input.c_str() : nullptr,
                                     resolve,       this, false};
        if (perfplug_begin(session_.get(), &source) != PERFPLUG_OK) exit_perf();

        const perfplug_host* host = perfplug_services(session_.get());
        perf_prints_ = task == PERFPLUG_FILTER_SAMPLES;
        if (perf_prints_)
            host->say(host, PERFPLUG_NOTE,
                      "no command was given, so perf prints the stacks, unrepaired; for repaired "
                      "ones add --dlarg script");
    }

    void take_over_interrupt() {
        if (interrupt_) interrupt_->arm(session_.get());
    }

    FilterResult take(const perf_dlfilter_sample& sample, void* context) {
        context_ = context;
        if (const perf_dlfilter_al* ip = perf_dlfilter_fns.resolve_ip(context); ip && ip->comm)
            perfplug_feed_comm(session_.get(), sample.pid, sample.tid, ip->comm, false);

        perfplug_fed_sample fed{};
        fed.size = sizeof fed;
        fed.event = event_of(sample);
        fed.id = sample.id;
        fed.pid = sample.pid;
        fed.tid = sample.tid;
        fed.time = sample.time;
        fed.period = sample.period;
        fed.ip = sample.ip;
        fed.addr = sample.addr;
        fed.data_src = sample.data_src;
        fed.hardware_weight = sample.weight;
        fed.cpu = sample.cpu;
        fed.misc = (sample.misc & ~PERF_RECORD_MISC_CPUMODE_MASK) | sample.cpumode;
        fed.chain = reinterpret_cast<const uint64_t*>(sample.raw_callchain);
        fed.chain_count = sample.raw_callchain_nr;
        fed.branches = reinterpret_cast<const uint64_t*>(sample.brstack);
        fed.branch_count = sample.brstack_nr;
        fed.raw = sample.raw_data;
        fed.raw_size = sample.raw_size;

        const int status = perfplug_feed_sample(session_.get(), &fed, nullptr);
        if (status != PERFPLUG_OK && status != PERFPLUG_SKIP) exit_perf();
        return status == PERFPLUG_OK && perf_prints_ ? keep : drop;
    }

    // perf ignores what stop() returns.
    void finish() {
        take_over_interrupt();
        if (perfplug_finish(session_.get()) != EXIT_SUCCESS) exit_perf();
    }

private:
    [[noreturn]] void exit_perf() {
        const int status = perfplug_finish(session_.get());
        interrupt_.reset();
        session_.reset();
        std::exit(status);
    }

    uint32_t event_of(const perf_dlfilter_sample& sample) {
        const perf_event_attr* attr = perf_dlfilter_fns.attr(context_);
        if (attr != last_attr_)
            perfplug_feed_event(session_.get(), sample.event, attr, &last_event_);
        last_attr_ = attr;
        return last_event_;
    }

    static int resolve(void* filter, uint64_t address, perfplug_resolved* resolved) {
        perf_dlfilter_al location{};
        location.size = first_location_size;
        if (perf_dlfilter_fns.resolve_address(static_cast<Filter*>(filter)->context_, address,
                                              &location) != 0)
            return PERFPLUG_SKIP;
        resolved->module = location.dso;
        resolved->build_id = location.buildid;
        resolved->build_id_size = location.buildid_size;
        resolved->offset = location.addr;
        resolved->symbol = location.sym;
        resolved->symbol_offset = location.symoff;
        resolved->is_kernel = location.is_kernel_ip;
        return PERFPLUG_OK;
    }

    Handle<perfplug_session, perfplug_close> session_;
    std::optional<FatalInterrupt> interrupt_;
    void* context_ = nullptr;
    const perf_event_attr* last_attr_ = nullptr;
    uint32_t last_event_ = 0;
    bool perf_prints_ = false;
};

} // namespace
} // namespace perfplug

int start(void** data, void* ctx) try {
    perfplug::occupy_standard_descriptors();
    int count = 0;
    char** dlargs = perf_dlfilter_fns.args(ctx, &count);
    *data = new perfplug::Filter(perfplug::read_perf_options(), dlargs, count);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "perfplug: %s\n", perfplug::message_of(error));
    return -1;
}

// Unlike filter_event(), this sees the samples that perf's filters drop too.
int filter_event_early(void* data, const perf_dlfilter_sample*, void*) {
    static_cast<perfplug::Filter*>(data)->take_over_interrupt();
    return perfplug::keep;
}

int filter_event(void* data, const perf_dlfilter_sample* sample, void* ctx) {
    return static_cast<perfplug::Filter*>(data)->take(*sample, ctx);
}

int stop(void* data, void*) {
    const std::unique_ptr<perfplug::Filter> filter(static_cast<perfplug::Filter*>(data));
    if (filter) filter->finish();
    return 0;
}

const char* filter_description(const char** long_description) {
    *long_description =
        "Runs perfplug's plugins on perf's samples. Each --dlarg is one word of perfplug's command "
        "line: try --dlarg folded, --dlarg script or --dlarg --help.";
    return "Repair call stacks, and run perfplug's commands";
}
