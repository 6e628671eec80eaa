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

std::vector<NamedFunction> all_named(const BinaryIndex& code) {
    std::vector<NamedFunction> all;
    for (const ElfSymbol& symbol : code.functions().symbols()) {
        const Function* function = code.functions().at(symbol.value);
        if (!function) continue;
        all.push_back({demangle(symbol.name.data()), function});
        if (all.back().name != symbol.name) all.push_back({std::string(symbol.name), function});
    }
    for (const Function& stub : code.functions().stubs())
        if (std::string name = stub_name(code, stub); !name.empty())
            all.push_back({std::move(name), &stub});
    return all;
}

std::optional<uint64_t> parse_hex(std::string_view text) {
    if (!text.starts_with("0x") && !text.starts_with("0X")) return std::nullopt;
    return parse_number<uint64_t>(text.substr(2), 16);
}

// Takes the offset off f+0x10, objtool's f()+0x10: and the kernel's f+0x10/0x40.
std::optional<uint64_t> take_offset(std::string_view& wanted) {
    const size_t plus = wanted.rfind('+');
    if (plus == wanted.npos || plus == 0) return std::nullopt;
    std::string_view text = wanted.substr(plus + 1);
    text = trim(text.substr(0, text.find_first_of("/:")));
    const std::optional<uint64_t> offset =
        text.find_first_of("xX") == text.npos ? parse_number<uint64_t>(text) : parse_hex(text);
    if (!offset) return std::nullopt;
    wanted = trim(wanted.substr(0, plus));
    if (wanted.ends_with("()") && !wanted.ends_with("operator()")) wanted.remove_suffix(2);
    return offset;
}

// In an object file, an address is an offset in .text.
std::optional<uint64_t> address_named(ExplainedFile& file, std::string_view wanted) {
    const ElfView& elf = file.code().elf();
    if (const Section* section = elf.section(wanted); section && section->is_code())
        return section->header.sh_addr;
    const std::optional<uint64_t> address = parse_hex(wanted);
    const Section* text = elf.section(".text");
    return address && file.is_object() && text ? *address + text->header.sh_addr : address;
}

std::vector<NamedFunction> find_by_name(std::span<const NamedFunction> all, std::string_view wanted,
                                        std::string_view path) {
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

} // namespace

std::string stub_name(const BinaryIndex& code, const Function& stub) {
    const Slot* slot = code.links().slot_at(stub.slot);
    if (!slot || slot->name.empty()) return "";
    return demangle(slot->name.data()).append(plt_suffix);
}

std::vector<NamedFunction> find_functions(ExplainedFile& file, std::string_view wanted,
                                          std::string_view path) {
    const std::vector<NamedFunction> all = all_named(file.code());
    std::string_view name = wanted;
    const std::optional<uint64_t> offset = take_offset(name);
    if (const std::optional<uint64_t> base = address_named(file, name)) {
        const uint64_t address = *base + offset.value_or(0);
        const Function* function = file.code().functions().at(address);
        if (!function) fail("{} has no function at {}", path, wanted);
        const auto named = std::ranges::find(all, function, &NamedFunction::function);
        return {{named == all.end() ? "the function" : named->name, function,
                 offset ? std::optional(address) : std::nullopt}};
    }

    std::vector<NamedFunction> found = find_by_name(all, name, path);
    if (!offset) return found;
    const uint64_t size = found.front().function->end - found.front().function->start;
    std::erase_if(found, [&](const NamedFunction& named) {
        return *offset >= named.function->end - named.function->start;
    });
    if (found.empty())
        fail("{} in {} has only {:#x} bytes, so no +{:#x}", name, path, size, *offset);
    for (NamedFunction& named : found) named.asked_address = named.function->start + *offset;
    return found;
}

} // namespace perfplug
