// SPDX-License-Identifier: MIT
#include "plugins/record/live/live-unwinder.h"

namespace perfplug::record {

bool LiveUnwinder::unwind(const perfplug_sample& sample, perfplug_chain& chain) {
    LiveProcess* process = processes_.find(sample.thread->pid);
    return unwinder_->unwind(sample, chain, process) && process;
}

} // namespace perfplug::record
