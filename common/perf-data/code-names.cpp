// SPDX-License-Identifier: MIT
#include "common/perf-data/code-names.h"

#include <zstd.h>

#include <utility>

#include "common/base/handle.h"
#include "common/perf-data/features.h"

namespace perfplug {
namespace {

constexpr std::string_view code_names_version = "perfplug code names 1";

// With a checksum, since a changed byte would else be a wrong name.
std::vector<uint8_t> compressed(Bytes plain) {
    const Handle<ZSTD_CCtx, ZSTD_freeCCtx> context(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::vector<uint8_t> packed(ZSTD_compressBound(plain.size()));
    const size_t size =
        ZSTD_compress2(context.get(), packed.data(), packed.size(), plain.data(), plain.size());
    if (ZSTD_isError(size)) fail("cannot compress the names: {}", ZSTD_getErrorName(size));
    packed.resize(size);
    return packed;
}

std::vector<uint8_t> decompressed(Bytes packed, uint64_t most_bytes) {
    const uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size > most_bytes) throw OutOfBounds();
    std::vector<uint8_t> plain(size);
    if (ZSTD_decompress(plain.data(), size, packed.data(), packed.size()) != size)
        throw OutOfBounds();
    return plain;
}

uint32_t number_up_to(Cursor& cursor, size_t count) {
    const uint32_t number = cursor.u32();
    if (number > count) throw OutOfBounds();
    return number;
}

} // namespace

const std::vector<CodeNames::Place>* CodeNames::places_in(const std::string& path,
                                                          const std::string& build_id) const {
    auto found = modules.find({path, build_id});
    if (found == modules.end()) found = modules.find({path, ""});
    return found == modules.end() ? nullptr : &found->second;
}

const CodeNames::Place* CodeNames::find(const std::vector<Place>& places, uint64_t offset,
                                        uint8_t role) {
    const auto key = [](const Place& place) { return std::pair(place.offset, place.role); };
    const auto found = std::ranges::lower_bound(places, std::pair(offset, role), {}, key);
    return found != places.end() && key(*found) == std::pair(offset, role) ? &*found : nullptr;
}

std::vector<uint8_t> encode_code_names(const CodeNames& names, std::endian order) {
    ByteBuilder plain(order);
    plain.put<uint32_t>(names.texts.size());
    for (const std::string& text : names.texts) plain.text(text);
    plain.put<uint32_t>(names.functions.size());
    for (const CodeNames::Function& function : names.functions)
        plain.put(function.name).put(function.file).put(function.line).put(function.inlined_into);
    for (const auto& [module, places] : names.modules) {
        plain.text(module.first).text(module.second).put<uint32_t>(places.size());
        // A column at a time, and as steps from the place before, which compresses best.
        CodeNames::Place last;
        for (const auto& place : places)
            plain.u64(place.offset - std::exchange(last.offset, place.offset));
        for (const auto& place : places) plain.put(place.role);
        for (const auto& place : places)
            plain.put(place.function - std::exchange(last.function, place.function));
        for (const auto& place : places)
            plain.u64(place.position - std::exchange(last.position, place.position));
    }
    ByteBuilder section(order);
    put_string(section, code_names_version);
    return section.append(compressed(plain.bytes())).take();
}

CodeNames decode_code_names(Bytes section, std::endian order, uint64_t most_bytes) {
    constexpr size_t place_size = 21, most_growth = 32; // of an empty text
    CodeNames names;
    Cursor start(section, order);
    if (read_string(start) != code_names_version) return names;
    const std::vector<uint8_t> plain = decompressed(start.rest(), most_bytes / most_growth);
    Cursor cursor(plain, order);
    for (uint32_t count = cursor.u32(); count; --count)
        names.texts.emplace_back(cursor.terminated_text());
    for (uint32_t count = cursor.u32(); count; --count)
        names.functions.push_back({number_up_to(cursor, names.texts.size()),
                                   number_up_to(cursor, names.texts.size()), cursor.u32(),
                                   number_up_to(cursor, names.functions.size())});
    while (!cursor.at_end()) {
        const std::string path(cursor.terminated_text()), build_id(cursor.terminated_text());
        std::vector<CodeNames::Place>& places = names.modules[{path, build_id}];
        places.resize(number_up_to(cursor, cursor.remaining() / place_size));
        CodeNames::Place last;
        for (auto& place : places) place.offset = last.offset += cursor.u64();
        for (auto& place : places) place.role = cursor.u8();
        for (auto& place : places)
            if ((place.function = last.function += cursor.u32()) > names.functions.size())
                throw OutOfBounds();
        for (auto& place : places) place.position = last.position += cursor.u64();
    }
    return names;
}

} // namespace perfplug
