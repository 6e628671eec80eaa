/* SPDX-License-Identifier: MIT */
/*
 * An example host: samples a program's main thread, and prints its repaired stacks.
 *
 *     cc profile-child.c $(pkg-config --cflags --libs perfplug) -o profile-child
 *     ./profile-child PROGRAM [ARGUMENT...]
 *     ./profile-child flamegraph -o out.html --plugin ./mine.so -- PROGRAM [ARGUMENT...]
 */
#include <linux/perf_event.h>
#include <perfplug/host.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The records that the attr in main() asks for; see perf_event_open(2). */
struct record {
    struct perf_event_header header;
    union {
        struct {
            int32_t pid, tid;
            char name[16];
        } comm;
        struct {
            int32_t pid, tid;
            uint64_t start, length, offset;
            char path[4096];
        } map;
        struct {
            uint64_t ip;
            int32_t pid, tid;
            uint64_t time, period, depth, chain[8192];
        } sample;
    };
};

static void feed(struct perfplug_session* session, uint32_t event, const struct record* r) {
    if (r->header.type == PERF_RECORD_COMM)
        perfplug_feed_comm(session, r->comm.pid, r->comm.tid, r->comm.name,
                           r->header.misc & PERF_RECORD_MISC_COMM_EXEC);
    if (r->header.type == PERF_RECORD_MMAP) {
        const struct perfplug_fed_map map = {.size = sizeof map,
                                             .pid = r->map.pid,
                                             .path = r->map.path,
                                             .start = r->map.start,
                                             .length = r->map.length,
                                             .offset = r->map.offset};
        perfplug_feed_map(session, &map);
    }
    if (r->header.type == PERF_RECORD_SAMPLE) {
        const struct perfplug_fed_sample sample = {.size = sizeof sample,
                                                   .event = event,
                                                   .misc = r->header.misc,
                                                   .ip = r->sample.ip,
                                                   .pid = r->sample.pid,
                                                   .tid = r->sample.tid,
                                                   .time = r->sample.time,
                                                   .period = r->sample.period,
                                                   .chain = r->sample.chain,
                                                   .chain_count = r->sample.depth};
        perfplug_feed_sample(session, &sample, NULL);
    }
    if (r->header.type == PERF_RECORD_LOST) fputs("profile-child: samples were lost\n", stderr);
}

static void copy_out(const struct perf_event_mmap_page* ring, uint64_t at, void* to, size_t size) {
    const char* data = (const char*)ring + ring->data_offset;
    for (size_t i = 0; i < size; ++i) ((char*)to)[i] = data[(at + i) % ring->data_size];
}

static void drain(struct perf_event_mmap_page* ring, struct perfplug_session* session,
                  uint32_t event) {
    static struct record record;
    const uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t at = ring->data_tail; at < head; at += record.header.size) {
        copy_out(ring, at, &record, sizeof record.header);
        copy_out(ring, at, &record, record.header.size);
        feed(session, event, &record);
    }
    __atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

/* Returns 0, or -1 with errno set. */
static int profile(struct perfplug_session* session, char** program) {
    const pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP); /* until its event is open */
        execvp(program[0], program);
        perror(program[0]);
        _exit(127);
    }
    if (child < 0 || waitpid(child, NULL, WUNTRACED) < 0) return -1;

    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = 1000000,
                                   .disabled = 1,
                                   .enable_on_exec = 1,
                                   .comm = 1,
                                   .mmap = 1,
                                   .exclude_kernel = geteuid() != 0,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                  PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
                                                  PERF_SAMPLE_CALLCHAIN};
    const int fd = (int)syscall(SYS_perf_event_open, &attr, child, -1, -1, 0);
    const size_t size = (1 + 64) * sysconf(_SC_PAGESIZE);
    void* ring = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    kill(child, ring == MAP_FAILED ? SIGKILL : SIGCONT);
    if (ring == MAP_FAILED) return -1;

    const struct perfplug_source source = {.size = sizeof source, .is_live = 1};
    uint32_t event = 0;
    perfplug_begin(session, &source);
    perfplug_feed_event(session, "cpu-clock", &attr, &event);
    for (int has_ended = 0; !has_ended; usleep(10000)) {
        has_ended = waitpid(child, NULL, WNOHANG) != 0;
        drain(ring, session, event);
    }
    return 0;
}

int main(int argc, char** argv) {
    int count = 0; /* of perfplug's words, before the -- */
    while (count + 1 < argc && strcmp(argv[count + 1], "--") != 0) ++count;
    char** program = count + 1 < argc ? argv + count + 2 : argv + 1;
    if (!program[0]) {
        fputs("usage: profile-child [COMMAND [OPTION...] --] PROGRAM [ARGUMENT...]\n", stderr);
        return PERFPLUG_USAGE;
    }
    const struct perfplug_setup setup = {.size = sizeof setup};
    struct perfplug_session* session =
        count > 0 && count + 1 < argc ? perfplug_open(&setup, count, (const char* const*)argv + 1)
                                      : perfplug_open(&setup, 1, (const char*[]){"folded"});
    if (!session) return PERFPLUG_FAILED;

    const int failed =
        perfplug_task(session) != PERFPLUG_NO_SAMPLES && profile(session, program) != 0;
    if (failed) perror("profile-child: cannot sample (see kernel.perf_event_paranoid)");
    const int status = failed ? PERFPLUG_FAILED : perfplug_finish(session);
    perfplug_close(session);
    return status;
}
