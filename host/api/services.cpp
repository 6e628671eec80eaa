// SPDX-License-Identifier: MIT
// The functions of struct perfplug_host. None lets an exception out: a failure is kept in the
// session, the plugin gets a harmless answer, and the run ends when its hook returns.
#include <cstdarg>

#include "common/plugin/host.h"
#include "host/base/sized-struct.h"
#include "host/session/session.h"

struct perfplug_job {
    std::shared_ptr<perfplug::Workers::Task> task;
};

namespace perfplug {
namespace {

using Table = const perfplug_host*;

constexpr perfplug_frame no_frame{.size = sizeof no_frame,
                                  .id = 0,
                                  .place = 0,
                                  .origin = PERFPLUG_MISSING,
                                  .role = 0,
                                  .context = 0,
                                  .reason = 0,
                                  .address = 0,
                                  .offset = 0,
                                  .module = nullptr};
constexpr perfplug_symbol no_symbol = [] {
    perfplug_symbol symbol{};
    symbol.size = sizeof symbol;
    return symbol;
}();

const Services& caller(Table table) {
    return static_cast<const Services&>(*table);
}

template <class Action>
void serve(Table table, Action action) {
    Session& session = *caller(table).session;
    session.guarded([&] {
        try {
            action(session);
        } catch (const Misuse& misuse) {
            if (!caller(table).plugin) fail("this program {}", misuse.what());
            caller(table).plugin->blame(misuse.what());
        }
    });
}

template <class Result, class Action>
Result serve(Table table, Result otherwise, Action action) {
    serve(table, [&](Session& session) { otherwise = action(session); });
    return otherwise;
}

__attribute__((format(printf, 1, 0))) std::string formatted(const char* format, va_list arguments) {
    char* text = nullptr;
    if (vasprintf(&text, format, arguments) < 0) throw std::bad_alloc();
    return Handle<char, std::free>(text).get();
}

const perfplug_frame& checked_frame(Session& session, FrameId id) {
    const Frames& frames = session.frames();
    if (id >= frames.size())
        throw Misuse(fmt::format("asked about frame {}, which doesn't exist", id));
    return frames[id];
}

const char* option(Table table, const char* name) {
    return caller(table).session->option(caller(table).plugin, name, std::nullopt);
}

const char* option_at(Table table, const char* name, size_t index) {
    return caller(table).session->option(caller(table).plugin, name, index);
}

FILE* output(Table table) {
    return caller(table).session->output().hand_out();
}

int default_output(Table table, const char* path) {
    return serve(table, false,
                 [&](Session& session) { return path && session.use_default_output(path); });
}

void protect_input(Table table, const char* path) {
    serve(table, [&](Session& session) {
        if (path) session.output().guard().check_input(path);
    });
}

__attribute__((format(printf, 3, 4))) void say(Table table, int level, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Session& session = *caller(table).session;
    session.attempt([&] { session.messages().say(level, formatted(format, arguments)); });
    va_end(arguments);
}

__attribute__((format(printf, 3, 4))) int keep_failure(Table table, int status, const char* format,
                                                       ...) {
    va_list arguments;
    va_start(arguments, format);
    serve(table, [&](Session& session) {
        const Plugin* plugin = caller(table).plugin;
        const std::string text = formatted(format, arguments);
        session.messages().fail(status,
                                plugin ? fmt::format("{}: {}", plugin->name(), text) : text);
    });
    va_end(arguments);
    return status;
}

void read(Table table, const char* path) {
    serve(table, [&](Session& session) { session.queue(path); });
}

void read_pipe(Table table, const perfplug_pipe* given) {
    serve(table, [&](Session& session) {
        const std::optional<perfplug_pipe> pipe = given ? in_our_size(*given) : std::nullopt;
        if (!pipe || !pipe->name) throw Misuse("gave read_pipe() a pipe that it can't read");
        session.queue(*pipe);
    });
}

void offer_binary(Table table, const char* build_id, const char* path) {
    serve(table, [&](Session& session) {
        if (build_id && *build_id && path) session.workspace().binaries.offer(build_id, path);
    });
}

void set_exit_status(Table table, int status) {
    caller(table).session->set_exit_status(status);
}

const void* feature(Table table, uint32_t number, size_t* size) {
    *size = 0;
    return serve<const void*>(table, nullptr, [&](Session& session) -> const void* {
        const auto& features = session.pass().header().features;
        const auto found = features.find(number);
        if (found == features.end()) return nullptr;
        *size = found->second.size();
        return found->second.empty() ? "" : static_cast<const void*>(found->second.data());
    });
}

const perfplug_frame* frame(Table table, FrameId id) {
    return serve(table, &no_frame, [&](Session& session) { return &checked_frame(session, id); });
}

const perfplug_symbol* symbol(Table table, FrameId id, int detail) {
    return serve(table, &no_symbol, [&](Session& session) {
        return &session.pass().symbolizer().symbol(checked_frame(session, id), detail);
    });
}

FrameId frame_at(Table table, uint32_t space, uint64_t address, int context, int role) {
    return serve<FrameId>(table, PERFPLUG_NO_FRAME, [&](Session& session) {
        FrameFinder& finder = session.pass().finder();
        if (unsigned(context) > PERFPLUG_HYPERVISOR || unsigned(role) > PERFPLUG_FUNCTION)
            throw Misuse("gave frame_at() an unknown context or role");
        if (context == PERFPLUG_USER && space != finder.user_space().id())
            return session.frames().recorded(address, {}, context, role);
        return finder.find(address, context, role);
    });
}

FrameId frame_near(Table table, FrameId like, int64_t distance) {
    return serve<FrameId>(table, PERFPLUG_NO_FRAME, [&](Session& session) {
        Frames& frames = session.frames();
        const perfplug_frame& from = checked_frame(session, like);
        if (has_live_name(from)) return like;
        Module* module = from.module ? &session.workspace().modules.of(*from.module) : nullptr;
        return frames.recorded(from.address + distance, {module, from.offset + distance},
                               from.context, PERFPLUG_INTERRUPTED);
    });
}

FrameId frame_in(Table table, const perfplug_module* given, uint64_t offset, int role) {
    return serve<FrameId>(table, PERFPLUG_NO_FRAME, [&](Session& session) {
        if (!given || given->has_live_names || unsigned(role) > PERFPLUG_FUNCTION)
            throw Misuse("gave frame_in() no module with offsets, or an unknown role");
        const bool is_user =
            given->kind == PERFPLUG_MODULE_USER || given->kind == PERFPLUG_MODULE_JIT;
        return session.frames().recorded(offset, {&session.workspace().modules.of(*given), offset},
                                         is_user ? PERFPLUG_USER : PERFPLUG_KERNEL, role);
    });
}

FrameId derive(Table table, FrameId like, int origin, int reason) {
    return serve<FrameId>(table, PERFPLUG_NO_FRAME, [&](Session& session) {
        if (unsigned(origin) > PERFPLUG_TRUNCATED) throw Misuse("gave derive() an unknown origin");
        return session.frames().derived(checked_frame(session, like).id, origin, reason);
    });
}

uint32_t add_live_name(Table table, const char* module, int kind,
                       const perfplug_symbol* innermost) {
    return serve(table, LiveNames::none, [&](Session& session) {
        if (!module || !innermost) throw Misuse("gave add_live_name() no module or no function");
        return session.workspace().live_names.add(module, kind, *innermost);
    });
}

FrameId live_frame(Table table, uint32_t name, uint64_t address, int role) {
    return serve<FrameId>(table, PERFPLUG_NO_FRAME, [&](Session& session) {
        const LiveNames& names = session.workspace().live_names;
        if (name >= names.size() || unsigned(role) > PERFPLUG_FUNCTION)
            throw Misuse("gave live_frame() an unknown name or role");
        return session.frames().recorded(address, names.location_of(name), PERFPLUG_USER, role);
    });
}

void judge(Table table, int verdict, int reason, FrameId culprit) {
    serve(table, [&](Session& session) {
        session.pass().stacks().repairs().judge(verdict, reason, culprit);
    });
}

const perfplug_mapping* const* mappings(Table table, uint32_t space, size_t* count) {
    std::span<const perfplug_mapping* const> found;
    serve(table, [&](Session& session) {
        if (space == session.pass().finder().user_space().id())
            found = session.pass().finder().code_mappings();
    });
    *count = found.size();
    return found.data();
}

const perfplug_mapping* mapping_at(Table table, uint32_t space, uint64_t address) {
    return serve<const perfplug_mapping*>(table, nullptr, [&](Session& session) {
        FrameFinder& finder = session.pass().finder();
        return space == finder.user_space().id() ? finder.code_mapping_at(address) : nullptr;
    });
}

uint64_t files_key(Table table, uint32_t space) {
    return serve<uint64_t>(table, 0, [&](Session& session) {
        const AddressSpace& current = session.pass().finder().user_space();
        return space == current.id() ? current.files_key() : 0;
    });
}

const FrameId* own_frames(Table table, const perfplug_sample* sample) {
    return serve<const FrameId*>(table, nullptr, [&](Session& session) {
        if (!sample || !sample->stack) throw Misuse("gave own_frames() a sample without a stack");
        return session.pass().own_frames().data();
    });
}

bool is_of_no_use(const perfplug_module& module, const Plugin* command) {
    return command && (command->entry().traits & PERFPLUG_KERNEL_ONLY) &&
           (module.kind == PERFPLUG_MODULE_USER || module.kind == PERFPLUG_MODULE_JIT);
}

const perfplug_binary* binary(Table table, const perfplug_module* given, uint64_t offset,
                              uint64_t* address) {
    return serve<const perfplug_binary*>(
        table, nullptr, [&](Session& session) -> const perfplug_binary* {
            if (!given || is_of_no_use(*given, session.command())) return nullptr;
            Symbolizer& symbolizer = session.pass().symbolizer();
            Module& module = session.workspace().modules.of(*given);
            const Binary* found = symbolizer.binary(module, offset);
            if (found && address) *address = symbolizer.file_address(module, offset).value_or(0);
            return found ? &session.view_of(*found) : nullptr;
        });
}

const perfplug_binary* open_binary(Table table, const char* path) {
    return serve<const perfplug_binary*>(table, nullptr, [&](Session& session) {
        return &session.view_of(session.workspace().binaries.open(path));
    });
}

Dwarf* dwarf(Table table, const perfplug_binary* given) {
    return serve<Dwarf*>(table, nullptr, [&](Session& session) {
        return session.workspace().binaries.at(given->id).dwarf();
    });
}

Dwarf_CFI* cfi(Table table, const perfplug_binary* given, int section, uint64_t) {
    return serve<Dwarf_CFI*>(table, nullptr, [&](Session& session) {
        Binary& binary = session.workspace().binaries.at(given->id);
        return section ? binary.libdw_debug_frame() : binary.libdw_eh_frame();
    });
}

const perfplug_link_map* link_map(Table table, uint32_t space) {
    return serve<const LinkMap*>(table, nullptr, [&](Session& session) -> const LinkMap* {
        Pass& pass = session.pass();
        const AddressSpace& current = pass.finder().user_space();
        if (space != current.id() || !current.files_key()) return nullptr;
        return &session.workspace().link_maps.of(current, [&](Module& module) {
            pass.finder().complete_build_id(module);
            return pass.symbolizer().wanted_file(module);
        });
    });
}

// These three are for any thread, so they leave the session's state alone.
uint32_t thread_count(Table table) {
    const Workers* workers = caller(table).session->workers();
    return 1 + (workers ? workers->count() : 0);
}

perfplug_job* start_job(Table table, void (*run)(void*), void* context) {
    try {
        auto handle = std::make_unique<perfplug_job>();
        if (Workers* workers = caller(table).session->workers()) {
            handle->task = workers->start([=] { run(context); });
            return handle.release();
        }
    } catch (const std::exception&) { // no memory, or no more threads
    }
    run(context);
    return nullptr;
}

void wait_job(Table table, perfplug_job* job) {
    if (const std::unique_ptr<perfplug_job> handle{job})
        caller(table).session->workers()->wait(*handle->task);
}

int field(Table table, const perfplug_sample* sample, const char* name, perfplug_value* value) {
    return serve<int>(table, PERFPLUG_SKIP, [&](Session& session) {
        for (Plugin* plugin : session.pass().plugins())
            if (plugin->entry().field &&
                plugin->run(&perfplug_plugin::field, sample, name, value) == PERFPLUG_OK)
                return PERFPLUG_OK;
        return PERFPLUG_SKIP;
    });
}

int offer_weight(Table table, const char* name, const char* unit) {
    return serve(table, false,
                 [&](Session& session) { return session.pass().offer_weight(name, unit); });
}

void add_weight(Table, const perfplug_tally* tally, uint64_t weight) {
    const_cast<perfplug_tally*>(tally)->weight += weight; // it is ours, and const only to plugins
}

} // namespace

Services make_services(Session& session, uint32_t capabilities) {
    const perfplug_host table{
        .size = sizeof table,
        .abi = PERFPLUG_ABI,
        .capabilities = capabilities,
        .option = option,
        .option_at = option_at,
        .output = output,
        .say = say,
        .fail = keep_failure,
        .read = read,
        .feature = feature,
        .frame = frame,
        .symbol = symbol,
        .frame_at = frame_at,
        .derive = derive,
        .judge = judge,
        .mappings = mappings,
        .binary = binary,
        .open_binary = open_binary,
        .dwarf = dwarf,
        .cfi = cfi,
        .field = field,
        .offer_weight = offer_weight,
        .add_weight = add_weight,
        .read_pipe = read_pipe,
        .offer_binary = offer_binary,
        .set_exit_status = set_exit_status,
        .mapping_at = mapping_at,
        .files_key = files_key,
        .frame_near = frame_near,
        .default_output = default_output,
        .protect_input = protect_input,
        .own_frames = own_frames,
        .link_map = link_map,
        .thread_count = thread_count,
        .start_job = start_job,
        .wait_job = wait_job,
        .add_live_name = add_live_name,
        .live_frame = live_frame,
        .frame_in = frame_in,
    };
    return {table, &session, nullptr};
}

} // namespace perfplug
