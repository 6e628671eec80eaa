/* SPDX-License-Identifier: MIT */
/*
 * Drives a dlfilter as either version of perf's dlfilter ABI does, and is strict where perf is not.
 * Usage: mock-perf -i - old|new DLFILTER [DLARG...]
 *
 * old: a sample ends before machine_pid, here at an unreadable page.
 * new: from perf 6.6, a location with room for `priv` must be given back to al_cleanup.
 */
#include <dlfcn.h>
#include <perf/perf_dlfilter.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { START = 0x400000, FIRST_DLARG = 5, CLEANUP_SLOT = 8 };
enum { OLD_LOCATION_SIZE = offsetof(struct perf_dlfilter_al, comm) + sizeof(char*) };

static int word_count, is_new, held_locations;
static char** words;

static char** args(void* context, int* count) {
    *count = word_count - FIRST_DLARG;
    return words + FIRST_DLARG;
}

static const struct perf_dlfilter_al* resolve_ip(void* context) {
    static const struct perf_dlfilter_al location = {.size = sizeof location, .comm = "mock"};
    return &location;
}

static __s32 resolve_address(void* context, __u64 address, struct perf_dlfilter_al* location) {
    if (location->size < OLD_LOCATION_SIZE) return -1;
    if (is_new && location->size > OLD_LOCATION_SIZE) ++held_locations;
    location->dso = "/absent/app";
    location->addr = address - START;
    location->sym = location->addr < 0x20 ? "leaf" : "main";
    return 0;
}

static void clean_up(void* context, struct perf_dlfilter_al* location) {
    --held_locations;
}

static struct perf_event_attr* attr(void* context) {
    static struct perf_event_attr clock = {.size = sizeof clock, .type = PERF_TYPE_SOFTWARE};
    return &clock;
}

int main(int argc, char** argv) {
    word_count = argc;
    words = argv;
    is_new = strcmp(argv[3], "new") == 0;
    void* library = dlopen(argv[4], RTLD_NOW);
    struct perf_dlfilter_fns* functions = dlsym(library, "perf_dlfilter_fns");
    *functions = (struct perf_dlfilter_fns){
        .args = args, .resolve_ip = resolve_ip, .resolve_address = resolve_address, .attr = attr};
    if (is_new) ((void**)functions)[CLEANUP_SLOT] = clean_up;

    const __u64 chain[] = {PERF_CONTEXT_USER, START + 0x10, START + 0x20};
    const struct perf_dlfilter_sample sample = {
        .size = offsetof(struct perf_dlfilter_sample, event) + sizeof(char*) +
                is_new * 2 * sizeof(__s32),
        .ip = chain[1],
        .pid = 7,
        .tid = 7,
        .period = 5,
        .cpumode = PERF_RECORD_MISC_USER,
        .raw_callchain_nr = 3,
        .raw_callchain = chain,
        .event = "cpu-clock"};
    const size_t page = sysconf(_SC_PAGESIZE);
    char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_NONE);
    const void* guarded = memcpy(pages + page - sample.size, &sample, sample.size);

    void* data = NULL;
    if (((__typeof__(start)*)dlsym(library, "start"))(&data, NULL) != 0) return 1;
    for (int i = 0; i < 3; ++i)
        ((__typeof__(filter_event)*)dlsym(library, "filter_event"))(data, guarded, NULL);
    ((__typeof__(stop)*)dlsym(library, "stop"))(data, NULL);
    if (held_locations) fprintf(stderr, "%d locations were not cleaned up\n", held_locations);
    return held_locations != 0;
}
