// SPDX-License-Identifier: MIT
#include "common/base/md5.h"

// libiberty's, whose header distributions leave out.
extern "C" void* md5_buffer(const char* buffer, size_t size, void* result);

namespace perfplug {

Md5 md5_of(std::string_view content) {
    alignas(uint32_t) Md5 sum;
    md5_buffer(content.data(), content.size(), sum.data());
    return sum;
}

} // namespace perfplug
