// SPDX-License-Identifier: MIT
#pragma once

namespace perfplug::record {

// Lets the calling thread run soon after it wakes, even among hundreds of busy ones.
void become_prompt();

} // namespace perfplug::record
