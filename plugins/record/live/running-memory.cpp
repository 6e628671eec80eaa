// SPDX-License-Identifier: MIT
#include "plugins/record/live/running-memory.h"

#include <climits>

#include "common/symbols/running-process.h"

namespace perfplug::record {
namespace {

iovec in_other_process(uint64_t address, size_t size) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address
    return {reinterpret_cast<void*>(address), size};
}

} // namespace

size_t RunningMemory::read(std::span<const iovec> ours, std::span<const iovec> theirs) const {
    const auto read_from = [&](int32_t task) {
        return process_vm_readv(task, ours.data(), ours.size(), theirs.data(), theirs.size(), 0);
    };
    ssize_t size = read_from(pid_);
    if (size < 0 && errno == ESRCH) size = read_from(task_);
    error_ = size < 0 ? errno : 0;
    return std::max<ssize_t>(size, 0);
}

size_t RunningMemory::read_some(uint64_t address, std::span<uint8_t> into) const {
    const iovec ours{into.data(), into.size()}, theirs = in_other_process(address, into.size());
    return read({&ours, 1}, {&theirs, 1});
}

size_t RunningMemory::read_pieces(std::span<const Piece> pieces) const {
    std::vector<iovec> ours, theirs;
    for (const Piece& piece : pieces.first(std::min<size_t>(pieces.size(), IOV_MAX))) {
        ours.push_back({piece.into.data(), piece.into.size()});
        theirs.push_back(in_other_process(piece.address, piece.into.size()));
    }
    size_t count = 0;
    for (size_t left = read(ours, theirs); count < ours.size() && ours[count].iov_len <= left;)
        left -= ours[count++].iov_len;
    return count == IOV_MAX ? count + read_pieces(pieces.subspan(count)) : count;
}

std::vector<std::pair<uint64_t, uint64_t>> RunningMemory::shared_ranges() const {
    std::vector<std::pair<uint64_t, uint64_t>> ranges;
    std::string maps = text_of_file(fmt::format("/proc/{}/maps", task_.load()));
    for (const MapsLine& map : parse_maps(maps))
        if (map.permissions.ends_with('s')) ranges.emplace_back(map.start, map.end);
    return ranges;
}

} // namespace perfplug::record
