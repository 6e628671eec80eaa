// SPDX-License-Identifier: MIT
#include "common/bpf-utils/stored-programs.h"

namespace perfplug::bpf {
namespace {

// False if the section ends too early.
template <class ReadEntry>
bool read_entries(Bytes section, std::endian order, ReadEntry read_entry) {
    if (section.empty()) return true;
    try {
        Cursor cursor(section, order);
        for (uint32_t left = cursor.u32(); left > 0; --left) read_entry(cursor);
        return true;
    } catch (const OutOfBounds&) {
        return false;
    }
}

} // namespace

StoredPrograms read_stored_programs(Bytes info_section, Bytes btf_section, std::endian order) {
    StoredPrograms programs;
    std::map<uint32_t, Btf> btfs;
    const bool has_all_btf = read_entries(btf_section, order, [&](Cursor& cursor) {
        const uint32_t id = cursor.u32();
        btfs[id] = Btf::parse(cursor.take(cursor.u32()));
        if (!btfs[id]) programs.is_damaged = true;
    });
    const bool has_all_info = read_entries(info_section, order, [&](Cursor& cursor) {
        ProgInfo info = ProgInfo::read(cursor);
        const uint32_t id = info.info().id, btf_id = info.info().btf_id;
        programs.by_id.try_emplace(id, std::move(info), btfs[btf_id]);
    });
    if (!has_all_btf || !has_all_info) programs.is_damaged = true;
    return programs;
}

} // namespace perfplug::bpf
