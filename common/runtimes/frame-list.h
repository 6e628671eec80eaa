/* SPDX-License-Identifier: MIT */
/* Where an interpreter keeps a thread's frames, and what is copied of each. The BPF program follows
 * this in the interrupt, and without privilege we do from outside, so it is C. */
#ifndef PERFPLUG_FRAME_LIST_H
#define PERFPLUG_FRAME_LIST_H

#include <linux/types.h>

enum { FRAME_WORDS = 5, LONGEST_FRAME_PATH = 4, MOST_COPIED_FRAMES = 1024, FRAME_POINTER_TAGS = 3 };

/* A 64-bit word at the end of a path. Each step clears FRAME_POINTER_TAGS in what the one before
 * has read, adds its offset, and reads there. A path that meets a null pointer gives 0, and so does
 * one of length 0. */
struct frame_path {
    __u32 length;
    __s32 offsets[LONGEST_FRAME_PATH];
};

struct frame_list {
    /* An address that lasts as long as the thread. 0 stands for the thread pointer: fs_base on
     * x86-64, and tpidr_el0 on arm64. */
    __u64 anchor;
    struct frame_path newest; /* from the anchor, to the pointer to the running frame */
    /* In a linked list: from a frame, to the pointer to its caller. Null ends the list. */
    struct frame_path caller;
    /* In an array, each caller is so many bytes further on; else this is 0. Two paths from the
     * anchor give the array's start and its size in words. No frame starts at or past its end. */
    __u32 stride;
    struct frame_path array_start, array_words;
    struct frame_path words[FRAME_WORDS]; /* from a frame; what can't be read is 0 */
};

struct copied_frame {
    __u64 address;
    __u64 words[FRAME_WORDS];
};

#endif
