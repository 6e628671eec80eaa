// SPDX-License-Identifier: MIT
// These iterate in a different order on every run: sort before anything is printed.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

namespace perfplug {

template <class Key, class Value>
using HashMap = absl::flat_hash_map<Key, Value>;

template <class Key>
using HashSet = absl::flat_hash_set<Key>;

} // namespace perfplug
