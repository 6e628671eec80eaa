// SPDX-License-Identifier: MIT
#include "plugins/check/inputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "common/base/file.h"

namespace perfplug::check {
namespace {

void add_folder(const std::string& path, std::vector<InputPath>& inputs) {
    std::vector<std::string> children;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(path, error), end; entry != end;
         entry.increment(error))
        children.push_back(entry->path());
    if (error) inputs.push_back({path, path, true, path + ": " + error.message()});
    std::ranges::sort(children);
    for (const std::string& child : children) {
        struct stat status {};
        if (lstat(child.c_str(), &status) != 0 || S_ISREG(status.st_mode))
            inputs.push_back({child, child, false, {}});
        else if (S_ISDIR(status.st_mode))
            add_folder(child, inputs);
    }
}

} // namespace

std::vector<InputPath> list_inputs(std::span<const char* const> operands) {
    std::vector<InputPath> inputs;
    for (const char* operand : operands) {
        if (is_folder(operand))
            add_folder(operand, inputs);
        else
            inputs.push_back({operand, operand, true, {}});
    }
    return inputs;
}

} // namespace perfplug::check
