// SPDX-License-Identifier: MIT
#pragma once

#include <bpf/libbpf.h>
#include <fcntl.h>

#include <memory>

#include "common/base/error.h"
#include "common/base/file.h"
#include "plugins/record/bpf/wait-tracer.h"

namespace perfplug::record {

// The object also holds what only loading needs, so we keep copies of its descriptors and close it.
class LoadedObject {
public:
    explicit LoadedObject(const bpf_object& object) : object_(object) {}

    FileDescriptor program(const char* name) const {
        return duplicate(bpf_program__fd(bpf_object__find_program_by_name(&object_, name)));
    }
    FileDescriptor map(const char* name) const {
        return duplicate(bpf_object__find_map_fd_by_name(&object_, name));
    }

private:
    static FileDescriptor duplicate(int descriptor) {
        FileDescriptor copy(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
        if (!copy) fail("its descriptors can't be kept: {}", std::strerror(errno));
        return copy;
    }

    const bpf_object& object_;
};

// Throws an Error.
std::unique_ptr<WaitTracer> start_wait_tracer(const LoadedObject& object, WaitTracing tracing);

} // namespace perfplug::record
