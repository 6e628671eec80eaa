// SPDX-License-Identifier: MIT
// DWARF 5 can hold the MD5 of each source file, as clang's does. libdw doesn't pass it on.
#pragma once

#include "common/base/md5.h"
#include "common/plugin/host.h"

namespace perfplug {

class SourceChecksums {
public:
    // Takes in those that the binary has for the file at this path.
    void add(const Host& host, const perfplug_binary& binary, std::string_view path);

    bool empty() const { return sums_.empty(); }
    // Whatever its lines end in.
    bool fit(std::string_view content) const;

private:
    std::vector<Md5> sums_;
};

} // namespace perfplug
