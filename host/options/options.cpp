// SPDX-License-Identifier: MIT
#include "host/options/options.h"

#include "common/base/text.h"

namespace perfplug {

Options::Options(const perfplug_option* table) {
    // Steps by each entry's own size, which a later ABI may have grown.
    for (const perfplug_option* option = table;
         option && option->size >= sizeof *option && option->name;
         option = reinterpret_cast<const perfplug_option*>(reinterpret_cast<const char*>(option) +
                                                           option->size))
        declared_.push_back(option);
}

const perfplug_option* Options::find(std::string_view name) const {
    for (const perfplug_option* option : declared_)
        if (option->name == name) return option;
    return nullptr;
}

void Options::set(const perfplug_option& option, std::string_view value) {
    given_.push_back({option.name, std::string(value)});
}

const char* Options::at(std::string_view name, size_t index) const {
    for (const Given& given : given_)
        if (given.name == name && index-- == 0) return given.value.c_str();
    return nullptr;
}

const char* Options::last(std::string_view name) const {
    return at(name, std::ranges::count(given_, name, &Given::name) - 1);
}

bool Options::overrides(std::string_view name, std::string_view opposite) const {
    bool result = false;
    for (const Given& given : given_)
        if (given.name == name || given.name == opposite) result = given.name == name;
    return result;
}

std::string Options::describe(const Options* hiding) const {
    constexpr size_t column = 24;
    std::string text;
    for (const perfplug_option* option : declared_) {
        if (hiding && hiding->find(option->name)) continue;
        const bool has_letter =
            option->letter && !(hiding && std::ranges::count(hiding->declared_, option->letter,
                                                             &perfplug_option::letter));
        std::string form = has_letter ? fmt::format("-{}, ", option->letter) : "    ";
        form += fmt::format("--{} {}", option->name, option->value ? option->value : "");
        if (trim(form).size() > column) form.append("\n").append(column + 2, ' ');
        text += fmt::format("  {:{}} {}\n", form, column, option->help ? option->help : "");
    }
    return text;
}

} // namespace perfplug
