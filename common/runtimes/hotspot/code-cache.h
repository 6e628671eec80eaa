// SPDX-License-Identifier: MIT
// The JVM's generated code, which comes in blobs: one for each compiled method (an nmethod), one
// for the interpreter, and others for stubs.
#pragma once

#include "common/runtimes/hotspot/jvm.h"

namespace perfplug::jvm {

// Says which bytecode a place in an nmethod stands for. There is one at each safepoint: after a
// call, or at a loop's poll.
struct PcDesc {
    uint64_t address = 0;
    uint32_t scope = 0;
};

// Our copy of one.
struct Blob {
    enum class Kind : uint8_t { nmethod, interpreter, stubs };

    uint64_t address = 0;
    uint64_t read_at = 0; // the time of the sample that it was read for
    Kind kind = Kind::stubs;
    std::string name;
    uint64_t code_start = 0;
    std::vector<uint8_t> code;
    uint64_t frame_words = 0;      // with the return address; 0 if it has no frame of one size
    bool is_walked_by_jvm = false; // so that size holds at its calls

    // Of an nmethod.
    uint64_t method = 0;
    uint64_t handlers = 0;        // where its own code ends, and trampolines and handlers start
    uint64_t original_pc_at = 0;  // from the stack pointer of a frame that was deoptimised
    std::vector<PcDesc> pc_descs; // by address
    std::vector<uint8_t> scopes, metadata;

    Text text() const { return {code, code_start, std::endian::native}; }
    bool contains(uint64_t pc) const { return pc - code_start < code.size(); }
    // The first at or after that address, or null.
    const PcDesc* pc_desc_from(uint64_t pc) const;
    const PcDesc* pc_desc_at(uint64_t pc) const;
};

// Tells a blob from the next that gets its memory.
struct BlobIdentity {
    uint64_t address = 0, size = 0, name = 0, compile_id = 0;

    bool operator==(const BlobIdentity&) const = default;
};

class CodeCache {
public:
    explicit CodeCache(const Jvm& jvm);

    // False too before the JVM has started.
    bool contains(uint64_t pc);
    BlobIdentity find(uint64_t pc) const;
    Blob read(const BlobIdentity& identity) const;

private:
    struct Heap {
        uint64_t start = 0, end = 0, segment_map = 0, log2_segment_size = 0;
    };

    std::vector<Heap> read_heaps() const;
    const Heap* heap_at(uint64_t pc) const;
    uint64_t block_at(const Heap& heap, uint64_t pc) const;
    void read_debug_info(Bytes header, Blob& blob) const;

    const Jvm& jvm_;
    const VmStructs& vm_ = jvm_.structs;

    const Field heap_list_ = vm_.field({"CodeCache::_heaps", "CodeCache::_heap"}),
                heap_count_ = vm_.field({"GrowableArrayBase::_len", "GenericGrowableArray::_len"}),
                heap_array_ = vm_.field({"GrowableArray<int>::_data"}),
                heap_memory_ = vm_.field({"CodeHeap::_memory"}),
                segment_map_ = vm_.field({"CodeHeap::_segmap"}),
                log2_segment_size_ = vm_.field({"CodeHeap::_log2_segment_size"}),
                space_start_ = vm_.field({"VirtualSpace::_low_boundary"}),
                space_end_ = vm_.field({"VirtualSpace::_high_boundary"}),
                is_used_ = vm_.field({"HeapBlock::Header::_used"});
    const uint64_t block_size_ = vm_.size_of("HeapBlock"), nmethod_size_ = vm_.size_of("nmethod"),
                   pc_desc_size_ = vm_.size_of("PcDesc");

    const Field name_ = vm_.field({"CodeBlob::_name"}), size_ = vm_.field({"CodeBlob::_size"}),
                header_size_ = vm_.field({"CodeBlob::_header_size"}),
                code_begin_ = vm_.field({"CodeBlob::_code_begin", "CodeBlob::_code_offset"}),
                data_offset_ = vm_.field({"CodeBlob::_data_offset"}),
                frame_words_ = vm_.field({"CodeBlob::_frame_size"}),
                oop_maps_ = vm_.field({"CodeBlob::_oop_maps"});

    const Field method_ = vm_.field({"nmethod::_method", "CompiledMethod::_method"}),
                compile_id_ = vm_.field({"nmethod::_compile_id"}),
                stub_offset_ = vm_.field({"nmethod::_stub_offset"}),
                original_pc_at_ = vm_.field({"nmethod::_orig_pc_offset"}),
                pc_descs_ = vm_.field({"nmethod::_scopes_pcs_offset"}),
                scopes_ = vm_.field(
                    {"nmethod::_scopes_data_offset", "CompiledMethod::_scopes_data_begin"}),
                pc_offset_ = vm_.field({"PcDesc::_pc_offset"}),
                scope_offset_ = vm_.field({"PcDesc::_scope_decode_offset"});
    // Java 23 moved scopes and PcDescs out of the blob, and Java 25 its metadata too.
    const Field immutable_data_ = vm_.find({"nmethod::_immutable_data"}),
                mutable_data_ = vm_.find({"CodeBlob::_mutable_data"}),
                debug_info_end_ =
                    vm_.field({"nmethod::_immutable_data_size", "nmethod::_dependencies_offset"}),
                metadata_ = vm_.field({"nmethod::_metadata_offset", "CodeBlob::_relocation_size"}),
                metadata_end_ = vm_.field({"CodeBlob::_mutable_data_size", "CodeBlob::_size"});

    std::vector<Heap> heaps_;
    bool are_heaps_known_ = false;
};

} // namespace perfplug::jvm
