// SPDX-License-Identifier: MIT
// Adds stacks to a tree of lines, mostly on another thread. Only the host's thread can name a
// frame, so a batch of stacks takes three steps: that thread finds its new frames, this one looks
// them up, and that one adds its lines while it searches the next batch.
#pragma once

#include <future>

#include "plugins/folded/namer.h"

namespace perfplug {

class Folder {
public:
    Folder(Host host, Style style, LineTree& tree, bool uses_threads)
        : namer_(host, style, tree),
          tree_(tree),
          as_recorded_(style.as_recorded),
          uses_threads_(uses_threads) {}

    // As the tree's next line.
    void add(const perfplug_tally& tally);
    // Returns when the tree has all lines.
    void finish();

private:
    // Copies, since a run that fails takes the host's away without waiting.
    struct Batch {
        struct Stack {
            LineTree::Name thread;
            uint32_t end; // in `frames`
        };
        std::vector<Stack> stacks;
        std::vector<FrameId> frames;
    };

    void advance();
    void add_lines(const Batch& batch);

    Namer namer_;
    LineTree& tree_;
    bool as_recorded_, uses_threads_;
    Batch filling_, searched_, named_;
    std::vector<FrameId> new_frames_;
    LineTree::Lines lines_;
    std::future<void> work_; // last, so that it ends before what it uses
};

} // namespace perfplug
