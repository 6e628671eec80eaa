// SPDX-License-Identifier: MIT
#include "plugins/pprof/gzip.h"

namespace perfplug {

Gzip::Gzip(const Host& host) : host_(host) {
    constexpr int gzip_header = 16, memory_level = 8;
    const int status = deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + gzip_header,
                                    memory_level, Z_DEFAULT_STRATEGY);
    if (status != Z_OK) fail("cannot compress the profile: {}", zError(status));
}

void Gzip::compress(std::string_view bytes, int flush) {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = bytes.size();
    do {
        Bytef block[1 << 16];
        stream_.next_out = block;
        stream_.avail_out = sizeof block;
        deflate(&stream_, flush);
        host_.write(text_of({block, sizeof block - stream_.avail_out}));
        stream_.next_out = nullptr;
    } while (stream_.avail_out == 0);
}

} // namespace perfplug
