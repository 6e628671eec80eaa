// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/column.h"

#include <absl/strings/escaping.h>
#include <zlib.h>

#include "common/base/error.h"
#include "common/base/handle.h"

namespace perfplug {

std::string pack(std::string_view bytes, Repeats repeats) {
    // Above this level zlib takes several times as long on these lists, for a few percent.
    constexpr int level = 5, memory_level = 8;
    z_stream stream{};
    const int status = deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS, memory_level,
                                    repeats == Repeats::in_runs ? Z_RLE : Z_DEFAULT_STRATEGY);
    if (status != Z_OK) fail("cannot compress the page: {}", zError(status));
    const Handle<z_stream, deflateEnd> owner(&stream);
    std::string deflated(deflateBound(&stream, bytes.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream.avail_in = bytes.size();
    stream.next_out = reinterpret_cast<Bytef*>(deflated.data());
    stream.avail_out = deflated.size();
    deflate(&stream, Z_FINISH);
    deflated.resize(stream.total_out);
    return absl::Base64Escape(deflated);
}

} // namespace perfplug
