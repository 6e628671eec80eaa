// SPDX-License-Identifier: MIT
// --format json; docs/check.md describes the keys.
#pragma once

#include "common/base/json.h"
#include "plugins/check/file-checker.h"

namespace perfplug::check {

struct SampleShare;
struct CheckTotals;

// Findings are written as they come, and the other lists at the end.
class JsonReport {
public:
    JsonReport() { json_.begin_array("findings"); }

    // These two return the text to write.
    std::string add(const std::string& file, const FrameFinding& finding, const SampleShare* share);
    std::string finish(const CheckTotals& totals);
    void add(const CheckedFile& file);

private:
    JsonWriter json_, files_{JsonWriter::Root::array}, omissions_{JsonWriter::Root::array};
};

} // namespace perfplug::check
