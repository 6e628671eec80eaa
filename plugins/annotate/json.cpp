// SPDX-License-Identifier: MIT
#include "common/base/json.h"

#include "plugins/annotate/views.h"

namespace perfplug {
namespace {

std::string line_json(const std::pair<const uint32_t, ListedLine>& entry) {
    const auto& [number, line] = entry;
    return fmt::format("\n{{\"line\":{},{},\"text\":{}}}", number, json_members(line.cost),
                       line.text ? json_string(*line.text) : "null");
}

std::string file_json(const std::pair<const std::string, ListedFile>& entry) {
    const auto& [path, file] = entry;
    return fmt::format("\n{{\"file\":{},{},\"lines\":{}}}", json_string(path),
                       json_members(file.cost), json_array(file.lines, line_json));
}

// A kernel's addresses are too large for JSON's numbers.
std::string instruction_json(const std::pair<const uint64_t, ListedInstruction>& entry) {
    const auto& [address, instruction] = entry;
    const auto or_null = [](const std::string& text) {
        return text.empty() ? "null" : json_string(text);
    };
    return fmt::format("\n{{\"address\":\"{:#x}\",{},\"file\":{},\"line\":{},\"text\":{}}}",
                       address, json_members(instruction.cost), or_null(instruction.file),
                       instruction.line, or_null(instruction.text));
}

std::string code_json(const ListedCode& code) {
    return fmt::format("\n{{\"function\":{},\"binary\":{},{},\"instructions\":{}}}",
                       json_string(code.holder), json_string(code.module), json_members(code.cost),
                       json_array(code.instructions, instruction_json));
}

} // namespace

std::string as_json(const ListingView& view) {
    const Listing& listing = view.listing;
    return fmt::format(R"({{{},"function":{},{},"without_line":{{{}}},"files":{},"code":{}}})"
                       "\n",
                       json_members(view.summary), json_string(listing.title),
                       json_members(listing.cost), json_members(listing.without_line),
                       json_array(listing.files, file_json), json_array(listing.code, code_json));
}

} // namespace perfplug
