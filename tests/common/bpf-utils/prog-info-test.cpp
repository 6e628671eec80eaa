// SPDX-License-Identifier: MIT
#include "common/bpf-utils/prog-info.h"

#include <bpf/bpf.h>

#include <cerrno>

#include "common/base/file.h"
#include "common/base/text.h"
#include "tests/support/unit-test.h"

using namespace perfplug;
using namespace perfplug::bpf;

namespace {

// Each stands for a program's fd, and picks how the kernel behaves.
enum Kernel : int { plain = 100, growing, secretive, old, closed };

constexpr size_t header_size = 16;
constexpr size_t old_info_size = offsetof(bpf_prog_info, btf_id); // Linux 4.18
constexpr uint64_t function_address = 0xffffffffc0001000;

template <class T>
void give(__u64 pointer, __u32& count, std::initializer_list<T> values) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel's ABI
    T* array = reinterpret_cast<T*>(pointer);
    std::copy_n(values.begin(), std::min<size_t>(count, values.size()), array);
    count = values.size();
}

template <class T>
std::vector<T> values_of(const ProgInfo& info, ProgArray array) {
    const Records records = info.records(array);
    std::vector<T> values;
    for (size_t index = 0; index < records.size(); ++index) values.push_back(records.at<T>(index));
    return values;
}

std::vector<uint8_t> stored_block() {
    const ProgInfo info = ProgInfo::fetch(plain);
    return {info.block().begin(), info.block().end()};
}

ProgInfo read(const std::vector<uint8_t>& stored, std::endian order = std::endian::native) {
    Cursor cursor(stored, order);
    ProgInfo info = ProgInfo::read(cursor);
    ck_assert(cursor.at_end());
    return info;
}

template <class T>
void overwrite(std::vector<uint8_t>& stored, size_t offset_in_info, T value) {
    store(&stored[header_size + offset_in_info], value, std::endian::native);
}

std::vector<uint8_t> with_info_size(size_t size) {
    std::vector<uint8_t> stored = stored_block();
    const auto end = stored.begin() + header_size + sizeof(bpf_prog_info);
    const ptrdiff_t growth =
        static_cast<ptrdiff_t>(size) - static_cast<ptrdiff_t>(sizeof(bpf_prog_info));
    if (growth > 0)
        stored.insert(end, growth, UINT8_MAX);
    else
        stored.erase(end + growth, end);
    store<uint32_t>(stored.data(), size, std::endian::native);
    return stored;
}

std::string failure_of(int fd) {
    try {
        ProgInfo::fetch(fd);
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

} // namespace

// Takes libbpf's place.
int bpf_obj_get_info_by_fd(int fd, void* buffer, __u32* length) {
    if (fd == closed) return -(errno = EBADF);
    auto& info = *static_cast<bpf_prog_info*>(buffer);
    const bool is_second_call = info.jited_prog_insns != 0;
    info.id = 42;
    give<uint8_t>(info.jited_prog_insns, info.jited_prog_len, {1, 2, 3, 4, 5, 6, 7, 8, 9});
    give<uint8_t>(info.xlated_prog_insns, info.xlated_prog_len, {9, 8, 7, 6, 5, 4, 3, 2});
    if (fd == growing && is_second_call)
        give<uint32_t>(info.map_ids, info.nr_map_ids, {11, 12, 13, 14});
    else
        give<uint32_t>(info.map_ids, info.nr_map_ids, {11, 12, 13});
    give<uint64_t>(info.jited_ksyms, info.nr_jited_ksyms, {function_address});
    give<uint32_t>(info.jited_func_lens, info.nr_jited_func_lens, {9});
    if (fd == secretive) info.jited_ksyms = 0;
    if (fd == old) {
        *length = old_info_size;
        return 0;
    }
    info.func_info_rec_size = sizeof(bpf_func_info);
    info.line_info_rec_size = sizeof(bpf_line_info);
    info.jited_line_info_rec_size = sizeof(uint64_t);
    give<bpf_func_info>(info.func_info, info.nr_func_info, {{0, 5}});
    give<bpf_line_info>(info.line_info, info.nr_line_info, {{0, 1, 2, 3}, {4, 5, 6, 7}});
    give<uint64_t>(info.jited_line_info, info.nr_jited_line_info,
                   {function_address, function_address + 4});
    give<uint64_t>(info.prog_tags, info.nr_prog_tags, {UINT64_MAX});
    return 0;
}

TEST(the_descriptor_table_is_in_read_only_memory) {
    const auto address = reinterpret_cast<uintptr_t>(prog_arrays.data());
    const std::string maps = read_all(open_regular_file("/proc/self/maps"), "maps", UINT32_MAX);
    std::string_view permissions;
    for (const std::string_view line : split(maps, '\n')) {
        const auto words = split(line, ' '), range = split(words[0], '-');
        if (parse_number<uintptr_t>(range[0], 16) <= address &&
            address < parse_number<uintptr_t>(range[1], 16))
            permissions = words[1];
    }
    ASSERT_TEXT(permissions.substr(0, 2), "r-");
}

TEST(a_fetched_block_is_laid_out_as_perf_stores_it) {
    const std::vector<uint8_t> stored = stored_block();
    Cursor cursor(stored, std::endian::native);
    ck_assert_uint_eq(cursor.u32(), sizeof(bpf_prog_info));
    ck_assert_uint_eq(cursor.u32(), 120);
    ck_assert_uint_eq(cursor.u64(), 0x1ff);
    bpf_prog_info info;
    std::memcpy(&info, cursor.take(sizeof info).data(), sizeof info);
    const std::vector<uint64_t> offsets{
        info.jited_prog_insns, info.xlated_prog_insns, info.map_ids,
        info.jited_ksyms,      info.jited_func_lens,   info.func_info,
        info.line_info,        info.jited_line_info,   info.prog_tags};
    ck_assert(offsets == (std::vector<uint64_t>{0, 16, 24, 40, 48, 56, 64, 96, 112}));
    ck_assert_uint_eq(cursor.remaining(), 120);
    ASSERT_TEXT(to_hex(cursor.take(24)),
                "01020304050607080900000000000000"
                "0908070605040302");
}

TEST(only_the_arrays_asked_for_are_fetched) {
    const ProgInfo info = ProgInfo::fetch(plain, bit_of(ProgArray::map_ids));
    ck_assert_uint_eq(info.block().size(), header_size + sizeof(bpf_prog_info) + 16);
    ck_assert(values_of<uint32_t>(info, ProgArray::map_ids) == (std::vector<uint32_t>{11, 12, 13}));
    ck_assert_uint_eq(info.records(ProgArray::jited_insns).size(), 0);
}

TEST(offsets_become_addresses_and_offsets_again) {
    ProgInfo info = read(stored_block());
    info.offsets_to_addresses();
    const auto data =
        reinterpret_cast<uintptr_t>(info.block().data()) + header_size + sizeof(bpf_prog_info);
    ck_assert_uint_eq(info.info().jited_prog_insns, data);
    ck_assert_uint_eq(info.info().prog_tags, data + 112);
    info.addresses_to_offsets();
    ck_assert(std::ranges::equal(info.block(), stored_block()));
}

TEST(a_size_that_changes_between_the_calls_is_refused) {
    ASSERT_TEXT(failure_of(growing), "BPF program 42 changed while it was being read; try again");
    ASSERT_TEXT(failure_of(closed), "the kernel won't describe a BPF program: Bad file descriptor");
}

TEST(arrays_that_the_kernel_withholds_or_lacks_leave_the_mask) {
    ck_assert_uint_eq(ProgInfo::fetch(secretive).arrays(), 0x1f7);
    ck_assert_uint_eq(ProgInfo::fetch(old).arrays(), 0x1f);
}

TEST(a_longer_info_is_cut_to_ours) {
    const ProgInfo info = read(with_info_size(sizeof(bpf_prog_info) + 24));
    ck_assert(std::ranges::equal(info.block(), stored_block()));
}

TEST(a_shorter_info_keeps_the_arrays_that_it_describes) {
    const ProgInfo info = read(with_info_size(old_info_size));
    ck_assert_uint_eq(info.arrays(), 0x1f);
    ck_assert_uint_eq(info.info().nr_line_info, 0);
    ck_assert(values_of<uint64_t>(info, ProgArray::jited_ksyms) == std::vector{function_address});
}

TEST(the_other_byte_order_is_converted) {
    constexpr auto other = byte_order(std::endian::native == std::endian::little);
    constexpr size_t data_at = header_size + sizeof(bpf_prog_info), data_size = 16;
    std::vector<uint8_t> stored(data_at + data_size);
    const auto put = [&](size_t at, auto value) { store(&stored[at], value, other); };
#define PUT(member, value)                                                                         \
    put(header_size + offsetof(bpf_prog_info, member), decltype(bpf_prog_info::member){value})
    put(0, uint32_t{sizeof(bpf_prog_info)});
    put(4, uint32_t{data_size});
    put(8, bit_of(ProgArray::xlated_insns) | bit_of(ProgArray::map_ids));
    PUT(xlated_prog_len, 8);
    PUT(map_ids, 8);
    PUT(nr_map_ids, 2);
    PUT(netns_ino, 77);
    PUT(run_cnt, 78);
    const bool is_big = other == std::endian::big;
    stored[header_size + offsetof(bpf_prog_info, ifindex) + 4] = is_big ? 0x80 : 0x01;
    stored[data_at + 1] = is_big ? 0x12 : 0x21;
    put(data_at + 2, int16_t{-3});
    put(data_at + 4, int32_t{1000});
    put(data_at + 8, uint32_t{11});
    put(data_at + 12, uint32_t{12});

    const ProgInfo info = read(stored, other);
    ck_assert(info.info().netns_ino == 77 && info.info().run_cnt == 78 &&
              info.info().gpl_compatible);
    ck_assert(values_of<uint32_t>(info, ProgArray::map_ids) == (std::vector<uint32_t>{11, 12}));
    const auto instruction = info.records(ProgArray::xlated_insns).at<bpf_insn>(0);
    ck_assert(instruction.dst_reg == 1 && instruction.src_reg == 2);
    ck_assert(instruction.off == -3 && instruction.imm == 1000);
}

TEST(an_array_out_of_bounds_is_left_out) {
    const auto lines_after = [](size_t member, auto value) {
        std::vector<uint8_t> stored = stored_block();
        overwrite(stored, member, value);
        const ProgInfo info = read(stored);
        ck_assert_uint_eq(info.records(ProgArray::jited_line_info).size(), 2);
        return info.records(ProgArray::line_info).size();
    };
    ck_assert_uint_eq(lines_after(offsetof(bpf_prog_info, line_info), uint64_t{88}), 2);
    ck_assert_uint_eq(lines_after(offsetof(bpf_prog_info, line_info), uint64_t{89}), 0);
    ck_assert_uint_eq(lines_after(offsetof(bpf_prog_info, line_info), UINT64_MAX - 8), 0);
    ck_assert_uint_eq(lines_after(offsetof(bpf_prog_info, nr_line_info), uint32_t{1} << 28), 0);
    ck_assert_uint_eq(lines_after(offsetof(bpf_prog_info, line_info_rec_size), uint32_t{8}), 0);
    ck_assert_uint_eq(lines_after(offsetof(bpf_prog_info, line_info_rec_size), UINT32_MAX), 0);
}

TEST(a_block_that_is_cut_short_is_refused) {
    const std::vector<uint8_t> stored = stored_block();
    size_t refusals = 0;
    for (size_t size = 0; size < stored.size(); ++size) {
        Cursor cursor(Bytes(stored).first(size), std::endian::native);
        try {
            ProgInfo::read(cursor);
        } catch (const OutOfBounds&) {
            ++refusals;
        }
    }
    ck_assert_uint_eq(refusals, stored.size());
}
