/* SPDX-License-Identifier: MIT */
/* For --wall and --off-cpu: has a thread sampled as it leaves its CPU, and so its waker, but no
 * more often than the program can afford. The times come from the kernel's records of switches. */
#ifndef PERFPLUG_WAITS_BPF_H
#define PERFPLUG_WAITS_BPF_H

#include "plugins/record/bpf/sampled-task.bpf.h"
#include "plugins/record/bpf/waits.h"

static __always_inline void copy_for_sample(struct task_struct* task, struct perf_event* event);

enum {
    WINDOW_BITS = 27, /* of nanoseconds: an eighth of a second */
    MOST_OF_A_THREAD = 32,
    /* With so many in a window, the switches' own records cost all that we may. */
    STORM = 1024,
    MOST_IN_A_STORM = 8,
    MOST_OF_A_CPU = 128,
    LONG_SLEEP = 2000000, /* nanoseconds; its stack may yet be read from outside */
};

struct pace {
    __u64 window;
    __u32 count, earlier_count;
};

struct recorded_thread {
    struct pace pace;
    __u64 fell_asleep; /* 0 while it is awake */
    __s32 tid;
    __u32 has_stack;
};

struct cpu_waits {
    struct pace leavings, long_sleeps;
    __u64 event; /* one of ours, which leads to the CPU's buffer */
};

/* By the kernel's own number for it. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 65536);
    __type(key, __s32);
    __type(value, struct recorded_thread);
} threads SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct cpu_waits);
} cpus SEC(".maps");

/* User space gives the number of entries. */
struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __type(key, __u32);
    __type(value, __u32);
} outputs SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct task_snapshot);
} snapshots SEC(".maps");

static __always_inline void* only_entry(void* map) {
    const __u32 key = 0;
    return bpf_map_lookup_elem(map, &key);
}

/* At random, or it could keep step with a program that takes turns between two sleeps. */
static __always_inline int admits(struct pace* pace, __u64 now, __u32 most) {
    const __u64 window = now >> WINDOW_BITS;
    if (window != pace->window)
        *pace = (struct pace){window, 0, window == pace->window + 1 ? pace->count : 0};
    const __u32 count = ++pace->count > pace->earlier_count ? pace->count : pace->earlier_count;
    return count <= most || bpf_get_prandom_u32() % count < most;
}

static __always_inline struct recorded_thread* find_thread(struct task_struct* task) {
    const __s32 key = task->pid;
    return bpf_map_lookup_elem(&threads, &key);
}

static __always_inline struct recorded_thread* add_thread(struct task_struct* task) {
    const __s32 key = task->pid;
    const struct recorded_thread fresh = {};
    bpf_map_update_elem(&threads, &key, &fresh, BPF_ANY);
    return find_thread(task);
}

static __always_inline void remove_thread(struct task_struct* task) {
    const __s32 key = task->pid;
    bpf_map_delete_elem(&threads, &key);
}

static __always_inline void take_sample(void* context, enum wait_output kind, struct waking* raw) {
    bpf_perf_event_output(context, &outputs, bpf_get_smp_processor_id() * OUTPUT_KINDS + kind, raw,
                          sizeof *raw);
}

/* Its event is cheap, and runs for the recorded threads alone. The kernel would walk the stack
 * before it asked us whether to keep a sample, so another event takes those. */
SEC("perf_event")
int perfplug_leave(struct bpf_perf_event_data_kern* context) {
    struct task_struct* task = bpf_get_current_task_btf();
    struct cpu_waits* cpu = only_entry(&cpus);
    struct recorded_thread* thread = task->pid ? find_thread(task) ?: add_thread(task) : NULL;
    if (!cpu || !thread) return 0;
    if (!thread->tid || !cpu->event) {
        struct perf_event* event = opened_event(context);
        cpu->event = (__u64)event;
        thread->tid = id_in(BPF_CORE_READ(event, ns), task);
    }
    const __u64 now = bpf_ktime_get_ns();
    thread->fell_asleep = task->__state && thread->tid ? now : 0;
    const __u32 most = thread->pace.earlier_count > STORM ? MOST_IN_A_STORM : MOST_OF_A_THREAD;
    thread->has_stack = thread->tid && admits(&thread->pace, now, most) &&
                        admits(&cpu->leavings, now, MOST_OF_A_CPU);
    if (!thread->has_stack) return 0;
    struct waking nothing = {};
    copy_for_sample(task, (struct perf_event*)cpu->event);
    take_sample(context, OUTPUT_LEAVING, &nothing);
    return 0;
}

SEC("tp_btf/sched_waking")
int perfplug_wake(struct task_struct** arguments) {
    struct recorded_thread* sleeper = find_thread(arguments[0]);
    struct cpu_waits* cpu = sleeper ? only_entry(&cpus) : NULL;
    if (!cpu || !sleeper->fell_asleep) return 0;
    const __u64 fell_asleep = sleeper->fell_asleep;
    sleeper->fell_asleep = 0;
    if (!sleeper->has_stack) {
        const __u64 now = bpf_ktime_get_ns();
        if (now - fell_asleep < LONG_SLEEP || !admits(&cpu->long_sleeps, now, MOST_OF_A_CPU))
            return 0;
    }
    struct task_struct* waker = bpf_get_current_task_btf();
    struct waking raw = {.sleeper = sleeper->tid};
    const int is_recorded = find_thread(waker) != NULL;
    if (!is_recorded)
        bpf_get_current_comm(raw.waker_name, sizeof raw.waker_name);
    else if (cpu->event)
        copy_for_sample(waker, (struct perf_event*)cpu->event);
    take_sample(arguments, is_recorded ? OUTPUT_WAKER : OUTPUT_STRANGER, &raw);
    return 0;
}

/* One of these two runs for each new task, whose number may have been a recorded thread's. */
SEC("tp_btf/sched_wakeup_new")
int perfplug_disown(struct task_struct** arguments) {
    remove_thread(arguments[0]);
    return 0;
}

SEC("tp_btf/sched_wakeup_new")
int perfplug_adopt(struct task_struct** arguments) {
    if (find_thread(bpf_get_current_task_btf()))
        add_thread(arguments[0]);
    else
        remove_thread(arguments[0]);
    return 0;
}

/* User space runs this for one recorded thread, which it doesn't disturb. */
SEC("iter/task")
int perfplug_look(struct bpf_iter__task* context) {
    struct task_struct* task = context->task;
    struct task_snapshot* snapshot = only_entry(&snapshots);
    if (!task || !snapshot) return 0;
    struct recorded_thread* thread = find_thread(task) ?: add_thread(task);
    if (thread && !thread->tid) {
        thread->tid = id_in(own_namespace(), task);
        thread->fell_asleep = 1; /* long ago, if at all */
    }
    snapshot->is_asleep = task->__state != 0;
    snapshot->awaits_disk = BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait);
    __builtin_memset(snapshot->registers, 0, sizeof snapshot->registers);
    if (task->mm) copy_user_registers(task, snapshot->registers, sizeof snapshot->registers);
    const long size =
        bpf_get_task_stack(task, snapshot->kernel_chain, sizeof snapshot->kernel_chain, 0);
    snapshot->kernel_frames = size > 0 ? (__u64)size / sizeof(__u64) : 0;
    bpf_seq_write(context->meta->seq, snapshot, sizeof *snapshot);
    return 0;
}

#endif
