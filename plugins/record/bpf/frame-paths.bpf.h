/* SPDX-License-Identifier: MIT */
/* Follows the paths of frame-list.h through the interrupted task's memory. */
#ifndef PERFPLUG_FRAME_PATHS_BPF_H
#define PERFPLUG_FRAME_PATHS_BPF_H

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "common/runtimes/frame-list.h"

/* A read takes a tenth of a microsecond, however short. So a path's first step reads a block that
 * holds some frames, and its second one that holds the neighbouring members of an object. */
struct path_reader {
    __u64 frames_start, object_start; /* 0 while the block is empty */
    __u64 has_failed;                 /* on the latest path */
    __u64 frames[64], object[16];
};

static __always_inline void forget_blocks(struct path_reader* reader) {
    reader->frames_start = reader->object_start = 0;
}

/* Blocks are aligned, so none reaches into a second page. */
static __always_inline long read_by_block(__u64* word, __u64 address, __u64* block, __u64 size,
                                          __u64* block_start) {
    const __u64 start = address & ~(size - 1);
    if (!start || address % sizeof *word)
        return bpf_probe_read_user(word, sizeof *word, (void*)address);
    long error = 0;
    if (start != *block_start) error = bpf_probe_read_user(block, size, (void*)start);
    *block_start = error ? 0 : start;
    *word = block[(address & (size - 1)) / sizeof *word];
    return error;
}

/* 0 if the memory can't be read. The verifier checks a global function once, and not for each call,
 * but then takes its pointers for possibly null. */
__noinline __u64 follow(struct path_reader* reader, const struct frame_path* path, __u64 word) {
    if (!reader || !path) return 0;
    reader->has_failed = 0;
    if (!path->length) return 0;
#pragma unroll
    for (__u32 step = 0; step < LONGEST_FRAME_PATH; ++step) {
        if (step >= path->length) break;
        const __u64 pointer = word & ~(__u64)FRAME_POINTER_TAGS;
        if (!pointer) return 0;
        const __u64 address = pointer + path->offsets[step];
        long error;
        if (step == 0)
            error = read_by_block(&word, address, reader->frames, sizeof reader->frames,
                                  &reader->frames_start);
        else if (step == 1)
            error = read_by_block(&word, address, reader->object, sizeof reader->object,
                                  &reader->object_start);
        else
            error = bpf_probe_read_user(&word, sizeof word, (void*)address);
        if (error) {
            reader->has_failed = 1;
            return 0;
        }
    }
    return word;
}

#endif
