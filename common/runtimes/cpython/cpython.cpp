// SPDX-License-Identifier: MIT
// From 3.12 on, `python -X perf` calls each Python function through a copy of one trampoline, which
// its perf map names after the function.
#include "common/runtimes/cpython/loop-code.h"
#include "common/runtimes/cpython/reader.h"
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

bool has_python(const ElfView& elf) {
    return defines_symbol(elf, python::loop_name);
}

bool has_trampolines(const ElfView& elf) {
    return section_holds(elf, ".dynstr", "PyUnstable_WritePerfMapEntry");
}

bool is_python_name(std::string_view name) {
    return name.starts_with("py::");
}

// "py::Shop.render:/srv/shop.py"
std::optional<JitFunction> python_function(std::string_view name) {
    name = name.substr(std::min(name.find("::") + 2, name.size()));
    const size_t colon = std::min(name.find(':'), name.size());
    return JitFunction{std::string(name.substr(0, colon)),
                       name.substr(std::min(colon + 1, name.size()))};
}

// On x86-64 it moves the stack pointer by a word, calls, and moves it back. On arm64 it makes a
// frame record. Its other instructions are at the entry's depth, or too few to matter.
JitFrame trampoline_frame(const JitPlace& place) {
    if (!place.is_return_address) return {{FrameState::frameless}};
    if (place.machine != EM_X86_64) return {{FrameState::framed}};
    constexpr int32_t word = 8, rbp = 6;
    using Where = FrameShape::Location::Kind;
    return {{.state = FrameState::frameless,
             .stack_pointer = -word,
             .return_address = {Where::on_stack, 0},
             .callers_frame_pointer = {Where::in_register, rbp}}};
}

constexpr IdleRule python_idle[] = {
    {".*", R"(_worker@.*/concurrent/futures/thread\.py)"},
    {R"(.*get@.*/queues?\.py)", R"(_process_worker@.*/process\.py|worker@.*/pool\.py)"},
    // A thread's own loop.
    {R"(.*get@.*/queue\.py)", ".*", R"(.*(run|_bootstrap_inner)@.*/threading\.py)"},
    {R"(.*select@.*/selectors\.py)",
     R"(.*(_run_once@.*/base_events|serve_forever@.*/socketserver)\.py)"},
};

} // namespace

extern constexpr Runtime cpython = {
    .key = "cpython",
    .name = "Python",
    .is_in = has_python,
    .read_interpreter = python::read_interpreter,
    .language_module = python::language_module,
    .owns_jit_name = is_python_name,
    .owns_all_its_names = true,
    .jit_function = python_function,
    .jit_frame = trampoline_frame,
    .has_trampolines = true,
    .to_name_jit_code = "Keep the /tmp/perf-PID.map that Python's `-X perf` writes",
    .interpreter = python::loop_name,
    .to_see_interpreted = "Run it with `-X perf`",
    .map_flags = {" -X perf", " -Xperf", "PYTHONPERFSUPPORT=1"},
    .writes_perf_map = has_trampolines,
    .waits =
        {.wrappers =
             R"(.*@.*/python[\d.]+/(threading|queue|selectors|socket|ssl|subprocess|)"
             R"(concurrent/futures/_base|multiprocessing/(connection|queues|synchronize))\.py)",
         .joins = R"(.*join@.*/threading\.py)",
         .idle = python_idle},
};

} // namespace perfplug
