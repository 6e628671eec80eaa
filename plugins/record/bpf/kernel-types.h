/* SPDX-License-Identifier: MIT */
/* The members of the kernel's structs that we read. libbpf finds their offsets in the running
 * kernel, by name, and ignores what follows three underscores. */
#ifndef PERFPLUG_KERNEL_TYPES_H
#define PERFPLUG_KERNEL_TYPES_H

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct pid_namespace {
    unsigned int level;
};
struct upid {
    int nr;
    struct pid_namespace* ns;
};
struct pid {
    unsigned int level;
    struct upid numbers[1]; /* one for each level of namespace, down to its own */
};

struct mm_struct {
    unsigned long start_stack;
};
struct thread_struct {
    int unused;
};
struct task_struct {
    unsigned int __state; /* NOLINT(bugprone-reserved-identifier) */
    unsigned int in_iowait : 1;
    int pid;
    struct mm_struct* mm;
    struct task_struct *real_parent, *group_leader;
    struct pid* thread_pid;
    int* clear_child_tid;
    __u64 self_exec_id;
    struct thread_struct thread;
};

struct thread_struct___x86 {
    unsigned long fsbase;
};
struct thread_struct___arm64 {
    struct {
        unsigned long tp_value;
    } uw;
};

struct pt_regs___named { /* x86, arm64 and RISC-V */
    unsigned long sp;
};
struct pt_regs___x86 {
    unsigned long ax, bx, cx, dx, si, di, bp, sp, ip, r8, r9, r10, r11, r12, r13, r14, r15;
};
struct pt_regs___powerpc {
    unsigned long gpr[32];
};
struct pt_regs___s390 {
    unsigned long gprs[16];
};

typedef struct {
    int unused;
} local_t;
struct perf_buffer {
    local_t head; /* a long */
};
struct perf_event {
    struct perf_event* parent;
    struct perf_buffer* rb;
    struct pid_namespace* ns;
};
struct bpf_perf_event_data_kern {
    struct perf_event* event;
};

struct bpf_iter_meta {
    struct seq_file* seq;
};
struct bpf_iter__task { /* NOLINT(bugprone-reserved-identifier) */
    struct bpf_iter_meta* meta;
    struct task_struct* task;
};

#pragma clang attribute pop

#endif
