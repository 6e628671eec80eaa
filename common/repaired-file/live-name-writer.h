// SPDX-License-Identifier: MIT
#pragma once

#include "common/base/hash-map.h"
#include "common/base/id-table.h"
#include "common/perf-data/live-name-records.h"
#include "common/perf-data/writer.h"
#include "common/plugin/host.h"

namespace perfplug {

// Numbers live names as the samples come to use them, so a file holds no others.
class LiveNameWriter {
public:
    LiveNameWriter(Host host, Writer& writer, std::endian order)
        : host_(host), writer_(writer), record_(order) {}

    // Writes the frame's name if that is new.
    uint32_t number_of(const perfplug_frame& frame);

private:
    uint32_t text_number(const char* text);
    uint32_t name_number(const perfplug_module& module, const perfplug_symbol* symbol);

    Host host_;
    Writer& writer_;
    ByteBuilder record_;
    IdTable<uint32_t> numbers_; // by the host's id
    HashMap<std::string, uint32_t> texts_;
    HashMap<const perfplug_symbol*, uint32_t> names_;
};

} // namespace perfplug
