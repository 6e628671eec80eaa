/* SPDX-License-Identifier: MIT */
/* A host that feeds made-up samples. Usage: feeder MISTAKE|none [WORD...] */
#include <linux/perf_event.h>
#include <perfplug/host.h>
#include <string.h>

enum { START = 0x400000, PARENT = 7, CHILD = 8 };

static void feed_and_print(struct perfplug_session* session, uint32_t event, int32_t pid) {
    const uint64_t chain[] = {PERF_CONTEXT_USER, START + 0x10, START + 0x20};
    const struct perfplug_fed_sample sample = {.size = sizeof sample,
                                               .event = event,
                                               .pid = pid,
                                               .tid = pid,
                                               .period = pid,
                                               .ip = chain[1],
                                               .misc = PERF_RECORD_MISC_USER,
                                               .chain = chain,
                                               .chain_count = 3};
    const struct perfplug_stack* stack = NULL;
    const int status = perfplug_feed_sample(session, &sample, &stack);
    if (perfplug_task(session) != PERFPLUG_FILTER_SAMPLES) return;

    const struct perfplug_host* host = perfplug_services(session);
    printf("%d%s", pid, status == PERFPLUG_SKIP ? " dropped" : "");
    for (uint32_t i = 0; stack && i < stack->count; ++i)
        printf(" %s:%s", host->frame(host, stack->frames[i])->module->name,
               host->symbol(host, stack->frames[i], PERFPLUG_NAMES)->name);
    puts("");
}

int main(int argc, char** argv) {
    const char* mistake = argv[1];
    const struct perfplug_setup setup = {.size = sizeof setup};
    struct perfplug_session* session =
        perfplug_open(&setup, argc - 2, (const char* const*)argv + 2);

    struct {
        struct perfplug_source known;
        uint64_t newer[32];
    } source = {.known.size = strcmp(mistake, "no-size") ? sizeof source : 0};
    source.newer[31] = !strcmp(mistake, "newer-member");
    if (strcmp(mistake, "no-begin") != 0) perfplug_begin(session, &source.known);

    const struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = PERF_TYPE_SOFTWARE,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CALLCHAIN};
    uint32_t event = 9;
    if (strcmp(mistake, "no-event") != 0) perfplug_feed_event(session, "tick", &attr, &event);

    struct perfplug_fed_map map = {
        .size = sizeof map, .pid = PARENT, .start = START, .length = 0x1000, .path = "/one"};
    perfplug_feed_comm(session, PARENT, PARENT, strcmp(mistake, "no-name") ? "first" : NULL, 0);
    perfplug_feed_map(session, &map);
    perfplug_feed_fork(session, CHILD, CHILD, PARENT, PARENT);
    feed_and_print(session, event, CHILD);

    map.pid = CHILD;
    map.path = "/two";
    map.offset = 0x100;
    perfplug_feed_comm(session, CHILD, CHILD, "second", 1);
    perfplug_feed_map(session, &map);
    feed_and_print(session, event, CHILD);
    perfplug_feed_exit(session, CHILD, CHILD);
    feed_and_print(session, event, PARENT);

    const int status = perfplug_finish(session);
    perfplug_close(session);
    return status;
}
