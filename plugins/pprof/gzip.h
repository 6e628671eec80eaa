// SPDX-License-Identifier: MIT
#pragma once

#define ZLIB_CONST
#include <zlib.h>

#include <string_view>

#include "common/plugin/host.h"

namespace perfplug {

// Compresses to the host's output.
class Gzip {
public:
    explicit Gzip(const Host& host);
    Gzip(const Gzip&) = delete;
    Gzip& operator=(const Gzip&) = delete;
    ~Gzip() { deflateEnd(&stream_); }

    void write(std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }
    void finish() { compress("", Z_FINISH); }

private:
    void compress(std::string_view bytes, int flush);

    Host host_;
    z_stream stream_{};
};

} // namespace perfplug
