// SPDX-License-Identifier: MIT
#include "common/runtimes/hotspot/java-names.h"

#include <algorithm>

namespace perfplug::jvm {
namespace {

std::string_view without_number(std::string_view name) {
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

std::string stable_name(std::string_view class_name) {
    class_name = class_name.substr(0, class_name.find("+0x")); // a hidden class's address
    const std::string_view stem = without_number(class_name);
    if (stem.ends_with("$$Lambda$")) return std::string(stem.substr(0, stem.size() - 1));
    if (stem.starts_with("jdk/proxy") && stem.ends_with("/$Proxy")) return "jdk/proxy/$Proxy";
    const bool is_counted =
        stem.ends_with("/$Proxy") || stem == "$Proxy" ||
        (stem.ends_with("Accessor") && stem.find("/reflect/Generated") != stem.npos);
    return std::string(is_counted ? stem : class_name);
}

} // namespace

std::string method_name(std::string_view class_name, std::string_view method) {
    std::string name = stable_name(class_name);
    std::ranges::replace(name, '/', '.');
    return name.append(".").append(method);
}

std::string source_path(std::string_view class_name, std::string_view file) {
    return std::string(class_name.substr(0, class_name.rfind('/') + 1)).append(file);
}

} // namespace perfplug::jvm
