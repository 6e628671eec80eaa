// SPDX-License-Identifier: MIT
#include "plugins/record/bpf/copier-program.h"

#include <bpf/bpf.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "common/base/text.h"
#include "common/bpf-utils/loaded-programs.h"
#include "plugins/record/bpf/loaded-object.h"
#include "plugins/record/proc-files.h"

namespace perfplug::record {
namespace {

alignas(uint64_t) constexpr char copier_object[] =
#include "plugins/record/bpf/copier-text.inc"
    ;

// While it lives, libbpf's warnings are the host's to print. libbpf gives its printer no context.
class LibbpfWarnings {
public:
    explicit LibbpfWarnings(const Host& host) : earlier_(libbpf_set_print(print)) { host_ = &host; }
    LibbpfWarnings(const LibbpfWarnings&) = delete;
    ~LibbpfWarnings() { libbpf_set_print(earlier_); }

private:
    static int print(libbpf_print_level level, const char* format, va_list arguments) {
        char* text = nullptr;
        if (level != LIBBPF_WARN || !host_ || vasprintf(&text, format, arguments) < 0) return 0;
        const Handle<char, free> owner(text);
        for (const std::string_view line : split(text, '\n'))
            host_->say(PERFPLUG_DEBUG, "{}", line);
        return 0;
    }

    static inline thread_local const Host* host_ = nullptr;
    libbpf_print_fn_t earlier_;
};

constexpr const char* copier_name = "perfplug_copier";

class LoadedCopier final : public CopierProgram {
public:
    LoadedCopier(const LoadedObject& object, WaitTracing tracing)
        : program_(object.program(copier_name)),
          ring_(object.map("copies")),
          lists_(object.map("lists")),
          stack_limits_(object.map("stack_limits")),
          state_(object.map(".bss")),
          tracer_(tracing == WaitTracing::none ? nullptr : start_wait_tracer(object, tracing)) {}

    bool attach(int event) override {
        return ioctl(event, PERF_EVENT_IOC_SET_BPF, program_.get()) == 0;
    }
    FileDescriptor link(int event) override {
        return FileDescriptor(bpf_link_create(program_.get(), event, BPF_PERF_EVENT, nullptr));
    }

    WaitTracer* wait_tracer() override { return tracer_.get(); }

    int ring() const override { return ring_.get(); }
    void set_state(const copier_state& state) override {
        bpf_map_update_elem(state_.get(), &only_key, &state, BPF_ANY);
    }
    copier_state state() const override {
        copier_state state{};
        bpf_map_lookup_elem(state_.get(), &only_key, &state);
        return state;
    }

    void limit_stack(int32_t tid, std::optional<uint32_t> size) override {
        if (size)
            bpf_map_update_elem(stack_limits_.get(), &tid, &*size, BPF_ANY);
        else
            bpf_map_delete_elem(stack_limits_.get(), &tid);
    }

    // If the map is full, that thread's frames are read from outside.
    void follow(int32_t pid, int32_t tid, const frame_list& list) override {
        const list_owner owner{pid, tid};
        const followed_list followed{list, 0};
        bpf_map_update_elem(lists_.get(), &owner, &followed, BPF_ANY);
    }
    void forget(int32_t pid, int32_t tid) override {
        const list_owner owner{pid, tid};
        bpf_map_delete_elem(lists_.get(), &owner);
    }

    std::optional<std::string> would_hide(uint32_t program_id) const override {
        const FileDescriptor other(bpf_prog_get_fd_by_id(program_id));
        bpf_prog_info info{};
        uint32_t size = sizeof info;
        if (!other || bpf_obj_get_info_by_fd(other.get(), &info, &size) != 0) return std::nullopt;
        const bool is_tracing = info.type == BPF_PROG_TYPE_KPROBE ||
                                info.type == BPF_PROG_TYPE_TRACEPOINT ||
                                info.type == BPF_PROG_TYPE_PERF_EVENT;
        if (!is_tracing || is_our_program(info.name)) return std::nullopt;
        return *info.name ? info.name : std::to_string(program_id);
    }
    std::optional<std::string> would_hide_any() const override {
        for (const uint32_t id : bpf::loaded_program_ids())
            if (std::optional<std::string> name = would_hide(id)) return name;
        return std::nullopt;
    }

private:
    static constexpr uint32_t only_key = 0;

    FileDescriptor program_, ring_, lists_, stack_limits_, state_;
    std::unique_ptr<WaitTracer> tracer_;
};

bool may_load_programs() {
    const auto has = [](unsigned right) { return status_has_bit(getpid(), "CapEff", right); };
    return has(CAP_SYS_ADMIN) || (has(CAP_BPF) && has(CAP_PERFMON));
}

bool load(bpf_object& object, WaitTracing tracing) {
    const bool traces_waits = tracing != WaitTracing::none;
    for (bpf_program* program = nullptr; (program = bpf_object__next_program(&object, program));)
        bpf_program__set_autoload(
            program, traces_waits || std::strcmp(bpf_program__name(program), copier_name) == 0);
    const auto resize = [&](const char* map, uint32_t entries) {
        return bpf_map__set_max_entries(bpf_object__find_map_by_name(&object, map), entries) == 0;
    };
    const uint32_t cpus = std::max(libbpf_num_possible_cpus(), 1);
    return resize("scratches", cpus) && resize("outputs", cpus * OUTPUT_KINDS) &&
           (traces_waits || resize("threads", 1)) && bpf_object__load(&object) == 0;
}

} // namespace

std::unique_ptr<CopierProgram> load_copier_program(const Host& host, WaitTracing tracing) {
    if (sizeof(long) != sizeof(uint64_t)) fail("it needs a 64-bit machine");
    if (!may_load_programs()) fail("it needs root, or CAP_BPF and CAP_PERFMON");

    const LibbpfWarnings warnings(host);
    bpf_object_open_opts options{};
    options.sz = sizeof options;
    options.object_name = "perfplug";
    const Handle<bpf_object, bpf_object__close> object(
        bpf_object__open_mem(copier_object, sizeof copier_object - 1, &options));
    if (!object || !load(*object, tracing))
        fail("the kernel refuses it ({}); it needs Linux 5.17 with BTF", std::strerror(errno));
    return std::make_unique<LoadedCopier>(LoadedObject(*object), tracing);
}

} // namespace perfplug::record
