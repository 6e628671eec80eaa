// SPDX-License-Identifier: MIT
// Java's usual machine. Its interpreter and stubs keep frame pointers. Its compilers use that
// register for data unless told otherwise, and a chain then skips compiled methods in silence.
#include "common/runtimes/hotspot/java-frames.h"
#include "common/runtimes/runtime.h"

namespace perfplug {
namespace {

bool has_jvm(const ElfView& elf) {
    return defines_symbol(elf, "JNI_CreateJavaVM") && defines_symbol(elf, "gHotSpotVMStructs");
}

bool has_perf_map_option(const ElfView& elf) {
    return section_holds(elf, ".rodata", "DumpPerfMapAtExit");
}

// JDK_JAVA_OPTIONS came with modules, in Java 9.
bool reads_jdk_java_options(const ElfView& elf) {
    return section_holds(elf, ".rodata", "jdk.module.");
}

// "long Chain.leaf(long)" in a perf map, "LChain;leaf(J)J" or the former from a JVMTI agent.
bool is_java_method(std::string_view name) {
    const size_t arguments = name.find('(');
    if (arguments == std::string_view::npos || arguments == 0 || name[arguments - 1] == ' ')
        return false;
    const std::string_view head = name.substr(0, arguments);
    if (head.starts_with('L') && head.find(';') != std::string_view::npos) return true;
    return name.ends_with(')') && std::ranges::count(head, ' ') == 1 &&
           head.find('.', head.find(' ')) != std::string_view::npos &&
           head.find("::") == std::string_view::npos;
}

std::optional<JitFunction> java_method(std::string_view name) {
    if (!is_java_method(name)) return std::nullopt;
    name = name.substr(0, name.find('('));
    const size_t class_end = name.find(';');
    if (class_end == name.npos) return JitFunction{std::string(name.substr(name.find(' ') + 1))};
    std::string type(name.substr(1, class_end - 1));
    std::ranges::replace(type, '/', '.');
    return JitFunction{fmt::format("{}.{}", type, name.substr(name.find_last_of(";:") + 1))};
}

// These pass a call on to its method, with the stack as they found it.
bool is_dispatch(std::string_view name) {
    return name.starts_with("vtable ") || name.starts_with("itable ") ||
           name.starts_with("I2C/C2I") || name.starts_with("InlineCacheBuffer") ||
           name.starts_with("MethodHandles adapters");
}

bool is_hotspot_name(std::string_view name) {
    return name == "Interpreter" || name.starts_with("StubRoutines") || is_dispatch(name) ||
           is_java_method(name);
}

// A static method starts with its prologue. Another first checks its receiver's class, and has the
// prologue at the next multiple of 16 or 32 bytes.
bool is_in_java_prologue(uint64_t offset) {
    constexpr uint64_t prologue = 11, after_check = 0x20;
    return offset < prologue || offset - after_check < prologue;
}

JitFrame hotspot_frame(const JitPlace& place) {
    if (place.name.empty()) return {.needs_flag = true};
    if (is_java_method(place.name))
        return {.may_be_in_prologue = !place.is_return_address && is_in_java_prologue(place.offset),
                .needs_flag = true};
    if (is_dispatch(place.name) && !place.is_return_address) return {{FrameState::frameless}};
    if (place.name == "Interpreter" || place.name.starts_with("StubRoutines"))
        return {.shape = {FrameState::framed}, .is_entered_midway = true};
    return {.needs_flag = true};
}

constexpr IdleRule java_idle[] = {
    {R"(java\.util\.concurrent\.(ThreadPoolExecutor\.getTask|ForkJoinPool\.awaitWork))"},
    {R"(java\.lang\.ref\.(Reference\.waitForReferencePendingList|ReferenceQueue\.remove))"},
    {R"(java\.lang\.Object\.wait)", R"(java\.util\.TimerThread\.mainLoop)"},
    // A thread's own loop.
    {R"(java\.util\.concurrent\.\w+(Queue|Deque)\.(take|poll))", ".*",
     R"(|java\.lang\.Thread\.run.*)"},
    {R"(sun\.nio\.ch\.SelectorImpl\.select)",
     R"(.*(EventLoop|Poller|Selector|Dispatcher|IoHandler).*)"},
    // The compilers, the collectors and the launcher.
    {R"(.*@.*/lib(jvm|jli)\.so)", ""},
};

} // namespace

extern constexpr Runtime hotspot = {
    .key = "hotspot",
    .name = "Java",
    .is_in = has_jvm,
    .read_frames = jvm::read_frames,
    .language_module = "[java]",
    .owns_jit_name = is_hotspot_name,
    .jit_function = java_method,
    .jit_frame = hotspot_frame,
    .jit_stack_alignment = 16,
    .frame_flag = "-XX:+PreserveFramePointer",
    .frame_flag_off = "-XX:-PreserveFramePointer",
    .to_keep_frames = "Run Java with `-XX:+PreserveFramePointer`",
    .to_name_jit_code =
        "Run Java with `-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit`, or "
        "run `jcmd PID Compiler.perfmap` before it ends",
    .map_flags = {"-XX:+DumpPerfMapAtExit"},
    .writes_perf_map = has_perf_map_option,
    .without_perf_map =
        "This Java can't name its code for perf. Use Java 17 or later, or an agent that writes "
        "/tmp/perf-PID.map, such as perf-map-agent",
    .option_variables = {"JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"},
    .library = "/libjvm.so",
    .launcher = "java",
    .launcher_variable = "JDK_JAVA_OPTIONS=",
    .has_launcher_variable = reads_jdk_java_options,
    .waits = {.wrappers =
                  R"(.*@.*/lib(jvm|jli|java|nio|net)\.so|.*@\[hotspot\]|(sun|jdk\.internal)\..*|)"
                  R"(java\.(io|nio|net|lang\.(ref|invoke)|util\.concurrent)\..*|.*\$\$Lambda.*|)"
                  R"(java\.lang\.(Object\.wait|Thread\.(sleep|join|run)|Process\w*\.waitFor).*)",
              .timers = R"(java\.lang\.Thread\.sleep.*|JVM_Sleep.*)",
              .joins = R"(java\.lang\.(Thread\.join|Process\w*\.waitFor))",
              .glue = R"(.*(\$\$Lambda|\.lambda\$).*)",
              .idle = java_idle},
};

} // namespace perfplug
