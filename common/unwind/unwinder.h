// SPDX-License-Identifier: MIT
// Gives a sample with a copy of its stack its user frames. The methods are a plugin's hooks.
#pragma once

#include "common/unwind/chain-join.h"
#include "common/unwind/walker.h"

namespace perfplug {

class Unwinder {
public:
    Unwinder(Host host, const perfplug_recording& recording);

    // False if the sample has nothing to unwind. `live` reads the frames of its process's runtimes.
    bool unwind(const perfplug_sample& sample, perfplug_chain& chain, FrameReader* live = nullptr);
    // Of the latest sample.
    const Walker& walker() const { return walker_; }
    void stack(const perfplug_chain& chain);

private:
    bool has_user_callers(const perfplug_chain& chain) const;
    const Arch* arch_of_binaries(uint32_t space) const;

    Host host_;
    FrameExaminer examiner_{host_};
    Walker walker_{host_, examiner_};
    ChainJoin join_{host_, examiner_};
    const Arch* arch_;
    std::endian order_;
};

} // namespace perfplug
