// SPDX-License-Identifier: MIT
// A listing as text and as JSON.
#pragma once

#include "common/profile/summary.h"
#include "plugins/annotate/listing.h"

namespace perfplug {

struct ListingView {
    const Summary& summary;
    const Listing& listing;
    bool shows_code = false;
    bool is_local = false; // shares are of the function, not of the recording
    uint32_t context = 0;  // how many rows are shown around one with samples
};

void print(Screen& screen, const ListingView& view);
std::string as_json(const ListingView& view);

} // namespace perfplug
