// SPDX-License-Identifier: MIT
#pragma once

#include <absl/hash/hash.h>

#include <memory>
#include <memory_resource>
#include <optional>

namespace perfplug {

// An ordered map that costs nothing to copy. Nodes never change: an edit makes new ones along one
// path, and shares the rest with all copies. It is a treap, balanced by a hash of each key.
template <class Value>
class SharedMap {
public:
    explicit SharedMap(std::pmr::memory_resource* memory) : memory_(memory) {}

    bool empty() const { return !root_; }
    void clear() { root_ = nullptr; }

    // These pointers last until the next edit.
    const Value* find(uint64_t key) const {
        const Node* node = root_.get();
        while (node && node->key != key) node = (key < node->key ? node->left : node->right).get();
        return node ? &node->value : nullptr;
    }
    // The value of the lowest key above `key`, or null.
    const Value* first_above(uint64_t key) const {
        const Value* found = nullptr;
        for (const Node* node = root_.get(); node;) {
            if (key < node->key) found = &node->value;
            node = (key < node->key ? node->left : node->right).get();
        }
        return found;
    }

    // The lowest key from `key` on.
    std::optional<uint64_t> key_from(uint64_t key) const {
        std::optional<uint64_t> found;
        for (const Node* node = root_.get(); node;
             node = (key <= node->key ? node->left : node->right).get())
            if (key <= node->key) found = node->key;
        return found;
    }

    void set(uint64_t key, const Value& value) { root_ = with(root_, key, value); }
    void erase(uint64_t key) { root_ = without(root_, key); }

    // In order of key.
    template <class Action>
    void for_each(Action action) const {
        visit(root_.get(), action);
    }

private:
    struct Node;
    using Tree = std::shared_ptr<const Node>;
    struct Node {
        uint64_t key;
        Tree left, right;
        Value value;
    };

    // Abseil seeds the hash anew in each run, so no recording can choose keys that make a list. One
    // round leaves runs in evenly spaced keys, and a tree of pages seven times too deep.
    static uint64_t priority(uint64_t key) {
        const absl::Hash<uint64_t> hash;
        return hash(hash(key));
    }
    static bool belongs_above(uint64_t key, uint64_t other) {
        return priority(key) > priority(other);
    }

    Tree make(uint64_t key, const Value& value, Tree left, Tree right) const {
        return std::allocate_shared<Node>(std::pmr::polymorphic_allocator<Node>(memory_),
                                          Node{key, std::move(left), std::move(right), value});
    }
    Tree remake(const Node& node, Tree left, Tree right) const {
        return make(node.key, node.value, std::move(left), std::move(right));
    }

    // The parts below and above a key that isn't there.
    std::pair<Tree, Tree> split(const Tree& tree, uint64_t key) const {
        if (!tree) return {};
        if (key < tree->key) {
            auto [below, above] = split(tree->left, key);
            return {std::move(below), remake(*tree, std::move(above), tree->right)};
        }
        auto [below, above] = split(tree->right, key);
        return {remake(*tree, tree->left, std::move(below)), std::move(above)};
    }

    Tree joined(const Tree& low, const Tree& high) const {
        if (!low || !high) return low ? low : high;
        return belongs_above(low->key, high->key)
                   ? remake(*low, low->left, joined(low->right, high))
                   : remake(*high, joined(low, high->left), high->right);
    }

    Tree with(const Tree& tree, uint64_t key, const Value& value) const {
        if (tree && key == tree->key) return make(key, value, tree->left, tree->right);
        if (!tree || belongs_above(key, tree->key)) {
            auto [below, above] = split(tree, key);
            return make(key, value, std::move(below), std::move(above));
        }
        return key < tree->key ? remake(*tree, with(tree->left, key, value), tree->right)
                               : remake(*tree, tree->left, with(tree->right, key, value));
    }

    Tree without(const Tree& tree, uint64_t key) const {
        if (!tree) return nullptr;
        if (key == tree->key) return joined(tree->left, tree->right);
        return key < tree->key ? remake(*tree, without(tree->left, key), tree->right)
                               : remake(*tree, tree->left, without(tree->right, key));
    }

    template <class Action>
    static void visit(const Node* node, Action& action) {
        for (; node; node = node->right.get()) {
            visit(node->left.get(), action);
            action(node->value);
        }
    }

    std::pmr::memory_resource* memory_;
    Tree root_;
};

} // namespace perfplug
