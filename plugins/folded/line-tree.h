// SPDX-License-Identifier: MIT
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/hash-map.h"

namespace perfplug {

// Folded lines as a tree of their names. Lines are long and mostly alike, so comparing or even
// keeping their texts would take longer than all else that the command does.
class LineTree {
public:
    using Name = uint32_t;

    // `text` holds no `;`.
    Name name(const std::string& text);

    // Some lines, each from its root.
    struct Lines {
        std::vector<Name> names;
        std::vector<uint32_t> ends; // in `names`
        std::vector<uint64_t> weights;
    };
    // Adds them, and leaves `lines` empty.
    void take(Lines& lines);

    // In the byte order of their texts.
    void for_each_line(const std::function<void(std::string_view text, uint64_t weight)>&);

private:
    using Node = uint32_t;
    static constexpr Node root = 0;
    static constexpr uint32_t none = UINT32_MAX;

    struct Edge {
        Name name = none;
        Node node = none;
    };
    // Most nodes have few children. Any further ones are in `overflow_`, and chained from here.
    struct Links {
        Edge first[2];
        uint32_t more = none; // an index of `further_`
        bool is_line = false;
        uint64_t weight = 0;
    };
    struct Further {
        Edge edge;
        uint32_t more;
    };

    Node child(Node parent, Name name);
    Node find_or_add(Node parent, Name name);
    std::vector<uint32_t> ranks() const;

    std::vector<std::string> texts_; // each with a `;` after it
    HashMap<std::string, Name> names_;
    std::vector<Links> nodes_{1};
    std::vector<Further> further_;
    HashMap<uint64_t, Node> overflow_; // by parent and name
};

} // namespace perfplug
