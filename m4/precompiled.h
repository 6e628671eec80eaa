// SPDX-License-Identifier: MIT
// The headers that most units need, which would take half of their time. See unity.am.
// g++ instantiates what their inline functions use anew for every unit, so keep those light.
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cmath>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "common/base/json.h"
#include "common/plugin/define-plugin.h"
#include "common/symbols/binary.h"
