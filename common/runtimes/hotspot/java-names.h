// SPDX-License-Identifier: MIT
// From a class's name inside the JVM, such as java/util/HashMap, to what people write.
#pragma once

#include <string>
#include <string_view>

namespace perfplug::jvm {

// Generated classes lose their addresses and counters, which differ from run to run.
std::string method_name(std::string_view class_name, std::string_view method);
// Under the root of the sources: java/util/HashMap.java.
std::string source_path(std::string_view class_name, std::string_view file);

} // namespace perfplug::jvm
