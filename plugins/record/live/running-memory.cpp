// SPDX-License-Identifier: MIT
#include "plugins/record/live/running-memory.h"

#include <sys/uio.h>

namespace perfplug::record {

size_t RunningMemory::read_some(uint64_t address, std::span<uint8_t> into) const {
    const iovec ours{into.data(), into.size()};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address
    const iovec theirs{reinterpret_cast<void*>(address), into.size()};
    ssize_t size = process_vm_readv(pid_, &ours, 1, &theirs, 1, 0);
    if (size < 0 && errno == ESRCH) size = process_vm_readv(task_, &ours, 1, &theirs, 1, 0);
    error_ = size < 0 ? errno : 0;
    return std::max<ssize_t>(size, 0);
}

} // namespace perfplug::record
