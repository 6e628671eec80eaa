// SPDX-License-Identifier: MIT
#include "common/runtimes/process-memory.h"

namespace perfplug {

size_t ProcessMemory::read_pieces(std::span<const Piece> pieces) const {
    const auto is_read = [&](const Piece& piece) {
        return read_some(piece.address, piece.into) == piece.into.size();
    };
    return std::ranges::find_if_not(pieces, is_read) - pieces.begin();
}

std::vector<uint8_t> ProcessMemory::bytes(uint64_t address, uint64_t size) const {
    verify(size <= longest_read, "an object has a likely size");
    std::vector<uint8_t> bytes(size);
    fill(address, bytes);
    return bytes;
}

std::string ProcessMemory::text(uint64_t address, size_t most) const {
    std::vector<uint8_t> bytes(most);
    bytes.resize(read_some(address, bytes));
    const std::string_view text = text_of(bytes);
    verify(bytes.size() == most || text.find('\0') != text.npos, "a text can be read");
    return std::string(text.substr(0, text.find('\0')));
}

} // namespace perfplug
