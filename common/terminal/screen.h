// SPDX-License-Identifier: MIT
// Text for a person. Colour and the pager are only for a terminal.
#pragma once

#include "common/plugin/host.h"

namespace perfplug {

enum class Ink { plain, bold, faint, red, yellow, green };

// For a share from 0 to 1, with perf's limits.
Ink heat_of(double share);

class Screen {
public:
    static constexpr size_t unlimited = SIZE_MAX;

    // The plugin has the option `no-pager`.
    explicit Screen(Host host);

    // $COLUMNS, else the terminal's, else unlimited.
    size_t width() const { return width_; }
    std::string painted(Ink ink, std::string_view text) const;

    // A row that fits already.
    void add_row(std::string_view row) { text_.append(row).append(1, '\n'); }
    // Any text, made printable and broken between words.
    void add_text(std::string_view text, Ink ink = Ink::plain);
    void add_heading(std::string_view text);

    void show() const;

private:
    bool show_in_pager() const;

    Host host_;
    size_t width_ = unlimited, height_ = unlimited;
    bool has_colour_ = false;
    std::string text_;
};

// As JSON with the option `json`, and else on a screen.
void show(const Host& host, const auto& view) {
    if (host.flag("json")) return host.write(as_json(view));
    Screen screen(host);
    print(screen, view);
    screen.show();
}

} // namespace perfplug
