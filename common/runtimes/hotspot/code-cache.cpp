// SPDX-License-Identifier: MIT
#include "common/runtimes/hotspot/code-cache.h"

namespace perfplug::jvm {
namespace {

// Versions differ in whether a blob keeps the address of a part, or its offset.
uint64_t address_of_part(Field field, Bytes header, uint64_t base) {
    return field.in(header) + (field.size == sizeof(uint64_t) ? 0 : base);
}

} // namespace

const PcDesc* Blob::pc_desc_from(uint64_t pc) const {
    const auto found = std::ranges::lower_bound(pc_descs, pc, {}, &PcDesc::address);
    return found == pc_descs.end() ? nullptr : &*found;
}

const PcDesc* Blob::pc_desc_at(uint64_t pc) const {
    const PcDesc* next = pc_desc_from(pc);
    return next && next->address == pc ? next : nullptr;
}

CodeCache::CodeCache(const Jvm& jvm) : jvm_(jvm) {}

std::vector<CodeCache::Heap> CodeCache::read_heaps() const {
    constexpr uint64_t most_heaps = 8, largest_log2 = 16;
    const ProcessMemory& memory = jvm_.memory;
    const uint64_t list = heap_list_.of(memory, 0);
    const bool has_one = jvm_.version == 8;
    std::vector<Heap> heaps(!list     ? 0
                            : has_one ? 1
                                      : std::min(heap_count_.of(memory, list), most_heaps));
    for (size_t i = 0; i < heaps.size(); ++i) {
        const uint64_t heap =
            has_one ? list : memory.word(heap_array_.of(memory, list) + i * sizeof(uint64_t));
        heaps[i] = {space_start_.of(memory, heap + heap_memory_.offset),
                    space_end_.of(memory, heap + heap_memory_.offset),
                    space_start_.of(memory, heap + segment_map_.offset),
                    log2_segment_size_.of(memory, heap)};
        verify(heaps[i].log2_segment_size <= largest_log2, "a code heap has small segments");
    }
    return heaps;
}

const CodeCache::Heap* CodeCache::heap_at(uint64_t pc) const {
    const auto found = std::ranges::find_if(
        heaps_, [&](const Heap& heap) { return heap.start <= pc && pc < heap.end; });
    return found == heaps_.end() ? nullptr : &*found;
}

// The heaps are made one after another, but all before any code runs in one. They never move.
bool CodeCache::contains(uint64_t pc) {
    if (heap_at(pc)) return true;
    if (are_heaps_known_) return false;
    heaps_ = read_heaps();
    return are_heaps_known_ = heap_at(pc) != nullptr;
}

// The map has a byte for each segment, which says how far to go back towards its block's first.
uint64_t CodeCache::block_at(const Heap& heap, uint64_t pc) const {
    constexpr uint8_t unused = 0xff;
    constexpr uint64_t window_size = 1024;
    const uint64_t last = (pc - heap.start) >> heap.log2_segment_size;
    std::vector<uint8_t> window;
    for (uint64_t segment = last, first = last + 1;;) {
        if (segment < first) {
            first = segment - std::min(segment, window_size);
            window = jvm_.memory.bytes(heap.segment_map + first, segment + 1 - first);
        }
        const uint8_t back = window[segment - first];
        verify(back != unused && back <= segment &&
                   (last - segment) << heap.log2_segment_size < ProcessMemory::longest_read,
               "code is in a block of its heap");
        if (back == 0) return heap.start + (segment << heap.log2_segment_size);
        segment -= back;
    }
}

BlobIdentity CodeCache::find(uint64_t pc) const {
    const Heap* heap = heap_at(pc);
    verify(heap != nullptr, "code is in the code cache");
    const uint64_t address = block_at(*heap, pc) + block_size_;
    constexpr uint64_t longest_header = 4096;
    verify(block_size_ < longest_header && nmethod_size_ < longest_header, "a header is small");
    // A small stub may end where the heap's memory does.
    std::vector<uint8_t> block(block_size_ + nmethod_size_);
    block.resize(jvm_.memory.read_some(address - block_size_, block));
    const Bytes header = Cursor(block, std::endian::native, block_size_).rest();
    verify(is_used_.in(block) && pc - address < size_.in(header), "code is in a blob");
    return {address, size_.in(header), name_.in(header),
            header_size_.in(header) == nmethod_size_ ? compile_id_.in(header) : 0};
}

Blob CodeCache::read(const BlobIdentity& identity) const {
    constexpr size_t longest_name = 80;
    constexpr uint64_t most_frame_words = 1 << 16;
    const ProcessMemory& memory = jvm_.memory;
    const std::vector<uint8_t> header =
        memory.bytes(identity.address, std::min(identity.size, nmethod_size_));
    Blob blob;
    blob.address = identity.address;
    blob.name = memory.text(identity.name, longest_name);
    blob.code_start = address_of_part(code_begin_, header, blob.address);
    const uint64_t code_end = blob.address + data_offset_.in(header);
    verify(blob.address < blob.code_start && code_end <= blob.address + identity.size,
           "a blob holds its code");
    blob.code = memory.bytes(blob.code_start, code_end - blob.code_start);
    if (frame_words_.in(header) <= most_frame_words) blob.frame_words = frame_words_.in(header);
    blob.is_walked_by_jvm = oop_maps_.in(header) != 0;
    if (blob.name == "Interpreter") blob.kind = Blob::Kind::interpreter;
    if (blob.name == "nmethod" || blob.name == "native nmethod") {
        blob.kind = Blob::Kind::nmethod;
        blob.method = method_.in(header);
        blob.handlers = code_end;
    }
    if (blob.name == "nmethod") read_debug_info(header, blob);
    verify(find(blob.code_start) == identity, "a blob stays while it is read");
    return blob;
}

void CodeCache::read_debug_info(Bytes header, Blob& blob) const {
    const auto read_range = [&](uint64_t start, uint64_t end) {
        return jvm_.memory.bytes(start, end - start);
    };
    blob.handlers = blob.address + stub_offset_.in(header);
    blob.original_pc_at = original_pc_at_.in(header);

    const uint64_t base = immutable_data_ ? immutable_data_.in(header) : blob.address;
    const uint64_t scopes = address_of_part(scopes_, header, base),
                   pc_descs = base + pc_descs_.in(header), end = base + debug_info_end_.in(header);
    blob.scopes = read_range(scopes, immutable_data_ ? end : pc_descs);
    const std::vector<uint8_t> table = read_range(pc_descs, immutable_data_ ? scopes : end);
    verify(pc_desc_size_ > 0, "a PcDesc has a size");
    // The first and the last few only bound the table.
    for (Cursor cursor(table, std::endian::native); cursor.remaining() >= pc_desc_size_;) {
        const Bytes entry = cursor.take(pc_desc_size_);
        const PcDesc desc{blob.code_start + pc_offset_.in(entry),
                          uint32_t(scope_offset_.in(entry))};
        if (desc.scope && desc.address <= blob.code_start + blob.code.size())
            blob.pc_descs.push_back(desc);
    }
    verify(std::ranges::is_sorted(blob.pc_descs, {}, &PcDesc::address), "PcDescs are in order");

    const uint64_t metadata = metadata_.in(header), metadata_end = metadata_end_.in(header);
    if (mutable_data_)
        blob.metadata = read_range(mutable_data_.in(header) + metadata,
                                   mutable_data_.in(header) + metadata_end);
    else if (immutable_data_)
        blob.metadata = read_range(blob.address + data_offset_.in(header) + metadata,
                                   blob.address + metadata_end);
    else
        blob.metadata = read_range(blob.address + metadata, scopes);
}

} // namespace perfplug::jvm
