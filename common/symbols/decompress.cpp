// SPDX-License-Identifier: MIT
#include "common/symbols/decompress.h"

#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

namespace perfplug {
namespace {

constexpr size_t size_limit = size_t{512} << 20;
constexpr std::string_view gzip_magic = "\x1f\x8b", zstd_magic = "\x28\xb5\x2f\xfd",
                           xz_magic = "\xfd\x37zXZ";

enum class Outcome { done, needs_room, damaged };

// Each decoder cuts `out` down to what it wrote.
Outcome decode_xz(Bytes packed, std::vector<uint8_t>& out) {
    // lzma_stream_buffer_decode() gives the same error for cut input as for too little room.
    lzma_stream stream{};
    stream.next_in = packed.data();
    stream.avail_in = packed.size();
    stream.next_out = out.data();
    stream.avail_out = out.size();
    if (lzma_stream_decoder(&stream, size_limit, 0) != LZMA_OK) return Outcome::damaged;
    const lzma_ret result = lzma_code(&stream, LZMA_FINISH);
    lzma_end(&stream);
    out.resize(stream.total_out);
    if (result == LZMA_STREAM_END) return Outcome::done;
    return stream.avail_out == 0 ? Outcome::needs_room : Outcome::damaged;
}

Outcome decode_zstd(Bytes packed, std::vector<uint8_t>& out) {
    const size_t result = ZSTD_decompress(out.data(), out.size(), packed.data(), packed.size());
    if (ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall) return Outcome::needs_room;
    if (ZSTD_isError(result)) return Outcome::damaged;
    out.resize(result);
    return Outcome::done;
}

Outcome decode_gzip(Bytes packed, std::vector<uint8_t>& out) {
    constexpr int gzip_window_bits = 16 + MAX_WBITS;
    z_stream stream{};
    stream.next_in = packed.data();
    stream.avail_in = packed.size();
    stream.next_out = out.data();
    stream.avail_out = out.size();
    if (inflateInit2(&stream, gzip_window_bits) != Z_OK) return Outcome::damaged;
    const int result = inflate(&stream, Z_FINISH);
    inflateEnd(&stream);
    out.resize(stream.total_out);
    if (result == Z_STREAM_END) return Outcome::done;
    return stream.avail_out == 0 ? Outcome::needs_room : Outcome::damaged;
}

auto decoder_for(std::string_view packed) {
    if (packed.starts_with(gzip_magic)) return decode_gzip;
    return packed.starts_with(zstd_magic) ? decode_zstd : decode_xz;
}

} // namespace

bool is_compressed_data(std::string_view start) {
    return start.starts_with(gzip_magic) || start.starts_with(zstd_magic) ||
           start.starts_with(xz_magic);
}

std::vector<uint8_t> decompress(Bytes packed, const std::string& name) {
    constexpr size_t growth = 8; // above the usual ratio, so that one try is enough
    const auto decode = decoder_for(text_of(packed));
    for (size_t room = packed.size() + 1; room < size_limit;) {
        room = std::min(room * growth, size_limit);
        std::vector<uint8_t> out(room);
        const Outcome outcome = decode(packed, out);
        if (outcome == Outcome::done) return out;
        if (outcome == Outcome::damaged) fail("{}: damaged compressed data", name);
    }
    fail("{}: unpacks to more than the limit of {} MiB", name, size_limit >> 20);
}

} // namespace perfplug
