// SPDX-License-Identifier: MIT
#pragma once

#include <perfplug/plugin.h>

#include <string>
#include <string_view>
#include <vector>

namespace perfplug {

// One table of options, the host's or a plugin's, with the values that were given.
class Options {
public:
    explicit Options(const perfplug_option* table);

    const std::vector<const perfplug_option*>& declared() const { return declared_; }
    const perfplug_option* find(std::string_view name) const;

    void set(const perfplug_option& option, std::string_view value);

    const char* at(std::string_view name, size_t index) const;
    const char* last(std::string_view name) const;
    bool has(std::string_view name) const { return last(name) != nullptr; }
    std::string text(std::string_view name) const { return has(name) ? last(name) : ""; }
    // Of two flags that undo each other, whether the last one given is `name`.
    bool overrides(std::string_view name, std::string_view opposite) const;

    // For --help. It leaves out the spellings that `hiding` takes first.
    std::string describe(const Options* hiding = nullptr) const;

private:
    struct Given {
        std::string_view name;
        std::string value;
    };

    std::vector<const perfplug_option*> declared_;
    std::vector<Given> given_;
};

// The options that every command has.
extern const perfplug_option host_options[];

} // namespace perfplug
