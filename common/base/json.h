// SPDX-License-Identifier: MIT
#pragma once

#include <functional>

#include "common/base/text.h"

namespace perfplug {

// `to_json` gives each item as a number, or as text that is JSON already. It may be a member.
template <class Items, class ToJson>
std::string json_array(const Items& items, ToJson to_json) {
    std::string text = "[";
    for (const auto& item : items) {
        if (text.size() > 1) text += ',';
        const auto& value = std::invoke(to_json, item);
        if constexpr (std::integral<std::remove_cvref_t<decltype(value)>>) {
            char digits[sizeof "-9223372036854775808"];
            text.append(digits, std::to_chars(digits, std::end(digits), value).ptr - digits);
        } else {
            text += value;
        }
    }
    text += ']';
    return text;
}

} // namespace perfplug
