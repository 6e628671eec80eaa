// SPDX-License-Identifier: MIT
// The objects of --format json; docs/check.md describes their keys.
#pragma once

#include "plugins/check/printer.h"

namespace perfplug::check {

std::string to_json(const std::string& file, const Finding& finding, std::optional<Share> share);
std::string to_json(const std::string& file, const Omission& omission);
std::string to_json(const CheckedFile& file);
std::string to_json(const Totals& totals);

} // namespace perfplug::check
