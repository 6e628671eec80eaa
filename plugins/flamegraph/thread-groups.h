// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <string>

#include "common/profile/cost.h"

namespace perfplug {

// Where threads are many, a pool's names differ only in their last number, and would cut its graph
// into slivers. By such a name, this gives the pool's: "worker-*" for "worker-17".
std::map<std::string, std::string> pools_of_threads(Tallies tallies);

} // namespace perfplug
