/* SPDX-License-Identifier: MIT */
/* Runs in each sample's interrupt, just before the kernel writes the sample, and copies what will
 * be gone by the time that user space looks: an interpreter's frames, and the part of the stack
 * that the dump won't hold. It neither unwinds nor names. */
#include "plugins/record/bpf/copies.h"
#include "plugins/record/bpf/frame-paths.bpf.h"
#include "plugins/record/bpf/sampled-task.bpf.h"
#include "plugins/record/bpf/waits.bpf.h"

char licence[] SEC("license") = "Dual MIT/GPL";

struct copier_state state;

enum { KEEP_SAMPLE = 1, GO_ON = 0, STOP = 1 };

/* One for each CPU. */
struct cpu_scratch {
    __u64 latest_time; /* of a sample */
    __u64 is_in_use;
    __u64 debt; /* nanoseconds that must pass to make up for the pages copied */
    struct path_reader reader;
    struct copied_frames record;
};

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, COPY_RING_SIZE);
} copies SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 8192);
    __type(key, struct list_owner);
    __type(value, struct followed_list);
} lists SEC(".maps");

/* By thread: a lower limit than LONGEST_STACK. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MOST_STACK_LIMITS);
    __type(key, __s32);
    __type(value, __u32);
} stack_limits SEC(".maps");

/* Too large for a per-CPU map. User space gives the number of entries. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __type(key, __u32);
    __type(value, struct cpu_scratch);
} scratches SEC(".maps");

static __always_inline void count_miss(enum copy_miss why) {
    __sync_fetch_and_add(&state.misses[why], 1);
}

static __always_inline __u64 bytes_in_ring(void) {
    return bpf_ringbuf_query(&copies, BPF_RB_AVAIL_DATA);
}

/* The samples wake the reader often enough, unless stacks are long. */
static __always_inline void send(void* record, __u64 size) {
    const __u64 wakeup =
        bytes_in_ring() > COPY_RING_SIZE / 8 ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
    if (bpf_ringbuf_output(&copies, record, size, wakeup) != 0) count_miss(MISS_NO_ROOM);
}

/* ---- The stack ---- */

/* To copy a page, or to find it absent, takes up to a microsecond. Each must be earned by this much
 * sampled time, which bounds the cost at any rate. The debt lets a short deep phase through. */
enum { NANOSECONDS_FOR_A_PAGE = 15000, HIGHEST_DEBT = 100000000 };

struct stack_copy {
    struct copy_header header;
    __u64 first_page;
    __u64 has_failed;
};

/* An interrupt can't fault a page in. */
static __always_inline int is_in_memory(__u64 address) {
    __u8 byte;
    return bpf_probe_read_user(&byte, sizeof byte, (void*)address) == 0;
}

static __always_inline __u64 page_of(__u64 address) {
    return address & ~(__u64)(STACK_PAGE_SIZE - 1);
}

/* An address just above the outermost frame, or 0 if none is near. A C library keeps a thread's
 * own data there, and has the kernel clear a word at its exit. Go does neither, and nothing tells
 * where a coroutine's stack ends. */
static __always_inline __u64 stack_top(struct task_struct* task, __u64 stack_pointer) {
    __u64 top = BPF_CORE_READ(task, mm, start_stack);
    if (top - stack_pointer <= LONGEST_STACK) return top;
    top = (__u64)BPF_CORE_READ(task, clear_child_tid);
    if (!top || top - stack_pointer <= LONGEST_STACK) return top;
    top = thread_pointer(task); /* musl's word is elsewhere */
    return top - stack_pointer <= LONGEST_STACK ? top : 0;
}

static long pass_page_in_memory(__u32 index, struct stack_copy* copy) {
    if (!is_in_memory(copy->first_page)) return STOP;
    copy->first_page += STACK_PAGE_SIZE;
    return GO_ON;
}

static long copy_page(__u32 index, struct stack_copy* copy) {
    const __u64 address = copy->first_page + (__u64)index * STACK_PAGE_SIZE;
    if (!is_in_memory(address)) return GO_ON;
    struct copied_page* page = bpf_ringbuf_reserve(&copies, sizeof *page, 0);
    if (!page) {
        copy->has_failed = 1;
        return STOP;
    }
    page->header = copy->header;
    page->address = address;
    if (bpf_probe_read_user(page->bytes, sizeof page->bytes, (void*)address) != 0) {
        bpf_ringbuf_discard(page, BPF_RB_NO_WAKEUP);
        return GO_ON;
    }
    bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
    ++copy->header.count;
    return GO_ON;
}

static __always_inline void pay_off_debt(struct cpu_scratch* scratch) {
    const __u64 now = bpf_ktime_get_ns();
    __u64 earned = now - scratch->latest_time;
    if (earned > state.sample_interval) earned = state.sample_interval;
    scratch->debt -= earned < scratch->debt ? earned : scratch->debt;
    scratch->latest_time = now;
}

/* From the page at which the dump will end, if that is below the top. */
static __always_inline void copy_stack(struct task_struct* task, struct cpu_scratch* scratch,
                                       const struct copy_header* sample) {
    const __u64 stack_pointer = user_stack_pointer(task), top = stack_top(task, stack_pointer);
    const __u32* limit = bpf_map_lookup_elem(&stack_limits, &sample->tid);
    if (!top || (limit && top - stack_pointer > *limit)) return;
    const __u64 end = page_of(top) + STACK_PAGE_SIZE;
    const __u64 dump_end = stack_pointer + state.sure_dump_size;
    struct stack_copy copy = {.header = *sample, .first_page = page_of(stack_pointer)};
    const __u64 within_dump = (dump_end < top ? page_of(dump_end) : end) - copy.first_page;
    bpf_loop(within_dump / STACK_PAGE_SIZE, pass_page_in_memory, &copy, 0);
    if (copy.first_page >= end) return;

    const __u64 pages = (end - copy.first_page) / STACK_PAGE_SIZE;
    if (bytes_in_ring() > COPY_RING_SIZE / 4 * 3) /* the rest is kept for frames */
        return count_miss(MISS_NO_ROOM);
    if (scratch->debt > HIGHEST_DEBT) return count_miss(MISS_OVER_BUDGET);
    scratch->debt += pages * NANOSECONDS_FOR_A_PAGE;
    copy.header.kind = COPY_STACK_PAGE;
    bpf_loop(pages, copy_page, &copy, 0);
    if (copy.has_failed) return count_miss(MISS_NO_ROOM);
    copy.header.kind = COPY_STACK_END;
    send(&copy.header, sizeof copy.header);
}

/* ---- An interpreter's frames ---- */

struct frames_copy {
    const struct frame_list* list;
    struct cpu_scratch* scratch;
    __u64 frame, array_end;
};

static long copy_frame(__u32 index, struct frames_copy* copy) {
    const struct frame_list* list = copy->list;
    struct copied_frames* record = &copy->scratch->record;
    struct path_reader* reader = &copy->scratch->reader;
    const __u64 address = copy->frame;
    if (!address || (list->stride && address >= copy->array_end)) {
        record->is_cut = 0;
        return STOP;
    }
    __u64 slot = index;
    barrier_var(slot); /* or the verifier would not see that this very value is checked */
    if (slot >= MOST_COPIED_FRAMES) return STOP;
    struct copied_frame* frame = &record->frames[slot];
    frame->address = address;
#pragma unroll
    for (int word = 0; word < FRAME_WORDS; ++word)
        frame->words[word] = follow(reader, &list->words[word], address);
    record->header.count = slot + 1;
    if (list->stride) {
        copy->frame = address + list->stride;
        return GO_ON;
    }
    copy->frame = follow(reader, &list->caller, address);
    return reader->has_failed ? STOP : GO_ON;
}

/* Until user space hears of an exec, a list outlives the program that it was for. */
static __always_inline const struct frame_list* list_for(struct list_owner key,
                                                         struct task_struct* owner,
                                                         struct task_struct* task) {
    struct followed_list* followed = bpf_map_lookup_elem(&lists, &key);
    if (!followed) return NULL;
    if (!followed->image) followed->image = image_of(owner);
    return followed->image == image_of(task) ? &followed->list : NULL;
}

/* The thread's own, its process's, or that of a process from which that was forked. */
static __always_inline const struct frame_list* find_list(struct task_struct* task,
                                                          struct pid_namespace* namespace,
                                                          __s32 tid) {
    enum { GENERATIONS = 3 };
    struct task_struct* leader = BPF_CORE_READ(task, group_leader);
    struct list_owner key = {id_in(namespace, leader), tid};
    const struct frame_list* list = list_for(key, task, task);
    if (list) return list;
    key.tid = 0;
    list = list_for(key, task, task);
    for (int generation = 0; generation < GENERATIONS && !list; ++generation) {
        struct task_struct* parent = BPF_CORE_READ(leader, real_parent);
        if (image_of(parent) != image_of(task)) break;
        leader = BPF_CORE_READ(parent, group_leader);
        key.pid = id_in(namespace, leader);
        list = list_for(key, parent, task);
    }
    return list;
}

static __always_inline void copy_frames(struct task_struct* task, const struct frame_list* list,
                                        struct cpu_scratch* scratch,
                                        const struct copy_header* sample) {
    const __u64 anchor = list->anchor ? list->anchor : thread_pointer(task);
    struct path_reader* reader = &scratch->reader;
    forget_blocks(reader);
    struct frames_copy copy = {list, scratch, follow(reader, &list->newest, anchor), 0};
    if (!anchor || reader->has_failed) return;
    if (list->stride) {
        copy.array_end = follow(reader, &list->array_start, anchor) +
                         follow(reader, &list->array_words, anchor) * sizeof(__u64);
        if (reader->has_failed) return;
    }

    struct copied_frames* record = &scratch->record;
    record->header = *sample;
    record->header.kind = COPY_FRAMES;
    record->is_cut = 1;
    bpf_loop(MOST_COPIED_FRAMES + 1, copy_frame, &copy, 0);
    __u64 count = record->header.count;
    barrier_var(count);
    if (count <= MOST_COPIED_FRAMES)
        send(record, offsetof(struct copied_frames, frames) + count * sizeof(struct copied_frame));
}

/* For the next sample in that event's buffer. A counter's interrupt may come during a wake-up. */
static __always_inline void copy_for_sample(struct task_struct* task, struct perf_event* event) {
    const __u32 cpu = bpf_get_smp_processor_id();
    struct cpu_scratch* scratch = bpf_map_lookup_elem(&scratches, &cpu);
    if (!scratch || scratch->is_in_use || !BPF_CORE_READ(task, mm)) return;

    struct pid_namespace* namespace = BPF_CORE_READ(event, ns);
    const struct copy_header sample = {
        .cpu = cpu, .position = next_position(event), .tid = id_in(namespace, task)};
    if (!sample.tid) return;
    scratch->is_in_use = 1;
    const struct frame_list* list = find_list(task, namespace, sample.tid);
    if (list) copy_frames(task, list, scratch, &sample);
    pay_off_debt(scratch);
    if (state.sure_dump_size) copy_stack(task, scratch, &sample);
    scratch->is_in_use = 0;
}

/* The verifier shows us a stand-in for the context, which we may read as any other memory. */
SEC("perf_event")
int perfplug_copier(struct bpf_perf_event_data_kern* context) {
    copy_for_sample(bpf_get_current_task_btf(), opened_event(context));
    return KEEP_SAMPLE;
}
