// SPDX-License-Identifier: MIT
#include "common/bpf-utils/prog-info.h"

#include <bpf/bpf.h>

#include <cerrno>
#include <utility>

namespace perfplug::bpf {
namespace {

template <class T>
T get(const bpf_prog_info& info, size_t at) {
    return load<T>(reinterpret_cast<const uint8_t*>(&info) + at, std::endian::native);
}

template <class T>
void set(bpf_prog_info& info, size_t at, T value) {
    store(reinterpret_cast<uint8_t*>(&info) + at, value, std::endian::native);
}

struct Shape {
    uint32_t count, record_size;

    uint64_t bytes() const { return uint64_t{count} * record_size; }
    bool operator==(const Shape&) const = default;
};

Shape shape_of(const bpf_prog_info& info, const ArrayDescriptor& array) {
    return {get<uint32_t>(info, array.count_at),
            array.record_size_at ? get<uint32_t>(info, array.record_size_at) : array.record_size};
}

constexpr uint64_t round_up(uint64_t size) {
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

// The arrays that an info of this length can describe.
uint64_t arrays_within(uint32_t info_length) {
    uint64_t arrays = 0;
    for (const ArrayDescriptor& array : prog_arrays) {
        const size_t last_u32 = std::max(array.count_at, array.record_size_at);
        if (std::max(array.pointer_at + sizeof(uint64_t), last_u32 + sizeof(uint32_t)) <=
            info_length)
            arrays |= bit_of(array.array);
    }
    return arrays;
}

// Returns how much of the info the kernel knows.
uint32_t ask_kernel(int program_fd, bpf_prog_info& info) {
    uint32_t length = sizeof info;
    if (bpf_obj_get_info_by_fd(program_fd, &info, &length) != 0)
        fail("the kernel won't describe a BPF program: {}", std::strerror(errno));
    return length;
}

// The width of each member of bpf_prog_info as of Linux 6.1; '-' is four bytes that stay in order.
// Later members, which we never read, are cleared.
constexpr std::string_view info_widths =
    "44--4488" // type, id, tag, lengths and pointers of the instructions
    "8448----" // load_time, created_by_uid, maps, name
    "4-88"     // ifindex, gpl_compatible, the network namespace
    "4488"     // JITed symbols and function lengths
    "4484488"  // btf_id, func info, line info
    "44448"    // JITed line info, record sizes, tags
    "8884444"; // statistics, verified_insns, what it is attached to

constexpr size_t gpl_compatible_at = offsetof(bpf_prog_info, ifindex) + sizeof(uint32_t);

void swap_instruction(std::span<uint8_t> instruction) {
    // u8 opcode, two 4-bit registers, s16 offset, s32 immediate
    instruction[1] = std::rotl(instruction[1], 4);
    std::ranges::reverse(instruction.subspan(offsetof(bpf_insn, off), sizeof(int16_t)));
    std::ranges::reverse(instruction.subspan(offsetof(bpf_insn, imm), sizeof(int32_t)));
}

// These two bring a program's info from the other byte order to ours.
void swap_info(bpf_prog_info& info) {
    const std::span bytes(reinterpret_cast<uint8_t*>(&info), sizeof info);
    size_t at = 0;
    for (const char member : info_widths) {
        const size_t width = member == '8' ? 8 : 4;
        if (at + width > bytes.size()) break;
        if (member != '-') std::ranges::reverse(bytes.subspan(at, width));
        at += width;
    }
    std::ranges::fill(bytes.subspan(at), 0);
    // A bit-field starts at the other end of its byte.
    const bool is_gpl = std::exchange(bytes[gpl_compatible_at], 0) != 0;
    info.gpl_compatible = is_gpl;
}

void swap_units(std::span<uint8_t> array, Unit unit) {
    const size_t width = unit == Unit::instruction ? sizeof(bpf_insn) : static_cast<size_t>(unit);
    for (; array.size() >= width; array = array.subspan(width)) {
        if (unit == Unit::instruction)
            swap_instruction(array);
        else
            std::ranges::reverse(array.first(width));
    }
}

} // namespace

ProgInfo::ProgInfo(uint64_t arrays, uint32_t data_length)
    : words_(round_up(sizeof(Head) + uint64_t{data_length}) / sizeof(uint64_t)) {
    head() = {sizeof(bpf_prog_info), data_length, arrays, {}};
}

ProgInfo ProgInfo::fetch(int program_fd, uint64_t arrays) {
    bpf_prog_info sizes{};
    arrays &= arrays_within(ask_kernel(program_fd, sizes));

    bpf_prog_info request{};
    uint64_t data_length = 0;
    for (const ArrayDescriptor& array : prog_arrays) {
        if (!(arrays & bit_of(array.array))) continue;
        const Shape shape = shape_of(sizes, array);
        set(request, array.pointer_at, data_length);
        set(request, array.count_at, shape.count);
        if (array.record_size_at) set(request, array.record_size_at, shape.record_size);
        data_length += round_up(shape.bytes());
        if (data_length > UINT32_MAX) fail("BPF program {} is larger than 4 GiB", sizes.id);
    }

    ProgInfo result(arrays, data_length);
    result.head().info = request;
    result.offsets_to_addresses();
    ask_kernel(program_fd, result.head().info);
    for (const ArrayDescriptor& array : prog_arrays) {
        if (!(arrays & bit_of(array.array))) continue;
        if (shape_of(result.info(), array) != shape_of(sizes, array))
            fail("BPF program {} changed while it was being read; try again", sizes.id);
        // The kernel clears the pointer of an array that it withholds.
        if (get<uint64_t>(result.info(), array.pointer_at) == 0) result.leave_out(array);
    }
    result.addresses_to_offsets();
    return result;
}

ProgInfo ProgInfo::read(Cursor& stored) {
    const uint32_t info_length = stored.u32(), data_length = stored.u32();
    const uint64_t arrays = stored.u64() & arrays_within(info_length);
    const Bytes info = stored.take(info_length), data = stored.take(data_length);

    ProgInfo result(arrays, data_length);
    std::memcpy(&result.head().info, info.data(), std::min(info.size(), sizeof(bpf_prog_info)));
    std::ranges::copy(data, result.data());
    const bool is_foreign = stored.order() != std::endian::native;
    if (is_foreign) swap_info(result.head().info);
    for (const ArrayDescriptor& array : prog_arrays) {
        if (!result.holds(array))
            result.leave_out(array);
        else if (is_foreign)
            swap_units({result.data() + get<uint64_t>(result.info(), array.pointer_at),
                        static_cast<size_t>(shape_of(result.info(), array).bytes())},
                       array.unit);
    }
    return result;
}

Records ProgInfo::records(ProgArray which) const {
    const ArrayDescriptor& array = prog_arrays[static_cast<size_t>(which)];
    if (!holds(array)) return {};
    const Shape shape = shape_of(info(), array);
    return {block().subspan(sizeof(Head) + get<uint64_t>(info(), array.pointer_at), shape.bytes()),
            shape.record_size};
}

void ProgInfo::offsets_to_addresses() {
    move_pointers(reinterpret_cast<uintptr_t>(data()));
}

void ProgInfo::addresses_to_offsets() {
    move_pointers(-uint64_t{reinterpret_cast<uintptr_t>(data())});
}

void ProgInfo::move_pointers(uint64_t distance) {
    for (const ArrayDescriptor& array : prog_arrays)
        if (arrays() & bit_of(array.array))
            set(head().info, array.pointer_at, get<uint64_t>(info(), array.pointer_at) + distance);
}

bool ProgInfo::holds(const ArrayDescriptor& array) const {
    const auto offset = get<uint64_t>(info(), array.pointer_at);
    const Shape shape = shape_of(info(), array);
    return (arrays() & bit_of(array.array)) && shape.record_size >= array.record_size &&
           offset <= head().data_length && shape.bytes() <= head().data_length - offset;
}

void ProgInfo::leave_out(const ArrayDescriptor& array) {
    head().arrays &= ~bit_of(array.array);
    set(head().info, array.pointer_at, uint64_t{0});
}

} // namespace perfplug::bpf
