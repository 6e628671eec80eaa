// SPDX-License-Identifier: MIT
#pragma once

#include "common/perf-data/header-builder.h"
#include "common/perf-data/input.h"

namespace perfplug {

// Opens the file, folder or pipe at header.path, and reads what stands outside its records. Gives
// each of its files, ready at the first record. Throws an Error if it is no usable recording.
std::vector<RecordingInput> open_recording(Header& header, HeaderBuilder& builder,
                                           Problems& problems, const StopRequests& stop);
// Likewise for a pipe that is open already, and whose header is all in its records.
std::vector<RecordingInput> open_pipe(int descriptor, Header& header, const StopRequests& stop);

} // namespace perfplug
