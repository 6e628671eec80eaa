// SPDX-License-Identifier: MIT
// Static libraries, as GNU and BSD ar write them. libelf reads neither thin ones nor BSD's names.
#pragma once

#include <string>
#include <vector>

#include "common/base/bytes.h"

namespace perfplug::check {

struct LibraryMember {
    std::string name;
    Bytes bytes;
    bool is_outside = false; // in a thin archive: `name` is a path from the archive's folder
};

bool is_archive(Bytes start);

// Without the symbol index. Throws an Error if the archive is damaged.
std::vector<LibraryMember> read_archive(Bytes archive);

} // namespace perfplug::check
