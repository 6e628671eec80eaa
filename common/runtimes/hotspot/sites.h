// SPDX-License-Identifier: MIT
// What all frames at one address of generated code have in common.
#pragma once

#include <map>

#include "common/runtimes/hotspot/code-path.h"
#include "common/runtimes/hotspot/methods.h"
#include "common/runtimes/hotspot/stub-names.h"

namespace perfplug::jvm {

// How to get from a site to where its frame is known, and what holds there.
struct Exit {
    enum class Kind : uint8_t {
        whole_frame, // of the blob's size, or in the interpreter at the frame pointer
        as_called,   // it returns, or jumps on to its caller's callee
    };

    Kind kind = Kind::whole_frame;
    std::vector<StackEffect> effects{};
    std::optional<uint8_t> jump_register{}; // if it goes to a computed address
};

struct Site {
    SharedName name{}; // null in the interpreter, and if it did not verify
    Exit exit{};
    bool can_be_returned_to = false;
};

// It keeps both alive, also when they have left the cache.
struct FoundSite {
    std::shared_ptr<const Blob> blob;
    const Site* site = nullptr;
};

class Sites {
public:
    Sites(const Jvm& jvm, Methods& methods) : jvm_(jvm), methods_(methods) {}

    bool is_generated(uint64_t pc) { return code_cache_.contains(pc); }
    // `time` is the sample's. Nothing if no blob is there.
    std::optional<FoundSite> find(uint64_t pc, bool was_interrupted, uint64_t time);

private:
    struct Entry {
        Blob blob;
        BlobIdentity identity;
        uint64_t found_at = 0;
        HashMap<std::pair<uint64_t, bool>, std::unique_ptr<const Site>> sites{};
    };

    std::shared_ptr<Entry> entry_at(uint64_t pc, uint64_t time);
    std::shared_ptr<Entry> add(const BlobIdentity& identity, uint64_t time);
    Site examine(Blob& blob, uint64_t pc, bool was_interrupted, uint64_t time);
    Exit find_exit(const Blob& blob, uint64_t pc) const;
    const PcDesc* nearest_pc_desc(const Blob& blob, uint64_t pc) const;
    SharedName compiled_name(const Blob& blob, const PcDesc* desc, uint64_t time);

    const Jvm& jvm_;
    Methods& methods_;
    CodeCache code_cache_{jvm_};
    StubNames stub_names_{jvm_};
    std::map<uint64_t, std::shared_ptr<Entry>> entries_; // by where their blobs end
    size_t kept_bytes_ = 0;
};

} // namespace perfplug::jvm
