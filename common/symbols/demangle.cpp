// SPDX-License-Identifier: MIT
#include "common/symbols/demangle.h"

#include "common/base/text.h"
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

// camlStdlib__List__map_12 is Stdlib.List.map_12, and $2b in a name is a +.
std::optional<std::string> demangle_ocaml(std::string_view name) {
    constexpr std::string_view prefix = "caml";
    if (!name.starts_with(prefix)) return std::nullopt;
    name.remove_prefix(prefix.size());
    if (name.empty() || name[0] < 'A' || name[0] > 'Z') return std::nullopt;
    std::string text;
    for (size_t used = 0; !name.empty(); name.remove_prefix(used)) {
        const auto code = name[0] == '$' && name.size() > 2
                              ? parse_number<uint8_t>(name.substr(1, 2), 16)
                              : std::nullopt;
        const bool is_dot = name.starts_with("__");
        text += code ? char(*code) : is_dot ? '.' : name[0];
        used = code ? 3 : 1 + is_dot;
    }
    return text;
}

// Takes one of the JVM's field descriptors off the front of `rest`.
std::optional<std::string> take_java_type(std::string_view& rest) {
    constexpr std::string_view letters = "BCDFIJSZ";
    constexpr const char* primitives[] = {"byte", "char", "double", "float",
                                          "int",  "long", "short",  "boolean"};
    std::string brackets;
    for (; rest.starts_with('['); rest.remove_prefix(1)) brackets += "[]";
    if (rest.empty()) return std::nullopt;
    if (const size_t index = letters.find(rest[0]); index != rest.npos) {
        rest.remove_prefix(1);
        return primitives[index] + brackets;
    }
    const size_t end = rest.find(';');
    if (rest[0] != 'L' || end == rest.npos) return std::nullopt;
    std::string type(rest.substr(1, end - 1));
    std::ranges::replace(type, '/', '.');
    rest.remove_prefix(end + 1);
    return type + brackets;
}

// perf's JVMTI agent writes Ljava/lang/String;charAt(I)C for java.lang.String.charAt(int).
std::optional<std::string> demangle_java(std::string_view name) {
    std::optional<std::string> text = name.starts_with('L') ? take_java_type(name) : std::nullopt;
    const size_t open = name.find('(');
    if (!text || open == name.npos) return std::nullopt;
    text->append(".").append(name.substr(0, open + 1));
    name.remove_prefix(open + 1);
    for (const char* separator = ""; !name.starts_with(')'); separator = ", ") {
        const auto parameter = take_java_type(name);
        if (!parameter) return std::nullopt;
        text->append(separator).append(*parameter);
    }
    return *text + ')';
}

std::string demangle_whole(const char* name) {
    try {
        // Rust's older scheme is valid C++ too, so it goes first.
        for (const auto scheme : {rust_demangle_callback, cplus_demangle_v3_callback})
            if (std::string text; scheme(name, DMGL_NO_OPTS, append_piece, &text)) return text;
        for (const auto scheme : {demangle_ocaml, demangle_java})
            if (auto text = scheme(name)) return *text;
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
