// SPDX-License-Identifier: MIT
#include "common/symbols/demangle.h"

#include "config.h"

#include <libiberty/demangle.h>

namespace perfplug {
namespace {

// Back references let a short name stand for exponentially much text.
constexpr size_t longest_name = 1 << 20;
struct TooLong : std::exception {};

void append_piece(const char* piece, size_t size, void* context) {
    auto& text = *static_cast<std::string*>(context);
    if (text.size() + size > longest_name) throw TooLong();
    text.append(piece, size);
}

std::string demangle_whole(const char* name) {
    try {
        // Rust's older scheme is valid C++ too, so it goes first.
        for (const auto scheme : {rust_demangle_callback, cplus_demangle_v3_callback})
            if (std::string text; scheme(name, DMGL_NO_OPTS, append_piece, &text)) return text;
        return name;
    } catch (const TooLong&) {
        return name;
    }
}

} // namespace

std::string demangle(const char* name) {
    std::string_view target = name;
    if (!target.ends_with(plt_suffix)) return demangle_whole(name);
    target.remove_suffix(plt_suffix.size());
    return demangle_whole(std::string(target).c_str()).append(plt_suffix);
}

} // namespace perfplug
