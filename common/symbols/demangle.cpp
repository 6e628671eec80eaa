// SPDX-License-Identifier: MIT
#include "common/symbols/demangle.h"

#include <pthread.h>

#include <future>

#include "common/base/handle.h"
#include "common/base/text.h"
#include "config.h"

#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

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

// Q and a distance in base 26, whose last digit is a small letter, repeat an earlier type or
// identifier. libiberty expands them without limit, so this gives a bound on the result first.
bool expands_too_far(std::string_view d_name) {
    constexpr uint64_t limit = 16 * longest_name;
    std::vector<uint64_t> expanded = {0}; // for each start of the name
    for (size_t at = 0; at < d_name.size() && expanded.back() < limit; ++at) {
        uint64_t distance = 0, added = 0;
        for (size_t digit = at + 1; d_name[at] == 'Q' && digit < d_name.size(); ++digit) {
            const char c = d_name[digit];
            const bool is_last = c >= 'a' && c <= 'z';
            if ((!is_last && (c < 'A' || c > 'Z')) || distance > at) break;
            distance = distance * 26 + c - (is_last ? 'a' : 'A');
            if (!is_last) continue;
            if (distance <= at && !std::isdigit(uint8_t(d_name[at - distance])))
                added = expanded[at] - expanded[at - distance];
            break;
        }
        expanded.push_back(expanded.back() + 1 + added);
    }
    return expanded.back() >= limit;
}

std::optional<std::string> demangle_d(std::string_view name) {
    if (!name.starts_with("_D") || expands_too_far(name)) return std::nullopt;
    const Handle<char, std::free> text(dlang_demangle(name.data(), DMGL_DLANG));
    if (!text || std::strlen(text.get()) > longest_name) return std::nullopt;
    return text.get();
}

std::string demangle_by_any_scheme(const char* name) try {
    // Rust's older scheme is valid C++ too, so it goes first.
    if (std::string text; rust_demangle_callback(name, DMGL_NO_OPTS, append_piece, &text))
        return text;
    if (std::string text;
        cplus_demangle_v3_callback(name, DMGL_NO_RECURSE_LIMIT, append_piece, &text))
        return text;
    for (const auto scheme : {demangle_d, demangle_ocaml, demangle_java})
        if (auto text = scheme(name)) return *text;
    return name;
} catch (const TooLong&) {
    return name;
}

// libiberty keeps all on the stack: its calls and nodes, and for each reference a copy of the list
// of templates. That is why it refuses names of over 1024 characters unless it is told not to.
uint64_t stack_for_demangling(std::string_view name) {
    constexpr uint64_t at_least = 1 << 20, for_character = 1024, for_copied_template = 64;
    uint64_t references = 0;
    for (size_t at = 0; at + 1 < name.size(); ++at)
        references +=
            (name[at] == 'R' || name[at] == 'O') && (name[at + 1] == 'T' || name[at + 1] == 'S');
    return at_least + name.size() * for_character +
           references * std::ranges::count(name, 'I') * for_copied_template;
}

// Waits for `action`, and passes on what it throws. Does nothing if the system has no room for such
// a stack. std::thread has no say in its stack.
void run_on_deep_stack(size_t size, const std::function<void()>& action) {
    using Task = std::packaged_task<void()>;
    Task task(action);
    const auto start = [](void* started) -> void* {
        (*static_cast<Task*>(started))();
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    const bool has_started = pthread_attr_setstacksize(&attributes, size) == 0 &&
                             pthread_create(&thread, &attributes, start, &task) == 0;
    pthread_attr_destroy(&attributes);
    if (!has_started) return;
    pthread_join(thread, nullptr);
    task.get_future().get();
}

std::string demangle_whole(const char* name) {
    constexpr size_t longest_plain_name = 1024;
    constexpr uint64_t deepest_stack = 1 << 30;
    const std::string_view mangled = name;
    if (mangled.size() <= longest_plain_name) return demangle_by_any_scheme(name);
    std::string text(mangled);
    if (const uint64_t stack = stack_for_demangling(mangled); stack <= deepest_stack)
        run_on_deep_stack(stack, [&] { text = demangle_by_any_scheme(name); });
    return text;
}

} // namespace

std::string demangle(const char* name) {
    std::string_view target = name;
    if (!target.ends_with(plt_suffix)) return demangle_whole(name);
    target.remove_suffix(plt_suffix.size());
    return demangle_whole(std::string(target).c_str()).append(plt_suffix);
}

} // namespace perfplug
