// SPDX-License-Identifier: MIT
// Carries a state along the paths through a function, until none has anything new to bring.
#pragma once

#include "common/analysis/body.h"
#include "common/analysis/worklist.h"

namespace perfplug {

template <class State>
class Dataflow {
public:
    struct Path {
        size_t index = 0; // of the instruction that it has come to
        State state;
        bool may_be_dead = false; // set by run(): at the next label, it waits for all surer paths
    };

    explicit Dataflow(const Body& body) : code_(body.instructions()), vertices_(code_.size() + 1) {
        vertices_.back().is_label = true;
        for (const Instruction& from : code_)
            if (from.via == Via::direct && from.flow != Flow::call)
                if (const Instruction* to = body.at(from.target))
                    add_label(vertices_[&from - code_.data()].target = uint32_t(to - code_.data()));
    }

    // Paths meet only at labels. A jump that no instruction shows needs one before follow().
    void add_label(size_t index) { vertices_[index].is_label = true; }
    void add(size_t index, const State& state) {
        add_label(index);
        paths_.add({index, state});
    }
    void defer(size_t index, const State& state, Unsure why) {
        add_label(index);
        paths_.defer({index, state, true}, why, index);
    }

    // Follows this path, and those that were added. Both functions return whether the path goes on:
    //   join(path), at a label, may first merge what earlier paths brought into its state;
    //   run(path, instruction) changes the state as the instruction does.
    template <class Join, class Run>
    void follow(Path path, const Join& join, const Run& run) {
        add_label(path.index);
        do
            while (join(path) && run_block(path, run)) {
            }
        while (paths_.take(path));
    }

    bool is_reached(size_t index) const { return vertices_[index].round != 0; }
    // What has been reached so far is then known for good, and a later guess should yield to it.
    void settle() { ++round_; }
    bool is_settled(size_t index) const {
        return is_reached(index) && vertices_[index].round < round_;
    }

private:
    static constexpr uint32_t no_target = UINT32_MAX;

    struct Vertex {
        uint32_t target = no_target;
        uint32_t round = 0; // in which it was last reached
        bool is_label = false;
    };

    // True if the path has come to the next label.
    template <class Run>
    bool run_block(Path& path, const Run& run) {
        path.may_be_dead = false;
        Vertex* vertex = &vertices_[path.index];
        const Instruction* instruction = &code_[path.index];
        do {
            vertex->round = round_;
            if (!run(path, *instruction)) return false;
            if (vertex->target != no_target) paths_.add({vertex->target, path.state});
            if (!instruction++->falls_through()) return false;
            ++path.index;
        } while (!(++vertex)->is_label);
        if (path.index == code_.size()) return false;
        // Compilers put the calls that never return last.
        if (path.may_be_dead) paths_.defer(path, Unsure::after_call, path.index);
        return !path.may_be_dead;
    }

    const std::vector<Instruction>& code_;
    std::vector<Vertex> vertices_;
    Worklist<Path> paths_;
    uint32_t round_ = 1;
};

} // namespace perfplug
