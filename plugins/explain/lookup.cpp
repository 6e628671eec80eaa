// SPDX-License-Identifier: MIT
#include "plugins/explain/lookup.h"

#include <fmt/format.h>

#include <set>

#include "common/base/text.h"
#include "common/symbols/demangle.h"

namespace perfplug {
namespace {

constexpr size_t most_suggestions = 5;

bool contains_in_any_case(std::string_view text, std::string_view part) {
    const auto same = [](unsigned char a, unsigned char b) {
        return std::tolower(a) == std::tolower(b);
    };
    return !part.empty() &&
           std::search(text.begin(), text.end(), part.begin(), part.end(), same) != text.end();
}

std::vector<NamedFunction> all_named(Code& code) {
    std::vector<NamedFunction> all;
    for (const ElfSymbol& symbol : code.functions().symbols()) {
        const Function* function = code.functions().at(symbol.value);
        if (!function) continue;
        all.push_back({demangle(symbol.name.data()), function});
        if (all.back().name != symbol.name) all.push_back({std::string(symbol.name), function});
    }
    for (const Function& stub : code.functions().stubs())
        if (const auto slot = code.links().slots().find(stub.slot);
            slot != code.links().slots().end() && !slot->second.name.empty())
            all.push_back({demangle(slot->second.name.data()).append(plt_suffix), &stub});
    return all;
}

} // namespace

std::vector<NamedFunction> find_functions(Code& code, std::string_view wanted,
                                          std::string_view path) {
    const std::vector<NamedFunction> all = all_named(code);
    if (const auto address = wanted.starts_with("0x") ? parse_number<uint64_t>(wanted.substr(2), 16)
                                                      : std::nullopt) {
        const Function* function = code.functions().at(*address);
        if (!function) fail("{} has no function at {}", path, wanted);
        const auto named = std::ranges::find(all, function, &NamedFunction::function);
        return {{named == all.end() ? "the function" : named->name, function}};
    }

    std::vector<NamedFunction> found;
    std::set<std::string_view> similar;
    for (const NamedFunction& named : all) {
        if (named.name == wanted &&
            std::ranges::count(found, named.function, &NamedFunction::function) == 0)
            found.push_back(named);
        if (similar.size() < most_suggestions && contains_in_any_case(named.name, wanted))
            similar.insert(named.name);
    }
    if (!found.empty()) return found;
    if (!similar.empty())
        fail("{} has no function {}; it has {}", path, wanted, fmt::join(similar, ", "));
    fail("{} has no function {}; if it is stripped, give an address such as 0x1a40", path, wanted);
}

} // namespace perfplug
