// SPDX-License-Identifier: MIT
// The records of a jitdump.
#include "common/symbols/jitdump.h"

#include <cstdlib>

using namespace perfplug;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
    Cursor file({data, size}, std::endian::native);
    for (file.skip(jitdump::decode_header(file.rest()).size); !file.at_end();) {
        const jitdump::Record record = jitdump::decode_record(file.rest());
        const Bytes bytes = file.take(record.size);
        if (record.kind == jitdump::Record::Kind::load) {
            const jitdump::Load load = jitdump::decode_load(bytes);
            if (load.name.size() + load.code.size() >= bytes.size()) std::abort();
        } else if (record.kind == jitdump::Record::Kind::lines) {
            if (jitdump::decode_lines(bytes).size() >= bytes.size()) std::abort();
        }
    }
    return 0;
} catch (const Error&) {
    return 0;
}
