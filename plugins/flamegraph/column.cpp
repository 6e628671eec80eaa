// SPDX-License-Identifier: MIT
#include "plugins/flamegraph/column.h"

#include <absl/strings/escaping.h>
#include <zlib.h>

#include "common/base/error.h"

namespace perfplug {

std::string pack(std::string_view bytes) {
    // Above this level zlib takes several times as long on these lists, for a few percent.
    constexpr int level = 5;
    uLongf size = compressBound(bytes.size());
    std::string deflated(size, '\0');
    const int status = compress2(reinterpret_cast<Bytef*>(deflated.data()), &size,
                                 reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), level);
    if (status != Z_OK) fail("cannot compress the page: {}", zError(status));
    deflated.resize(size);
    return absl::Base64Escape(deflated);
}

} // namespace perfplug
