/* SPDX-License-Identifier: MIT */
/* What the BPF program and user space tell each other. */
#ifndef PERFPLUG_COPIES_H
#define PERFPLUG_COPIES_H

#include "common/runtimes/frame-list.h"

enum {
    COPY_RING_SIZE = 16 << 20,
    STACK_PAGE_SIZE = 4096, /* no machine's pages are smaller */
    LONGEST_STACK = 1 << 20,
    MOST_STACK_LIMITS = 1024,
};

/* Why a sample has no copy, though it needed one. */
enum copy_miss { MISS_NO_ROOM, MISS_OVER_BUDGET, MISS_KINDS };

struct copier_state {
    __u64 sure_dump_size;  /* what each dump has room for; 0 if no stack is to be copied */
    __u64 sample_interval; /* the most nanoseconds that one sample stands for */
    __u64 misses[MISS_KINDS];
};

/* The key of a list. The ids are those of the samples, so of our namespace. */
struct list_owner {
    __s32 pid, tid;
};

struct followed_list {
    struct frame_list list;
    __u64 image; /* tells the owner's program from the next; the BPF program fills it in */
};

enum copy_kind { COPY_STACK_PAGE, COPY_STACK_END, COPY_FRAMES };

/* Starts each record in the ring. A CPU's records are in order, and before their sample. */
struct copy_header {
    __u32 kind, cpu;
    __u64 position; /* that the sample is about to get in its CPU's buffer */
    __s32 tid;
    __u32 count; /* of the frames, or of the stack's pages before this record */
};

struct copied_page {
    struct copy_header header;
    __u64 address;
    __u8 bytes[STACK_PAGE_SIZE];
};

struct copied_frames {
    struct copy_header header;
    __u64 is_cut;
    struct copied_frame frames[MOST_COPIED_FRAMES]; /* the record ends after those in use */
};

#endif
