// SPDX-License-Identifier: MIT
// Finds a source file, and gives a listing the text of its lines.
#pragma once

#include "plugins/annotate/listing.h"

namespace perfplug {

// Below each --source-dir with ever fewer of its folders, then below --symfs, then as it is.
std::optional<std::string> find_source(const Host& host, const std::string& path);

// Also adds the lines between and around those with code, from the function's name to its brace.
// False if the file is too short to be the one that was compiled.
bool add_source_text(ListedFile& file, const std::string& path, std::string_view function);

} // namespace perfplug
