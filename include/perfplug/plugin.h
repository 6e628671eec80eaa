/* SPDX-License-Identifier: MIT */
/*
 * The perfplug plugin ABI; docs/plugins.md is the tutorial.
 *
 * A plugin is a shared object that exports one symbol, `perfplug_entry`, and imports none from
 * its host: services arrive in a table, `struct perfplug_host`.
 *
 * Growth:    every struct begins with its own size and only grows at the end, never into its
 *            padding. A host may be older than this header: PERFPLUG_HAS() tells whether it has a
 *            member. Enums gain values too.
 * Threads:   all hooks run on one thread, and services may be called only from a hook, unless a
 *            comment says "any thread".
 *            In `close`, as in `open` and `report`, there is no recording to ask about.
 * Lifetimes: what the host hands out lasts until `finish` returns, unless a comment says "call"
 *            (until the hook returns) or "run" (until `close` returns). Ids count up from 0, so
 *            they can index an array, and are never reused within a run.
 * Text:      names come from untrusted files and may hold any byte but NUL.
 */
#ifndef PERFPLUG_PLUGIN_H
#define PERFPLUG_PLUGIN_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PERFPLUG_ABI 1

#define PERFPLUG_HAS(object, member)                                                               \
    ((object)->size > (size_t)((const char*)&(object)->member - (const char*)(object)))

/* elfutils' own handles. A plugin that uses them links to libelf and libdw itself. */
struct Elf;
struct Dwarf;
struct Dwarf_CFI_s;

/* What hooks return. Any hook may return the first three. */
enum perfplug_status {
    PERFPLUG_OK,
    PERFPLUG_FAILED,   /* ends the run with exit status 1; say why with fail() */
    PERFPLUG_USAGE,    /* likewise, with exit status 2 */
    PERFPLUG_FINDINGS, /* from `command` or `report`: the output is kept; exit status 1 */
    PERFPLUG_SKIP      /* `sample`: drop it; `begin`: sit it out; `field`, `foresee`: not mine */
};

/* ---- Code ---- */

enum perfplug_module_kind {
    PERFPLUG_MODULE_USER,          /* an executable, a shared library or the vDSO */
    PERFPLUG_MODULE_KERNEL,        /* the kernel, or code that it generated */
    PERFPLUG_MODULE_KERNEL_MODULE, /* a .ko */
    PERFPLUG_MODULE_BPF,           /* one JITed function, for the time that it was loaded */
    PERFPLUG_MODULE_JIT,           /* code that a process generated */
    PERFPLUG_MODULE_LANGUAGE,      /* a program's functions as its language has them: [python] */
    PERFPLUG_MODULE_WAIT           /* no code: a command's own frames, such as [lock] */
};

/* A file, or other named code. */
struct perfplug_module {
    uint32_t size, id;
    uint32_t kind;             /* enum perfplug_module_kind */
    const char* name;          /* as perf prints it */
    const char* build_id;      /* as recorded, in hex, or "" */
    uint64_t start;            /* of kernel code; of user code, where it was last mapped */
    uint64_t load_time;        /* of BPF code; 0 if that was before the recording */
    const char* recorded_path; /* differs from `name` for a kernel module, whose file it names */
    uint64_t has_live_names;   /* if not 0, a frame's offset is an id from add_live_name() */
};

struct perfplug_mapping {
    uint32_t size;
    const struct perfplug_module* module;
    uint64_t start, end, offset;
};

/* Where the index learned of a function. */
enum perfplug_function_source {
    PERFPLUG_FROM_STUB,    /* the linker's code, as in a PLT */
    PERFPLUG_FROM_RUNTIME, /* a table such as Go's */
    PERFPLUG_FROM_CFI,
    PERFPLUG_FROM_SYMBOL,
    PERFPLUG_FROM_CODE /* by its instructions alone */
};

struct perfplug_function {
    uint32_t size;
    uint8_t source;  /* enum perfplug_function_source */
    uint8_t is_root; /* it starts the program or a thread */
    uint64_t start, end;
};

#define PERFPLUG_NOT_SAVED INT32_MIN

/* What CFI says of an instruction. */
struct perfplug_unwind_row {
    uint32_t size;
    int32_t cfa_register; /* by DWARF's number; -1 if the CFA takes an expression */
    int32_t cfa_offset;
    /* Where the caller's values are, from the CFA, or PERFPLUG_NOT_SAVED. */
    int32_t return_address, frame_pointer;
    uint8_t is_framed; /* a walk by frame pointer finds the caller from here */
    uint64_t end;      /* where another row takes over */
};

/* A call, or a jump out of a function. With neither `target` nor `name` it goes through a pointer.
 */
struct perfplug_exit {
    uint32_t size;
    uint64_t return_address; /* 0 for a jump */
    uint64_t target;
    const char* name; /* of an import */
};

/* What repair knows of a binary's code, by the file's own addresses. Any thread; lifetime: run.
 * Set the answer's size first. Each returns PERFPLUG_OK, PERFPLUG_SKIP if there is none, or
 * PERFPLUG_FAILED if memory or the file gave out. */
struct perfplug_index {
    uint32_t size;
    int (*find_function)(const struct perfplug_index*, uint64_t address, struct perfplug_function*);
    int (*find_unwind_row)(const struct perfplug_index*, uint64_t address,
                           struct perfplug_unwind_row*);
    /* Of the function at `address`; `number` counts from 0. */
    int (*find_exit)(const struct perfplug_index*, uint64_t address, size_t number,
                     struct perfplug_exit*);
};

/* The programs and libraries of an address space. Any thread; lifetime: run. */
struct perfplug_link_map {
    uint32_t size;
    /* A function that they export under this name, or NULL; `number` counts from 0. */
    const struct perfplug_index* (*find_export)(const struct perfplug_link_map*, const char* name,
                                                size_t number, uint64_t* address);
};

/* A module's ELF file, from the host's cache. Lifetime: run. */
struct perfplug_binary {
    uint32_t size, id;
    const char* path;
    struct Elf* elf;
    struct Elf* debug_elf;              /* the separate debug file, or NULL */
    const struct perfplug_index* index; /* NULL if its architecture is unknown */
};

/* ---- Stacks ---- */

typedef uint32_t perfplug_frame_id;
#define PERFPLUG_NO_FRAME UINT32_MAX

enum perfplug_origin {
    PERFPLUG_RECORDED,
    PERFPLUG_INFERRED, /* proved from the code */
    PERFPLUG_MISSING,  /* marker: frames that can't be named are absent here */
    PERFPLUG_TRUNCATED /* marker: the walk broke here */
};

enum perfplug_role {
    PERFPLUG_RETURN_ADDRESS, /* follows a call */
    PERFPLUG_INTERRUPTED,    /* the very instruction: the first frame of each context */
    PERFPLUG_FUNCTION        /* a function's entry, standing for an unknown place inside it */
};

enum perfplug_context { PERFPLUG_USER, PERFPLUG_KERNEL, PERFPLUG_GUEST, PERFPLUG_HYPERVISOR };

/* Why a frame was added, or why a stack was not whole. */
enum perfplug_reason {
    PERFPLUG_NO_REASON,
    PERFPLUG_STALE_ENTRY,      /* a link register or save slot held an old value */
    PERFPLUG_FRAMELESS,        /* a function without a frame hid its caller */
    PERFPLUG_NO_FRAME_POINTER, /* the frame pointer was overwritten */
    PERFPLUG_SIGNAL,           /* a signal hid the function that it interrupted */
    PERFPLUG_DEPTH_LIMIT,      /* kernel.perf_event_max_stack, or the host's own limit */
    PERFPLUG_SHORT_DUMP,       /* the recorded copy of the stack ended */
    PERFPLUG_UNREADABLE,       /* the stack could not be read, or led nowhere */
    PERFPLUG_NO_BINARY,
    PERFPLUG_NO_CFI,
    PERFPLUG_JIT_CODE,
    PERFPLUG_NO_CHAIN,       /* recorded without -g */
    PERFPLUG_STACK_SWITCH,   /* the callers are on another stack */
    PERFPLUG_RETURN_PROBE,   /* a uretprobe replaced a return address */
    PERFPLUG_NOT_JOINED,     /* the kernel deferred the user part, and it never came */
    PERFPLUG_ABSENT_PAGE,    /* the kernel's copy of the stack stopped at a page not in memory */
    PERFPLUG_UNSAMPLED,      /* no stack: the sample stands for time that no real one covers */
    PERFPLUG_RUNTIME_FRAMES, /* a language's own frames could not be read */
    PERFPLUG_LATE_COPY       /* they were read late, so native frames are lacking among them */
};

struct perfplug_frame {
    uint32_t size;
    perfplug_frame_id id;
    uint32_t place; /* an id shared by all frames with this module, offset and role */
    uint8_t origin, role, context, reason;
    uint64_t address; /* in its address space; 0 in a marker */
    uint64_t offset;  /* in the module's file; the address itself in kernel, BPF and JIT code */
    const struct perfplug_module* module; /* NULL in a marker, or if nothing is mapped there */
};

/* How much symbol() looks up; each level includes those before it. */
enum perfplug_detail {
    PERFPLUG_NAMES,
    PERFPLUG_INLINES, /* unless --no-inline was given */
    PERFPLUG_LINES,
    PERFPLUG_AS_GIVEN /* inlined functions even with --no-inline */
};

/* A function at a frame. Strings are NULL and numbers 0 where unknown. */
struct perfplug_symbol {
    uint32_t size, line;
    const char* name;         /* demangled, unless --no-demangle was given; markers have one too */
    const char* linkage_name; /* as the file has it */
    uint64_t offset;          /* of the frame, from the start of the outermost function */
    const char* file;
    const char* text;                           /* of the source line */
    const struct perfplug_symbol* inlined_into; /* NULL in the outermost function */
    uint64_t start; /* of one without a name: where its CFI starts, by the file's own addresses */
};

/* How the user part of a stack was walked. */
enum perfplug_method {
    PERFPLUG_BY_FRAME_POINTER, /* the kernel's walk */
    PERFPLUG_BY_CFI,
    PERFPLUG_BY_BRANCH_STACK,
    PERFPLUG_BY_REPAIR,  /* read from a repaired file, all parts of it */
    PERFPLUG_NOT_WALKED, /* the sample has no chain: the one frame is its ip */
    PERFPLUG_BY_TRACE    /* perf made it from a processor's trace: --itrace=g */
};

/* In rising order of gravity. */
enum perfplug_verdict { PERFPLUG_WHOLE, PERFPLUG_MENDED, PERFPLUG_UNCHECKED, PERFPLUG_MARKED };

struct perfplug_event;

/* A stack in the making, which `unwind` and `stack` hooks edit in place. Lifetime: call. */
struct perfplug_chain {
    uint32_t size;
    uint32_t space;            /* the address space, for frame_at() and mappings() */
    perfplug_frame_id* frames; /* leaf first */
    uint32_t count, capacity;
    perfplug_frame_id link; /* the link register, if an `unwind` hook found that it matters */
    uint8_t method;         /* enum perfplug_method */
    uint8_t may_skid;       /* a hardware event: the ip may be out of step with the registers */
    uint8_t at_depth_limit; /* the kernel stopped walking because the chain was full */
    const struct perfplug_event* event;
    /* Unless it is 0: the index of the last frame that CFI found, after which an `unwind` hook has
     * put the rest of the kernel's walk. */
    uint32_t joined_at;
    uint32_t id;           /* in `foresee` and `stack`: that of its stack */
    uint8_t wants_culprit; /* else judge() needs none that takes work to find */
    uint8_t was_edited;    /* in `stack`: its frames are no longer those that `foresee` got */
};

/* A distinct chain, once all `stack` hooks have run. */
struct perfplug_stack {
    uint32_t size, id;
    const perfplug_frame_id* frames;   /* repaired, leaf first */
    const perfplug_frame_id* recorded; /* as the first `stack` hook got them */
    uint32_t count, recorded_count;
    perfplug_frame_id culprit; /* whose code caused the verdict, or PERFPLUG_NO_FRAME */
    uint8_t method, verdict, reason;
};

/* ---- Recordings ---- */

struct perfplug_event {
    uint32_t size, id; /* id: the index in perfplug_recording.events */
    const char* name;
    uint32_t type; /* this and the next three: as in struct perf_event_attr */
    uint64_t config, sample_type, sample_regs_user;
    const void* attr; /* all of struct perf_event_attr, in the recording's byte order */
    uint32_t attr_size, sample_id_count;
    const uint64_t* sample_ids;
};

struct perfplug_recording {
    uint32_t size;
    uint32_t machine; /* ELF's EM_*, or 0 if the recording doesn't say */
    const char* path; /* "-" for standard input; NULL if samples don't come from a file */
    const struct perfplug_event* const* events; /* a pipe may add more after `begin` */
    uint32_t event_count;
    uint8_t big_endian, is_pipe, is_repaired;
};

/* A thread under one name. */
struct perfplug_thread {
    uint32_t size, id;
    int32_t pid, tid;
    const char* comm;
};

/* What a thread did for the time that a sample stands for. Recordings hold these numbers. */
enum perfplug_state {
    PERFPLUG_NO_STATE, /* the recording doesn't say */
    PERFPLUG_RUNNING,
    PERFPLUG_RUNNABLE, /* it waited for a CPU */
    PERFPLUG_ASLEEP,   /* so are all below, which say more where the stack may not */
    PERFPLUG_ON_DISK,
    PERFPLUG_ON_PAGE_FAULT,
    PERFPLUG_ON_LOCK,
    PERFPLUG_ON_READ,
    PERFPLUG_ON_WRITE,
    PERFPLUG_ON_POLL,
    PERFPLUG_ON_TIMER,
    PERFPLUG_ON_CHILD
};

/* The samples that share a stack, a thread, an event, a state and a waker. */
struct perfplug_tally {
    uint32_t size;
    const struct perfplug_stack* stack;
    const struct perfplug_thread* thread;
    const struct perfplug_event* event;
    uint64_t samples, weight;
    /* With --wakers: the stack and thread that ended these sleeps, or NULL if none was seen. */
    const struct perfplug_tally* waker;
    uint64_t state; /* enum perfplug_state */
};

struct perfplug_profile {
    uint32_t size;
    const struct perfplug_tally* const* tallies; /* in order of first appearance */
    size_t tally_count;
    const char* weight_name; /* "period", "samples" or a plugin's */
    const char* weight_unit; /* "count", "nanoseconds", "bytes"; "" if it depends on the event */

    /* What the whole recording lacks, over all events and whatever the filters
     * kept: the lost share is (dropped + damaged) / (recorded + dropped + damaged). All are 0 if
     * another program feeds the samples and there is no file. */
    uint64_t recorded_samples; /* that could be read, but for those of PERFPLUG_UNSAMPLED */
    uint64_t dropped_samples;  /* by the kernel, the hardware or the recorder */
    uint64_t damaged_samples;  /* estimated from the bytes that were cut off or spoiled */
    uint8_t is_cut_off;        /* it ends early, and nothing tells how much more there was */
};

/* Lifetime: call. A member is 0 unless event->sample_type has its bit. */
struct perfplug_sample {
    uint32_t size, space;
    const struct perfplug_event* event;
    const struct perfplug_thread* thread;
    const struct perfplug_stack* stack; /* this and `tally` are NULL until the `sample` hooks */
    const struct perfplug_tally* tally;
    uint64_t weight; /* what the sample counts for: the one member that a `sample` hook may set */
    uint64_t time, period, ip, addr, data_src;
    uint64_t hardware_weight; /* PERF_SAMPLE_WEIGHT or _WEIGHT_STRUCT */
    uint32_t cpu;
    uint16_t misc;   /* of the record's header */
    uint8_t context; /* of the ip */
    uint8_t registers_abi;
    const uint64_t* registers; /* one for each bit of event->sample_regs_user, or NULL */
    const uint64_t* branches;  /* three words each, as in struct perf_branch_entry */
    const void* raw;           /* this and `user_stack` are in the recording's byte order */
    const void* user_stack;
    uint32_t branch_count, raw_size, user_stack_size;
    /* Unless it is 0, the sample stands for this many nanoseconds up to `time`. --time trims both,
     * and `weight` with them. */
    uint64_t duration;
    uint64_t state; /* enum perfplug_state */
};

/* A record of the file, in time order. Lifetime: call. */
struct perfplug_record {
    uint32_t size, type; /* type: PERF_RECORD_* */
    const void* data;    /* from its header on, decompressed, in the recording's byte order */
    size_t data_size;    /* includes a payload that the header's size doesn't count */
    uint64_t time;
    int32_t pid, tid; /* -1 if it doesn't say */
    /* In a sample record, after the `sample` hooks. Its stack is NULL if it was dropped. */
    const struct perfplug_sample* sample;
};

/* The value of a field of a sample's payload. Lifetime: until the next field(). */
struct perfplug_value {
    uint32_t size;
    uint8_t is_number, is_signed;
    uint64_t number;
    const char* bytes; /* if not a number: text without its NUL, or an array */
    size_t byte_count;
};

/* ---- Host and plugin ---- */

/* What not every host can give. */
enum perfplug_capability {
    PERFPLUG_RECORDS = 1,  /* the `record` hook and feature() */
    PERFPLUG_REGISTERS = 2 /* registers, user stacks and so the `unwind` hook */
};

enum perfplug_level {
    PERFPLUG_WARNING,
    PERFPLUG_NOTE,    /* not with -q */
    PERFPLUG_DEBUG,   /* only with -v */
    PERFPLUG_PROGRESS /* on a terminal, in place of the last one and of the host's own */
};

/* A recording that another program is writing, in perf's pipe format. */
struct perfplug_pipe {
    uint32_t size;
    int32_t descriptor; /* stays the plugin's, and open until `finish` */
    const char* name;   /* for messages, and perfplug_recording.path */
    /* NULL, or words up to a NULL that replace the command line in the recording's header. */
    const char* const* command_line;
};

struct perfplug_job;

/* Lifetime: run. Every plugin has its own; pass it back as each service's first argument. */
struct perfplug_host {
    uint32_t size, abi;
    uint32_t capabilities; /* enum perfplug_capability bits */

    /* The last value of one of this plugin's options, or the host's: "" for a flag, NULL if it
     * was not given. option_at() steps through a repeated one. Lifetime: run. */
    const char* (*option)(const struct perfplug_host*, const char* name);
    const char* (*option_at)(const struct perfplug_host*, const char* name, size_t index);

    /* Standard output, or a temporary file that becomes -o FILE if the run succeeds. The host
     * checks it for errors and closes it. NULL if it can't be made. Lifetime: run. */
    FILE* (*output)(const struct perfplug_host*);
    /* One line on stderr, printed once however often it is said. */
    void (*say)(const struct perfplug_host*, int level, const char* format, ...)
        __attribute__((format(printf, 3, 4)));
    /* Keeps the message that ends the run, and returns `status`. */
    int (*fail)(const struct perfplug_host*, int status, const char* format, ...)
        __attribute__((format(printf, 3, 4)));

    /* From `command`: has the host read a recording afterwards. NULL is the user's (-i). */
    void (*read)(const struct perfplug_host*, const char* path);
    /* A header section of the recording (perf's HEADER_* numbers), in its byte order, or NULL. */
    const void* (*feature)(const struct perfplug_host*, uint32_t number, size_t* size);

    const struct perfplug_frame* (*frame)(const struct perfplug_host*, perfplug_frame_id);
    /* The innermost function at a frame. Never NULL. */
    const struct perfplug_symbol* (*symbol)(const struct perfplug_host*, perfplug_frame_id,
                                            int detail);
    /* The recorded frame for an address. Only in the current sample's or chain's space, but
     * kernel addresses can be looked up from any hook of a recording, with any space.
     * This, derive() and frame_near() give PERFPLUG_NO_FRAME once the run has failed. */
    perfplug_frame_id (*frame_at)(const struct perfplug_host*, uint32_t space, uint64_t address,
                                  int context, int role);
    /* A frame like `like` but with another origin; a marker takes only its context. */
    perfplug_frame_id (*derive)(const struct perfplug_host*, perfplug_frame_id like, int origin,
                                int reason);
    /* From `stack`: the gravest verdict stands, and among equals the first. */
    void (*judge)(const struct perfplug_host*, int verdict, int reason, perfplug_frame_id culprit);
    /* The executable user mappings of the current space, by address. Lifetime: call. */
    const struct perfplug_mapping* const* (*mappings)(const struct perfplug_host*, uint32_t space,
                                                      size_t* count);

    /* NULL if the file is absent or isn't the recorded one. Unless `address` is NULL, it gets the
     * address that the file's symbols and CFI use for a frame's `offset`. */
    const struct perfplug_binary* (*binary)(const struct perfplug_host*,
                                            const struct perfplug_module*, uint64_t offset,
                                            uint64_t* address);
    /* Any ELF file. NULL after a failure, whose message is kept as by fail(). */
    const struct perfplug_binary* (*open_binary)(const struct perfplug_host*, const char* path);
    /* From either file of a binary, or NULL. Run. cfi() gives .eh_frame (0) or .debug_frame (1),
     * having checked that libdw can look up `address` there within the host's limits. */
    struct Dwarf* (*dwarf)(const struct perfplug_host*, const struct perfplug_binary*);
    struct Dwarf_CFI_s* (*cfi)(const struct perfplug_host*, const struct perfplug_binary*,
                               int section, uint64_t address);

    /* A field of a sample's payload, from the plugin that decodes it; a NULL name gives the whole
     * as text. Set value->size first. Returns PERFPLUG_OK, or PERFPLUG_SKIP if there is none. */
    int (*field)(const struct perfplug_host*, const struct perfplug_sample*, const char* name,
                 struct perfplug_value* value);

    /* From `begin`: offers a kind of --weight. Nonzero if the user chose it; the plugin then sets
     * each sample's weight, or adds it to the sample's tally once it is known. */
    int (*offer_weight)(const struct perfplug_host*, const char* name, const char* unit);
    void (*add_weight)(const struct perfplug_host*, const struct perfplug_tally*, uint64_t weight);

    /* From `command`: like read(). */
    void (*read_pipe)(const struct perfplug_host*, const struct perfplug_pipe*);
    /* Where a file with this build id, in hex, can be opened if it is found nowhere else. */
    void (*offer_binary)(const struct perfplug_host*, const char* build_id, const char* path);
    /* Unless it is 0, this is the run's exit status, whether the run fails or not. */
    void (*set_exit_status)(const struct perfplug_host*, int status);
    /* mappings() takes as long as its list, and every new mapping starts a new
     * space; these two don't. mapping_at() gives one entry of that list, or NULL, which lasts until
     * the next call; during execve() it knows the old program too. files_key() is the same for all
     * spaces that map code of the same programs and libraries, leaving out those that `perf inject
     * --jit` made; 0 if the host knows of none. */
    const struct perfplug_mapping* (*mapping_at)(const struct perfplug_host*, uint32_t space,
                                                 uint64_t address);
    uint64_t (*files_key)(const struct perfplug_host*, uint32_t space);
    /* The frame of the instruction that lies `distance` bytes from `like`, in the same module.
     * Unlike frame_at(), it works in `finish`. */
    perfplug_frame_id (*frame_near)(const struct perfplug_host*, perfplug_frame_id like,
                                    int64_t distance);
    /* From `command`, before output(): without -o, results go to this file rather than to a
     * terminal. Nonzero if they now do. */
    int (*default_output)(const struct perfplug_host*, const char* path);
    /* Names a file that the plugin reads, so that -o doesn't replace it. The host knows the
     * operands already, and the options whose value is called "FILE". */
    void (*protect_input)(const struct perfplug_host*, const char* path);
    /* From `sample`: the stack's `count` frames as this very sample has them. They differ from the
     * stack's only if it is shared by classes; see `classify`. Lifetime: call. */
    const perfplug_frame_id* (*own_frames)(const struct perfplug_host*,
                                           const struct perfplug_sample*);
    /* Of the current space; the same for all with one files_key(), and NULL where that is 0. */
    const struct perfplug_link_map* (*link_map)(const struct perfplug_host*, uint32_t space);

    /* The host's workers. Any thread. thread_count() is what -j allows, the hooks' own included.
     * Each job must be waited for once, at the latest in `close`. Whoever waits for a job that
     * no worker has begun runs it, and a hook that waits may run others meanwhile.
     * start_job() gives NULL if it has run the job already. */
    uint32_t (*thread_count)(const struct perfplug_host*);
    struct perfplug_job* (*start_job)(const struct perfplug_host*, void (*run)(void*),
                                      void* context);
    void (*wait_job)(const struct perfplug_host*, struct perfplug_job*);

    /* For a frame that only its running process could name, such as a Python function at a line.
     * Copies the name, file, line and offset of each function, and gives the same id for the same.
     * `kind` is PERFPLUG_MODULE_LANGUAGE, _JIT or _WAIT. Lifetime: run. UINT32_MAX after a failure.
     */
    uint32_t (*add_live_name)(const struct perfplug_host*, const char* module, int kind,
                              const struct perfplug_symbol* innermost);
    /* The user frame with that name. `address` is that of the native frame which it stands for, or
     * 0 if it has none of its own. */
    perfplug_frame_id (*live_frame)(const struct perfplug_host*, uint32_t name, uint64_t address,
                                    int role);
    /* The frame at an offset in a module. Unlike frame_at(), it works in `finish`. */
    perfplug_frame_id (*frame_in)(const struct perfplug_host*, const struct perfplug_module*,
                                  uint64_t offset, int role);
};

/* Given as `--name VALUE`, or as `--plugin PLUGIN,name=VALUE`. */
struct perfplug_option {
    uint32_t size; /* 0 ends a table */
    char letter;   /* its short form, or 0 */
    const char* name;
    const char* value; /* what --help calls the value; NULL for a flag */
    const char* help;
};

#define PERFPLUG_OPTION(letter, name, value, help)                                                 \
    { sizeof(struct perfplug_option), letter, name, value, help }
#define PERFPLUG_END_OF_OPTIONS                                                                    \
    { 0, 0, NULL, NULL, NULL }

/* How a plugin differs from most. The first five count only in the command. */
enum perfplug_trait {
    PERFPLUG_RUNS_PROGRAM = 1, /* its operands are a command line, so the first ends the options */
    PERFPLUG_SUMS_UP = 2,      /* it says how far the stacks can be trusted, so the host doesn't */
    /* It keeps no frame, place, symbol, stack or tally, nor their ids, past a hook, or else drops
     * them in `forget`. The host may then forget them, so that its memory doesn't grow, and
     * `finish` gets only the latest. */
    PERFPLUG_STREAMS = 4,
    PERFPLUG_HIDES_OPTIONS = 8, /* its options are meant to hide the host's of the same spelling */
    PERFPLUG_KERNEL_ONLY = 16,  /* it ignores user code, so binary() opens none for any plugin */
    /* `classify` need see only one frame of each place, wherever processes have loaded it. Of
     * return addresses at which nothing is mapped, it need see 0 and one for each value modulo 4.
     */
    PERFPLUG_CLASSIFIES_PLACES = 32,
    PERFPLUG_IGNORES_CULPRITS = 64, /* if all that see stacks do, a stack may lack its culprit */
    /* As the command, it gets samples as perf has them: wake-ups too, and none trimmed by --time.
     */
    PERFPLUG_COPIES_SAMPLES = 128
};

/* Any hook may be NULL. Plugins run in order: the default ones, those given, then the command. */
struct perfplug_plugin {
    uint32_t size, abi; /* sizeof(struct perfplug_plugin), PERFPLUG_ABI */
    const char* name;   /* of its file without .so, and of its command */
    const char* version;
    const char* summary;
    const char* operands; /* of its command, for --help; NULL if it takes none */
    const struct perfplug_option* options;
    uint32_t needs; /* enum perfplug_capability bits; a host that lacks one refuses the plugin */

    /* Once a run. Whatever `open` puts in *state comes back to every other hook. */
    int (*open)(const struct perfplug_host*, void** state);
    void (*close)(const struct perfplug_host*, void* state);
    /* Once a run, if the user named this plugin as the command: before and after all reading.
     * Either makes it a command. Without `command`, the host reads the user's recording. */
    int (*command)(const struct perfplug_host*, void* state, int count,
                   const char* const* operands);
    int (*report)(const struct perfplug_host*, void* state);

    /* Once a recording. */
    int (*begin)(const struct perfplug_host*, void* state, const struct perfplug_recording*);
    int (*finish)(const struct perfplug_host*, void* state, const struct perfplug_profile*);

    /* Once a sample that carries registers. */
    int (*unwind)(const struct perfplug_host*, void* state, const struct perfplug_sample*,
                  struct perfplug_chain*);
    /* Once a distinct chain in an address space. */
    int (*stack)(const struct perfplug_host*, void* state, struct perfplug_chain*);
    /* Once a place, when its symbol is first asked for. May set the outermost function's name,
     * offset, file, line and text; the host copies the strings when the hook has returned. */
    int (*frame)(const struct perfplug_host*, void* state, const struct perfplug_frame*,
                 struct perfplug_symbol*);
    /* Once a sample that passed the host's filters and every earlier plugin. */
    int (*sample)(const struct perfplug_host*, void* state, struct perfplug_sample*);
    int (*record)(const struct perfplug_host*, void* state, const struct perfplug_record*);
    /* Answers other plugins' field(), or returns PERFPLUG_SKIP. */
    int (*field)(const struct perfplug_host*, void* state, const struct perfplug_sample*,
                 const char* name, struct perfplug_value*);

    uint64_t traits; /* enum perfplug_trait bits */
    /* Once a frame. Gives frames that the plugin treats alike the same *number, which starts as the
     * frame's place. If every plugin that sees stacks has this hook, chains whose frames are alike
     * for all of them, in spaces with one files_key(), share the first one's stack. If only the
     * first `stack` hooks have it, such chains in one space share the work of those. */
    int (*classify)(const struct perfplug_host*, void* state, const struct perfplug_frame*,
                    uint32_t space, uint64_t* number);
    /* Before `stack`, if the chain can wait for a worker. Start a job and return PERFPLUG_OK:
     * `stack` may then come thousands of chains later, in the order of such chains. Or else
     * PERFPLUG_SKIP. */
    int (*foresee)(const struct perfplug_host*, void* state, const struct perfplug_chain*);
    /* With PERFPLUG_STREAMS: the host has forgotten all frames, stacks, threads and address spaces,
     * and their ids start again. It goes on to close the binaries that are out of use. */
    int (*forget)(const struct perfplug_host*, void* state);
};

/* The one export. */
__attribute__((visibility("default"))) extern const struct perfplug_plugin perfplug_entry;

#ifdef __cplusplus
}
#endif

#endif
