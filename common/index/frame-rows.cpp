// SPDX-License-Identifier: MIT
#include "common/index/frame-rows.h"

namespace perfplug {

const FrameRow* FrameRows::at(uint64_t address) {
    if (latest_ && latest_->holds(address)) return &latest_->row;
    const auto next = by_end_.upper_bound(address);
    if (next != by_end_.end() && next->second->holds(address))
        return &(latest_ = next->second)->row;

    const std::optional<CfiRow> row = cfi_.row_at(address);
    if (!row) return nullptr;
    Known*& known = by_end_[row->end()];
    if (!known)
        known = &known_.emplace_back(Known{address,
                                           {row->end(), row->is_signal_frame(), row->cfa(),
                                            row->return_address(), row->rule(frame_pointer_)}});
    known->lowest_asked = std::min(known->lowest_asked, address);
    return &(latest_ = known)->row;
}

} // namespace perfplug
