// SPDX-License-Identifier: MIT
#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "plugins/record/bpf/loaded-object.h"

namespace perfplug::record {
namespace {

FileDescriptor hook_up(const FileDescriptor& program) {
    FileDescriptor link(bpf_raw_tracepoint_open(nullptr, program.get()));
    if (!link) fail("the scheduler's tracepoints refuse it: {}", std::strerror(errno));
    return link;
}

class LoadedTracer final : public WaitTracer {
public:
    LoadedTracer(const LoadedObject& object, WaitTracing tracing)
        : leave_(object.program("perfplug_leave")),
          look_(object.program("perfplug_look")),
          outputs_(object.map("outputs")),
          wake_link_(hook_up(object.program("perfplug_wake"))),
          fork_link_(hook_up(object.program(
              tracing == WaitTracing::with_children ? "perfplug_adopt" : "perfplug_disown"))) {}

    void attach(int event) override {
        if (ioctl(event, PERF_EVENT_IOC_SET_BPF, leave_.get()) != 0) fail_to_attach();
    }
    void set_output(uint32_t cpu, wait_output kind, int event) override {
        const uint32_t index = cpu * OUTPUT_KINDS + kind;
        if (bpf_map_update_elem(outputs_.get(), &index, &event, BPF_ANY) != 0) fail_to_attach();
    }

    std::optional<task_snapshot> look_at(int32_t tid) override {
        bpf_link_create_opts options{};
        options.sz = sizeof options;
        // The union starts with the thread's id, which headers before 6.1 don't name.
        options.iter_info = reinterpret_cast<bpf_iter_link_info*>(&tid);
        options.iter_info_len = sizeof tid;
        const FileDescriptor link(bpf_link_create(look_.get(), 0, BPF_TRACE_ITER, &options));
        const FileDescriptor output(link ? bpf_iter_create(link.get()) : -1);
        task_snapshot snapshot{};
        if (!output || read(output.get(), &snapshot, sizeof snapshot) != sizeof snapshot)
            return std::nullopt;
        return snapshot;
    }

private:
    [[noreturn]] static void fail_to_attach() {
        fail("an event refuses our BPF program ({}); give --no-bpf", std::strerror(errno));
    }

    FileDescriptor leave_, look_, outputs_, wake_link_, fork_link_;
};

} // namespace

std::unique_ptr<WaitTracer> start_wait_tracer(const LoadedObject& object, WaitTracing tracing) {
    return std::make_unique<LoadedTracer>(object, tracing);
}

} // namespace perfplug::record
