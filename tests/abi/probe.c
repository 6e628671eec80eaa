/* SPDX-License-Identifier: MIT */
/* A plugin that has every hook: it tells what it is shown, or misbehaves as its options say. */
#include <perfplug/plugin.h>
#include <string.h>

#ifndef NAME
#define NAME "probe"
#endif
#ifndef ABI
#define ABI PERFPLUG_ABI
#endif
#ifndef NEEDS
#define NEEDS 0
#endif

typedef const struct perfplug_host* Host;

static int is_set(Host host, const char* option, const char* value) {
    const char* given = host->option(host, option);
    return given && strcmp(given, value) == 0;
}

static int outcome(Host host, const char* hook) {
    if (is_set(host, "fail-in", hook)) return host->fail(host, PERFPLUG_FAILED, "%s broke", hook);
    if (is_set(host, "skip-in", hook)) return PERFPLUG_SKIP;
    if (is_set(host, "find-in", hook)) return PERFPLUG_FINDINGS;
    return is_set(host, "quit-in", hook) ? PERFPLUG_FAILED : PERFPLUG_OK;
}

#define TELL(hook, format, ...)                                                                    \
    (host->option(host, "tell")                                                                    \
         ? (void)fprintf(host->output(host), NAME " " hook " " format "\n", __VA_ARGS__)           \
         : (void)0,                                                                                \
     outcome(host, hook))

static int on_open(Host host, void** state) {
    *state = NAME;
    const char *first = host->option_at(host, "word", 0), *last = host->option(host, "word");
    return TELL("open", "%s %s", first ? first : "-", last ? last : "-");
}

static void on_close(Host host, void* state) {
    if (host->option(host, "tell")) fprintf(stderr, "%s close\n", (const char*)state);
}

static int on_command(Host host, void* state, int count, const char* const* operands) {
    for (int i = 0; i < count; ++i) host->read(host, operands[i]);
    host->read(host, NULL);
    return TELL("command", "%d", count);
}

static int on_report(Host host, void* state) {
    return TELL("report", "%s", (const char*)state);
}

static int on_begin(Host host, void* state, const struct perfplug_recording* recording) {
    enum { HEADER_HOSTNAME = 3 };
    size_t size = 0;
    const char* hostname = host->feature(host, HEADER_HOSTNAME, &size);
    host->offer_weight(host, "sevens", "count");
    host->say(host, PERFPLUG_DEBUG, NAME " begins");
    return TELL("begin", "%u %s %s", recording->machine, recording->events[0]->name,
                hostname ? hostname + sizeof(uint32_t) : "-");
}

static int on_unwind(Host host, void* state, const struct perfplug_sample* sample,
                     struct perfplug_chain* chain) {
    return TELL("unwind", "%d %u", (int)sample->registers[0], chain->count);
}

static int on_stack(Host host, void* state, struct perfplug_chain* chain) {
    size_t count = 0;
    const struct perfplug_mapping* const* maps = host->mappings(host, chain->space, &count);
    if (host->option(host, "add-root")) {
        const perfplug_frame_id root =
            host->frame_at(host, chain->space, maps[0]->start, PERFPLUG_USER, PERFPLUG_FUNCTION);
        chain->frames[chain->count++] =
            host->derive(host, root, PERFPLUG_INFERRED, PERFPLUG_FRAMELESS);
        host->judge(host, PERFPLUG_MENDED, PERFPLUG_FRAMELESS, chain->frames[0]);
    }
    if (host->option(host, "spoil")) chain->frames[0] = PERFPLUG_NO_FRAME;
    return TELL("stack", "%u %s", chain->count, count ? maps[0]->module->name : "-");
}

static int on_frame(Host host, void* state, const struct perfplug_frame* frame,
                    struct perfplug_symbol* symbol) {
    static char name[32];
    snprintf(name, sizeof name, "at_%x", (unsigned)frame->offset);
    if (!symbol->name) symbol->name = name;
    return outcome(host, "frame");
}

static int on_field(Host host, void* state, const struct perfplug_sample* sample, const char* name,
                    struct perfplug_value* value) {
    if (!name || strcmp(name, "double") != 0) return PERFPLUG_SKIP;
    value->is_number = 1;
    value->number = 2 * sample->period;
    return outcome(host, "field");
}

static int on_sample(Host host, void* state, struct perfplug_sample* sample) {
    struct perfplug_value value = {.size = sizeof value};
    host->field(host, sample, "double", &value);
    if (is_set(host, "weight", "sevens")) sample->weight = 7;
    if (is_set(host, "drop", sample->thread->comm)) return PERFPLUG_SKIP;
    return TELL("sample", "%s %d %s", sample->thread->comm, (int)value.number,
                host->symbol(host, sample->stack->frames[0], PERFPLUG_NAMES)->name);
}

static int on_record(Host host, void* state, const struct perfplug_record* record) {
    enum { RECORD_COMM = 3 };
    return record->type == RECORD_COMM ? TELL("record", "%d", record->pid) : PERFPLUG_OK;
}

static int on_finish(Host host, void* state, const struct perfplug_profile* profile) {
    uint64_t weight = 0;
    for (size_t i = 0; i < profile->tally_count; ++i) weight += profile->tallies[i]->weight;
    return TELL("finish", "%zu %d %s", profile->tally_count, (int)weight, profile->weight_name);
}

static const struct perfplug_option options[] = {
    PERFPLUG_OPTION('T', "tell", NULL, "print a line from each hook"),
    PERFPLUG_OPTION('w', "word", "TEXT", "a word for `open` to tell"),
    PERFPLUG_OPTION(0, "fail-in", "HOOK", "fail with a message"),
    PERFPLUG_OPTION(0, "quit-in", "HOOK", "fail without one"),
    PERFPLUG_OPTION(0, "skip-in", "HOOK", "return PERFPLUG_SKIP"),
    PERFPLUG_OPTION(0, "find-in", "HOOK", "return PERFPLUG_FINDINGS"),
    PERFPLUG_OPTION(0, "drop", "COMM", "drop this thread's samples"),
    PERFPLUG_OPTION(0, "add-root", NULL, "infer a frame at the start of the first mapping"),
    PERFPLUG_OPTION(0, "spoil", NULL, "leave a frame that doesn't exist"),
    PERFPLUG_END_OF_OPTIONS,
};

const struct perfplug_plugin perfplug_entry = {
    .size = sizeof(struct perfplug_plugin),
    .abi = ABI,
    .name = NAME,
    .version = "4.2",
    .summary = "tell what each hook is shown",
    .operands = "[RECORDING...]",
    .options = options,
    .needs = NEEDS,
    .open = on_open,
    .close = on_close,
    .command = on_command,
    .report = on_report,
    .begin = on_begin,
    .finish = on_finish,
    .unwind = on_unwind,
    .stack = on_stack,
    .frame = on_frame,
    .sample = on_sample,
    .record = on_record,
    .field = on_field,
};
