// SPDX-License-Identifier: MIT
#pragma once

#include <absl/functional/function_ref.h>

#include "common/profile/prefix-tree.h"

namespace perfplug {

// Folded lines as a tree of their names. Lines are long and mostly alike, so comparing or even
// keeping their texts would take longer than all else that the command does.
class LineTree {
public:
    // A name sorts in two places, since "f" < "f2" < "f;g". So it has an even number for where a
    // line goes on, and the next one for where it ends.
    using Name = uint32_t;

    // `text` holds no `;`.
    Name name(const std::string& text);

    void start(Host host, size_t likely_lines) {
        paths_.emplace(host, likely_lines);
        weights_.reserve(likely_lines);
    }
    // From its root; it is changed.
    void add(std::span<Name> line, uint64_t weight);
    // In the byte order of their texts, which end in a space.
    void for_each_line(absl::FunctionRef<void(std::string_view text, uint64_t weight)> visit);

private:
    std::vector<uint32_t> in_order(std::span<const PrefixTree::Node> nodes) const;

    std::vector<std::string> texts_; // by number, with what follows the name
    HashMap<std::string, Name> names_;
    std::optional<PrefixTree> paths_;
    std::vector<uint64_t> weights_; // by path
};

} // namespace perfplug
