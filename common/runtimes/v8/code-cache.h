// SPDX-License-Identifier: MIT
// Keeps the code that frames have run. The collector frees and moves code, and puts other code in
// its place, also between a sample and our reading.
#pragma once

#include <absl/container/btree_map.h>

#include <functional>
#include <map>

#include "common/runtimes/v8/code.h"

namespace perfplug::js {

// What a frame says of its code.
struct Sighting : Hints {
    uint64_t address = 0; // in the instructions, or of the bytecode
    uint64_t time = 0;
    // With a pc: whether that code has made the frame, which may else be its caller's.
    std::function<bool(Code&)> has_frame{};
};

class CodeCache {
public:
    CodeCache(const Arch& arch, Heap& heap) : heap_(heap), reader_(arch, heap, functions_) {}

    // These throw Unverified. Their results last until the next call.
    Code& bytecode(const Sighting& sighting);
    // Null if no Code object holds it.
    Code* code_around(const Sighting& sighting);

    Functions& functions() { return functions_; }
    const CodeReader& reader() const { return reader_; }

private:
    struct Entry {
        Code code;
        uint64_t first_seen = 0, checked = 0; // the times of samples
        Tagged closure = 0;                   // the latest that ran it
    };

    Entry* entry_at(uint64_t address);
    template <class Read>
    Code* find(const Sighting& sighting, Read read);
    bool is_unchanged(const Code& code) const;
    bool may_have_run(const Entry& gone, const Sighting& sighting) const;
    bool is_refuted(Code& code, const Sighting& sighting);
    Entry& add(Code code, const Sighting& sighting);
    void trim(uint64_t now);

    Heap& heap_;
    Functions functions_{heap_};
    CodeReader reader_;
    absl::btree_map<uint64_t, std::unique_ptr<Entry>> entries_; // by their starts
    uint64_t last_read_ = 0; // the time of the latest sample for which the process could be read
    std::map<uint64_t, uint64_t> missed_at_; // by address
    uint64_t trimmed_ = 0;
    size_t added_ = 0; // since then, in bytes
};

} // namespace perfplug::js
