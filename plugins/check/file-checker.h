// SPDX-License-Identifier: MIT
// Opens an input, whatever it is packed in, and has its architecture check it. It calls no service
// of the host, so that it can run on any thread.
#pragma once

#include "common/check/check-job.h"
#include "common/symbols/search-places.h"
#include "plugins/check/inputs.h"

namespace perfplug::check {

struct CheckedFile {
    std::string name;
    FileReport report;
    std::string error; // if it can't be read
};

struct CheckedInput {
    bool is_binary = true;
    std::vector<CheckedFile> files; // an archive has any number
    std::vector<std::string> warnings;
};

CheckedInput check_input(const InputPath& input, const CheckOptions& options,
                         const SearchPlaces& places);

} // namespace perfplug::check
