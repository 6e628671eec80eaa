/* SPDX-License-Identifier: MIT */
/* What the BPF program learns from the kernel about a task. */
#ifndef PERFPLUG_SAMPLED_TASK_BPF_H
#define PERFPLUG_SAMPLED_TASK_BPF_H

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "plugins/record/bpf/kernel-types.h"

/* One program serves every architecture: the kernel's types show which this is. */
static __always_inline __u64 user_stack_pointer(struct task_struct* task) {
    void* registers = (void*)bpf_task_pt_regs(task);
    struct pt_regs___named* named = registers;
    struct pt_regs___powerpc* powerpc = registers;
    struct pt_regs___s390* s390 = registers;
    if (bpf_core_field_exists(named->sp)) return BPF_CORE_READ(named, sp);
    if (bpf_core_field_exists(powerpc->gpr)) return BPF_CORE_READ(powerpc, gpr[1]);
    if (bpf_core_field_exists(s390->gprs)) return BPF_CORE_READ(s390, gprs[15]);
    return 0;
}

/* In the order of asm/perf_regs.h, which is the kernel's own but on x86 and s390. */
static __always_inline void copy_user_registers(struct task_struct* task, __u64* to, __u32 size) {
    void* registers = (void*)bpf_task_pt_regs(task);
    struct pt_regs___x86* x86 = registers;
    struct pt_regs___s390* s390 = registers;
    if (bpf_core_field_exists(x86->r15)) {
        to[0] = x86->ax, to[1] = x86->bx, to[2] = x86->cx, to[3] = x86->dx, to[4] = x86->si;
        to[5] = x86->di, to[6] = x86->bp, to[7] = x86->sp, to[8] = x86->ip;
        to[16] = x86->r8, to[17] = x86->r9, to[18] = x86->r10, to[19] = x86->r11;
        to[20] = x86->r12, to[21] = x86->r13, to[22] = x86->r14, to[23] = x86->r15;
    } else if (bpf_core_field_exists(s390->gprs)) {
        bpf_core_read(to, sizeof s390->gprs, &s390->gprs);
        bpf_probe_read_kernel(&to[33], sizeof *to, (char*)&s390->gprs - sizeof *to);
    } else {
        const __u32 present = bpf_core_type_size(struct pt_regs___named);
        bpf_probe_read_kernel(to, present < size ? present : size, registers);
    }
}

/* As of the task's start or its latest switch. */
static __always_inline __u64 thread_pointer(struct task_struct* task) {
    void* thread = &task->thread;
    struct thread_struct___x86* x86 = thread;
    struct thread_struct___arm64* arm64 = thread;
    if (bpf_core_field_exists(x86->fsbase)) return BPF_CORE_READ(x86, fsbase);
    if (bpf_core_field_exists(arm64->uw.tp_value)) return BPF_CORE_READ(arm64, uw.tp_value);
    return 0;
}

static __always_inline struct upid* id_at(struct pid* pid, __u32 level) {
    return (void*)pid->numbers + level * bpf_core_type_size(struct upid);
}

static __always_inline struct pid_namespace* own_namespace(void) {
    struct task_struct* task = bpf_get_current_task_btf();
    struct pid* pid = BPF_CORE_READ(task, thread_pid);
    struct upid* id = id_at(pid, BPF_CORE_READ(pid, level));
    return BPF_CORE_READ(id, ns);
}

/* 0 if the task is outside that namespace. */
static __always_inline __s32 id_in(struct pid_namespace* namespace, struct task_struct* task) {
    struct pid* pid = BPF_CORE_READ(task, thread_pid);
    const __u32 level = BPF_CORE_READ(namespace, level);
    if (level > BPF_CORE_READ(pid, level)) return 0;
    struct upid* id = id_at(pid, level);
    return BPF_CORE_READ(id, ns) == namespace ? BPF_CORE_READ(id, nr) : 0;
}

/* A number that a fork keeps and an exec changes. */
static __always_inline __u64 image_of(struct task_struct* task) {
    return BPF_CORE_READ(task, mm, start_stack) ^ BPF_CORE_READ(task, self_exec_id) << 48;
}

/* An inherited event writes to its parent's buffer, with the ids of its parent's namespace. */
static __always_inline struct perf_event* opened_event(struct bpf_perf_event_data_kern* context) {
    struct perf_event* event = BPF_CORE_READ(context, event);
    struct perf_event* parent = BPF_CORE_READ(event, parent);
    return parent ? parent : event;
}

/* Where the event's next record goes. */
static __always_inline __u64 next_position(struct perf_event* event) {
    struct perf_buffer* buffer = BPF_CORE_READ(event, rb);
    __u64 head;
    bpf_core_read(&head, sizeof head, &buffer->head);
    return head;
}

#endif
