/* SPDX-License-Identifier: MIT */
/*
 * libperfplug: lets any perf-like program load perfplug's plugins. docs/embedding.md shows how.
 *
 *     perfplug_open, [perfplug_begin, perfplug_feed_* ...], perfplug_finish, perfplug_close
 *
 * Use a session from one thread. Structs begin with their own size and only grow at the end: zero
 * one, set its size, and fill in what you have. Nothing that you pass in is used after the call,
 * unless a comment says so. Functions return an enum perfplug_status. The first failure is told on
 * stderr and sticks: all later calls return it, so it is enough to check perfplug_finish().
 */
#ifndef PERFPLUG_HOST_H
#define PERFPLUG_HOST_H

#include <perfplug/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct perf_event_attr;
struct perfplug_session;

struct perfplug_setup {
    uint32_t size;
    uint32_t capabilities; /* enum perfplug_capability bits: what this host can give plugins */
    /* For a program that exports symbols of a library that plugins use too, as perf does. Plugins
     * then bind to their own libraries first, and so to libc's malloc. */
    uint8_t deep_bind;
};

/* Loads the plugins that perfplug's own command line asks for; `words` lacks the program's name.
 * A command is optional. NULL only if memory ran out. */
struct perfplug_session* perfplug_open(const struct perfplug_setup*, int count,
                                       const char* const* words);

enum perfplug_task_kind {
    PERFPLUG_NO_SAMPLES,     /* a failure, --help, or a command that reads none: just finish */
    PERFPLUG_FILTER_SAMPLES, /* no command was named: the results are yours to print */
    PERFPLUG_CONSUME_SAMPLES /* a command prints them */
};
int perfplug_task(const struct perfplug_session*);

/* What a host's own look-up says of an address. */
struct perfplug_resolved {
    uint32_t size, build_id_size;
    const char* module; /* NULL if nothing is mapped there */
    const void* build_id;
    uint64_t offset;    /* in the module's file */
    const char* symbol; /* or NULL */
    uint64_t symbol_offset;
    uint8_t is_kernel;
};

struct perfplug_source {
    uint32_t size;
    uint32_t machine; /* ELF's EM_*; 0 leaves it to the binaries */
    /* The perf.data that the samples come from, if any: it gives plugins header sections and
     * records, and tells when the look-ups below may be remembered. */
    const char* path;
    /* Instead of feeding maps: looks up an address of the current sample. Returns PERFPLUG_OK, or
     * PERFPLUG_SKIP if it can't. Kept, with `data`, until the session finishes. */
    int (*resolve)(void* data, uint64_t address, struct perfplug_resolved*);
    void* data;
    /* The samples are being taken on this machine. That gives `machine`, the kernel's map and the
     * names of the kernel's and the vDSO's functions. */
    uint8_t is_live;
};

/* Says that samples will be fed, instead of read from -i. */
int perfplug_begin(struct perfplug_session*, const struct perfplug_source*);

/* Declares an event, before its first sample, and gives its number. */
int perfplug_feed_event(struct perfplug_session*, const char* name, const struct perf_event_attr*,
                        uint32_t* event);

/* As in a PERF_RECORD_MMAP2 of executable memory. */
struct perfplug_fed_map {
    uint32_t size;
    int32_t pid; /* -1 for the kernel and its modules */
    uint64_t start, length, offset;
    const char* path;
    const void* build_id;
    uint32_t build_id_size;
};

/* Feed these four and the samples in time order. Exits are optional: they let memory be freed. */
int perfplug_feed_map(struct perfplug_session*, const struct perfplug_fed_map*);
int perfplug_feed_comm(struct perfplug_session*, int32_t pid, int32_t tid, const char* comm,
                       int is_exec);
int perfplug_feed_fork(struct perfplug_session*, int32_t pid, int32_t tid, int32_t parent_pid,
                       int32_t parent_tid);
int perfplug_feed_exit(struct perfplug_session*, int32_t pid, int32_t tid);

/* As in a PERF_RECORD_SAMPLE; see struct perfplug_sample. */
struct perfplug_fed_sample {
    uint32_t size, event;
    int32_t pid, tid;
    uint64_t time, period, ip, addr, data_src, hardware_weight;
    uint32_t cpu;
    uint16_t misc;
    uint8_t registers_abi;
    const uint64_t* chain; /* with the kernel's PERF_CONTEXT_* markers */
    const uint64_t* registers;
    const uint64_t* branches;
    const void* raw;
    const void* user_stack;
    uint32_t chain_count, branch_count, raw_size, user_stack_size;
    uint64_t id; /* PERF_SAMPLE_ID or _IDENTIFIER, which may tell the thread's state */
};

/* Returns PERFPLUG_SKIP if a filter or plugin dropped it. Otherwise, unless `stack` is NULL, gives
 * its repaired stack, which lasts until the session finishes. */
int perfplug_feed_sample(struct perfplug_session*, const struct perfplug_fed_sample*,
                         const struct perfplug_stack** stack);

/* The services that plugins get; frame() and symbol() name a stack's frames. */
const struct perfplug_host* perfplug_services(struct perfplug_session*);

/* Reads what the command asked for and was not fed, and lets the plugins print their results.
 * Returns the exit status: 0 done, 1 findings or failure, 2 usage. */
int perfplug_finish(struct perfplug_session*);
void perfplug_close(struct perfplug_session*);

/* These three are safe in a signal handler. */
int perfplug_is_reading_pipe(const struct perfplug_session*);
void perfplug_stop_reading(struct perfplug_session*);   /* and go on to the results so far */
void perfplug_discard_output(struct perfplug_session*); /* removes the temporary file of -o */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
