// SPDX-License-Identifier: MIT
// A code object's table of lines, in each of CPython's formats.
#include <cstdlib>

#include "common/runtimes/cpython/line-table.h"

using namespace perfplug;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    for (const unsigned minor : {9, 10, 11}) try {
            const python::LineTable lines(minor, {data, size}, 1);
            if (lines.size() > size + 1 || lines.line_at(size) > INT32_MAX) std::abort();
        } catch (const OutOfBounds&) {
            continue;
        }
    return 0;
}
