// SPDX-License-Identifier: MIT
#include "common/base/json.h"

#include "plugins/annotate/views.h"

namespace perfplug {

std::string as_json(const ListingView& view) {
    const Listing& listing = view.listing;
    JsonWriter json;
    add_members(json, view.summary);
    json.add("function", listing.title);
    add_members(json, listing.cost);
    json.begin_object("without_line");
    add_members(json, listing.without_line);
    json.end();
    json.add_objects("files", listing.files, [&](const auto& file) {
        json.add("file", file.first);
        add_members(json, file.second.cost);
        json.add_objects("lines", file.second.lines, [&](const auto& entry) {
            const auto& [number, line] = entry;
            json.add("line", number);
            add_members(json, line.cost);
            json.add("text", line.text ? *line.text : json_null);
        });
    });
    json.add_objects("code", listing.code, [&](const ListedCode& code) {
        json.add({{"function", code.holder}, {"binary", code.module}});
        add_members(json, code.cost);
        json.add_objects("instructions", code.instructions, [&](const auto& entry) {
            const auto& [address, instruction] = entry;
            json.add_address("address", address);
            add_members(json, instruction.cost);
            json.add({{"file", text_or_null(instruction.file)},
                      {"line", instruction.line},
                      {"text", text_or_null(instruction.text)}});
        });
    });
    return json.finish();
}

} // namespace perfplug
