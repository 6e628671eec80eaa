// SPDX-License-Identifier: MIT
#pragma once

#include "common/runtimes/ruby/ruby-objects.h"

namespace perfplug::cruby {

// An instruction sequence: the code of a method, a block, a class's body or a file. Its functions
// throw Unverified.
class Iseq {
public:
    // The members of rb_iseq_constant_body that we need, which never change while it lives.
    struct Body {
        uint32_t type = 0, words = 0, line_count = 0;
        uint64_t instructions = 0, path = 0, base_label = 0, label = 0;
        uint64_t line_entries = 0, line_index = 0;
        uint64_t local_iseq = 0; // of the method, class or file that it is in

        static Body of(const Objects& objects, uint64_t iseq);
        bool operator==(const Body&) const = default;
        bool is_method() const { return type == 1; }
        uint64_t end() const { return instructions + uint64_t{words} * sizeof(uint64_t); }
        // A frame's pc is past the instruction that it runs.
        bool has_pc(uint64_t pc) const { return pc >= instructions && pc <= end(); }
    };

    Iseq(const Objects& objects, const Body& body);

    const Body& body() const { return body_; }
    const std::string& file() const { return file_; }
    // With "Shop#", "block in render" becomes "block in Shop#render".
    std::string name(std::string_view prefix) const;
    uint32_t line_at(const Objects& objects, uint64_t pc) const;

private:
    Body body_;
    std::string file_, label_;
    size_t base_label_size_;
};

} // namespace perfplug::cruby
