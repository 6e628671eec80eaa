// SPDX-License-Identifier: MIT
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/plugin/host.h"

namespace perfplug {

struct LiveFunction {
    std::string name;   // as a programmer would type it: java.util.HashMap.get
    std::string file{}; // this and the line are empty or 0 where unknown
    uint32_t line = 0;
};

// What a running process calls one of its frames. Only this is kept of its memory.
class LiveName {
public:
    // The functions are the innermost and then those that it was inlined into. The kind is
    // PERFPLUG_MODULE_LANGUAGE for the program's own, and _JIT for other generated code.
    LiveName(std::string module, perfplug_module_kind kind, std::vector<LiveFunction> functions,
             uint64_t offset = 0)
        : module_(std::move(module)),
          kind_(kind),
          functions_(std::move(functions)),
          offset_(offset) {}

    const std::vector<LiveFunction>& functions() const { return functions_; }
    // Only from a hook. `address` is that of the native frame which it stands for, or 0.
    FrameId frame(const Host& host, uint64_t address, perfplug_role role) const;

private:
    std::string module_;
    perfplug_module_kind kind_;
    std::vector<LiveFunction> functions_;
    uint64_t offset_;
    mutable std::optional<uint32_t> id_; // the host's
};

// A reader keeps these, since making a name costs far more than using it again.
using SharedName = std::shared_ptr<const LiveName>;

inline SharedName language_name(std::string_view module, LiveFunction function) {
    return std::make_shared<LiveName>(std::string(module), PERFPLUG_MODULE_LANGUAGE,
                                      std::vector{std::move(function)});
}

} // namespace perfplug
