// SPDX-License-Identifier: MIT
// pprof works out where a kernel was loaded from its mapping's name and start, so these must be as
// its own converter of perf.data has them: as recorded.
#pragma once

#include <map>

#include "common/plugin/host.h"

namespace perfplug {

struct MappedRange {
    const char* file = "";
    uint64_t start = 0, limit = 0, offset = 0;
};

class KernelImages {
public:
    void take(const perfplug_record& record, std::endian order);
    // For the kernel or one of its modules. The limit is 0 if it is unknown.
    std::optional<MappedRange> find(const perfplug_module& module) const;

private:
    struct Recorded {
        std::string file;
        uint64_t size = 0, offset = 0;
    };

    std::map<uint64_t, Recorded> by_start_;
};

} // namespace perfplug
