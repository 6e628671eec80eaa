/* SPDX-License-Identifier: MIT */
/*
 * An example plugin: keeps the samples that were taken below one function, and as a command
 * counts who called it.
 *
 *     cc -shared -fPIC $(pkg-config --cflags perfplug) callers.c -o callers.so
 *     perfplug callers --plugin ./callers.so --of malloc
 *     perfplug folded --plugin ./callers.so,of=malloc
 */
#include <perfplug/plugin.h>
#include <stdlib.h>
#include <string.h>

struct caller {
    char* name; /* a copy, because the host's names don't outlive the recording */
    unsigned long long samples;
};

struct callers {
    const char* function;
    struct caller* all;
    size_t count;
};

static const char* name_of(const struct perfplug_host* host, perfplug_frame_id frame) {
    const char* name = host->symbol(host, frame, PERFPLUG_NAMES)->name;
    return name ? name : "[unknown]";
}

/* Who called the innermost frame of `function`; NULL if the stack has no such frame. */
static const char* caller_in(const struct perfplug_host* host, const struct perfplug_stack* stack,
                             const char* function) {
    for (uint32_t i = 0; i < stack->count; ++i)
        if (strcmp(name_of(host, stack->frames[i]), function) == 0)
            return i + 1 < stack->count ? name_of(host, stack->frames[i + 1]) : "[nobody]";
    return NULL;
}

/* NULL if memory ran out. */
static struct caller* find_or_add(struct callers* callers, const char* name) {
    for (size_t i = 0; i < callers->count; ++i)
        if (strcmp(callers->all[i].name, name) == 0) return &callers->all[i];
    struct caller* all = realloc(callers->all, (callers->count + 1) * sizeof *all);
    if (!all) return NULL;
    callers->all = all;
    all[callers->count] = (struct caller){strdup(name), 0};
    return all[callers->count].name ? &all[callers->count++] : NULL;
}

static int on_open(const struct perfplug_host* host, void** state) {
    const char* function = host->option(host, "of");
    if (!function) return host->fail(host, PERFPLUG_USAGE, "name a function with --of");
    struct callers* callers = *state = calloc(1, sizeof *callers);
    if (!callers) return host->fail(host, PERFPLUG_FAILED, "out of memory");
    callers->function = function;
    return PERFPLUG_OK;
}

static int on_sample(const struct perfplug_host* host, void* state,
                     struct perfplug_sample* sample) {
    const struct callers* callers = state;
    return caller_in(host, sample->stack, callers->function) ? PERFPLUG_OK : PERFPLUG_SKIP;
}

/* The host has counted the samples of each distinct stack. */
static int on_finish(const struct perfplug_host* host, void* state,
                     const struct perfplug_profile* profile) {
    struct callers* callers = state;
    for (size_t i = 0; i < profile->tally_count; ++i) {
        const struct perfplug_tally* tally = profile->tallies[i];
        struct caller* caller =
            find_or_add(callers, caller_in(host, tally->stack, callers->function));
        if (!caller) return host->fail(host, PERFPLUG_FAILED, "out of memory");
        caller->samples += tally->samples;
    }
    return PERFPLUG_OK;
}

static int most_first(const void* left, const void* right) {
    const struct caller *a = left, *b = right;
    return a->samples == b->samples ? strcmp(a->name, b->name) : a->samples > b->samples ? -1 : 1;
}

/* Runs only if this plugin is the command. */
static int on_report(const struct perfplug_host* host, void* state) {
    struct callers* callers = state;
    if (callers->count) qsort(callers->all, callers->count, sizeof *callers->all, most_first);
    for (size_t i = 0; i < callers->count; ++i)
        fprintf(host->output(host), "%llu %s\n", callers->all[i].samples, callers->all[i].name);
    return PERFPLUG_OK;
}

static void on_close(const struct perfplug_host* host, void* state) {
    (void)host;
    struct callers* callers = state;
    for (size_t i = 0; i < callers->count; ++i) free(callers->all[i].name);
    free(callers->all);
    free(callers);
}

static const struct perfplug_option options[] = {
    PERFPLUG_OPTION(0, "of", "FUNCTION", "keep only the samples below this function"),
    PERFPLUG_END_OF_OPTIONS,
};

const struct perfplug_plugin perfplug_entry = {
    .size = sizeof(struct perfplug_plugin),
    .abi = PERFPLUG_ABI,
    .name = "callers",
    .version = "1.0",
    .summary = "count the callers of a function",
    .options = options,
    .open = on_open,
    .sample = on_sample,
    .finish = on_finish,
    .report = on_report,
    .close = on_close,
};
