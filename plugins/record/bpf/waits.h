/* SPDX-License-Identifier: MIT */
/* What the BPF programs for sleeps and wake-ups tell user space. */
#ifndef PERFPLUG_WAITS_H
#define PERFPLUG_WAITS_H

#include <linux/types.h>

/* Each CPU has an event for each of these, which samples the current task when a program asks. */
enum wait_output {
    OUTPUT_LEAVING,  /* a recorded thread leaves its CPU */
    OUTPUT_WAKER,    /* one wakes another */
    OUTPUT_STRANGER, /* any other task does, and only its time in the kernel is sampled */
    OUTPUT_KINDS
};

/* The raw data of the last two. */
struct waking {
    __s32 sleeper;
    char waker_name[16];
};

struct task_snapshot {
    __u64 is_asleep, awaits_disk;
    __u64 registers[40]; /* by their bits in sample_regs_user; 0 for a thread of the kernel */
    __u64 kernel_frames;
    __u64 kernel_chain[127];
};

#endif
