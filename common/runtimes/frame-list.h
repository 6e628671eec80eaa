/* SPDX-License-Identifier: MIT */
/* Where an interpreter keeps a thread's frames, and what is copied of each. The BPF program follows
 * this in the interrupt, and without privilege we do from outside, so it is C. */
#ifndef PERFPLUG_FRAME_LIST_H
#define PERFPLUG_FRAME_LIST_H

#include <linux/types.h>

enum { FRAME_WORDS = 4, LONGEST_FRAME_PATH = 4, MOST_COPIED_FRAMES = 1024 };

/* A word at the end of a path: each offset is added to what the one before has read. */
struct frame_path {
    __u32 length;
    __s32 offsets[LONGEST_FRAME_PATH];
};

struct frame_list {
    __u64 anchor;             /* an address that lasts as long as the thread */
    struct frame_path newest; /* from the anchor, to the pointer to the running frame */
    /* In a linked list: from a frame, to the pointer to its caller. Null ends the list. */
    struct frame_path caller;
    /* In an array, each caller is so many bytes further on. Two paths from the anchor give the
     * array's start and its size in words. */
    __u32 stride;
    struct frame_path array_start, array_words;
    struct frame_path words[FRAME_WORDS]; /* from a frame; what can't be read is 0 */
};

struct copied_frame {
    __u64 address;
    __u64 words[FRAME_WORDS];
};

#endif
