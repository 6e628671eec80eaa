// SPDX-License-Identifier: MIT
// The BPF program in the kernel, and its maps.
#pragma once

#include <memory>

#include "common/base/file.h"
#include "common/plugin/define-plugin.h"
#include "config.h"
#include "plugins/record/bpf/copies.h"
#include "plugins/record/bpf/wait-tracer.h"
#include "plugins/record/live/frame-exchange.h"

namespace perfplug::record {

inline bool is_our_program(std::string_view name) {
    return name.starts_with("perfplug_");
}

class CopierProgram : public InterruptCopier {
public:
    // For the event's life, and that of all that inherit it. False, with errno, if it is refused.
    virtual bool attach(int event) = 0;
    // The same, until the result is closed.
    virtual FileDescriptor link(int event) = 0;

    // Null unless it was asked for.
    virtual WaitTracer* wait_tracer() = 0;

    virtual int ring() const = 0;
    virtual void set_state(const copier_state& state) = 0;
    virtual copier_state state() const = 0;
    // Without a size, the limit is lifted.
    virtual void limit_stack(int32_t tid, std::optional<uint32_t> size) = 0;

    // The kernel drops a sample rather than run one tracing program within another. So ours would
    // hide the time that such a one takes. These give its name, or nothing.
    virtual std::optional<std::string> would_hide(uint32_t program_id) const = 0;
    // Throws an Error if the loaded programs may not be listed.
    virtual std::optional<std::string> would_hide_any() const = 0;
};

// Throws an Error that says why not. libbpf's messages go to the host, for -v.
#ifdef HAVE_BPF_PROGRAM
std::unique_ptr<CopierProgram> load_copier_program(const Host& host, WaitTracing tracing);
#else
inline std::unique_ptr<CopierProgram> load_copier_program(const Host&, WaitTracing) {
    fail("this perfplug was built without it");
}
#endif

} // namespace perfplug::record
