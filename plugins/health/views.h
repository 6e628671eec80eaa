// SPDX-License-Identifier: MIT
#pragma once

#include "common/advice/diagnosis.h"

namespace perfplug {

std::string as_screen(const Diagnosis& diagnosis);
std::string as_json(const Diagnosis& diagnosis);

} // namespace perfplug
