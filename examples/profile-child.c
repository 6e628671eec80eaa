/* SPDX-License-Identifier: MIT */
/*
 * An example host: samples a program's main thread, and prints its repaired stacks.
 *
 *     cc profile-child.c $(pkg-config --cflags --libs perfplug) -o profile-child
 *     ./profile-child PROGRAM [ARGUMENT...]
 *     ./profile-child flamegraph -o out.html --plugin ./mine.so -- PROGRAM [ARGUMENT...]
 */
#include <err.h>
#include <linux/perf_event.h>
#include <perfplug/host.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The records that the attr in profile() asks for; see perf_event_open(2). */
struct record {
    struct perf_event_header header;
    int32_t pid, tid;
    union {
        char comm[16];
        struct {
            uint64_t start, length, offset;
            char path[4096];
        };
        struct {
            uint64_t time, depth, chain[8192];
        };
    };
};

static void feed(struct perfplug_session* session, uint32_t event, const struct record* r) {
    const uint16_t misc = r->header.misc;
    if (r->header.type == PERF_RECORD_COMM) {
        perfplug_feed_comm(session, r->pid, r->tid, r->comm, misc & PERF_RECORD_MISC_COMM_EXEC);
    } else if (r->header.type == PERF_RECORD_MMAP) {
        struct perfplug_fed_map map = {sizeof map, r->pid, r->start, r->length, .path = r->path};
        map.offset = r->offset;
        perfplug_feed_map(session, &map);
    } else if (r->header.type == PERF_RECORD_SAMPLE) {
        struct perfplug_fed_sample sample = {sizeof sample, event, r->pid, r->tid, .misc = misc};
        sample.time = r->time;
        sample.ip = r->depth > 1 ? r->chain[1] : 0; /* after the first context marker */
        sample.chain = r->chain;
        sample.chain_count = r->depth;
        perfplug_feed_sample(session, &sample, NULL);
    } else if (r->header.type == PERF_RECORD_LOST) {
        warnx("samples were lost");
    }
}

/* A record may wrap around the end of the ring. */
static const struct record* record_at(const struct perf_event_mmap_page* ring, uint64_t at) {
    static struct record copy;
    for (size_t i = 0; i < sizeof copy.header || i < copy.header.size; ++i)
        ((char*)&copy)[i] = ((const char*)ring)[ring->data_offset + (at + i) % ring->data_size];
    return &copy;
}

/* Returns 0, or -1 with errno set. */
static int profile(struct perfplug_session* session, char** program) {
    const pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP); /* until its event is open */
        execvp(program[0], program);
        warn("%s", program[0]);
        _exit(127);
    }
    if (child < 0 || waitpid(child, NULL, WUNTRACED) < 0) return -1;

    struct perf_event_attr attr = {PERF_TYPE_SOFTWARE, sizeof attr, PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_period = 1000000};
    attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
    attr.disabled = attr.enable_on_exec = attr.comm = attr.mmap = 1;
    attr.exclude_kernel = attr.exclude_callchain_kernel = geteuid() != 0;
    const int fd = (int)syscall(SYS_perf_event_open, &attr, child, -1, -1, 0);
    const size_t size = (1 + 64) * sysconf(_SC_PAGESIZE);
    struct perf_event_mmap_page* ring =
        fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    kill(child, ring == MAP_FAILED ? SIGKILL : SIGCONT);
    if (ring == MAP_FAILED) return -1;

    uint32_t event = 0;
    const struct perfplug_source source = {sizeof source, .is_live = 1};
    perfplug_begin(session, &source);
    perfplug_feed_event(session, "cpu-clock", &attr, &event);
    for (int has_ended = 0; !has_ended; usleep(10000)) {
        has_ended = waitpid(child, NULL, WNOHANG) != 0;
        while (ring->data_tail < __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
            const struct record* record = record_at(ring, ring->data_tail);
            __atomic_fetch_add(&ring->data_tail, record->header.size, __ATOMIC_RELEASE);
            feed(session, event, record);
        }
    }
    return 0;
}

int main(int argc, char** argv) {
    int dashes = 1; /* perfplug's words come before them */
    while (dashes < argc && strcmp(argv[dashes], "--") != 0) ++dashes;
    if (dashes == argc) dashes = 0;
    if (dashes + 1 >= argc)
        errx(PERFPLUG_USAGE, "usage: [COMMAND [OPTION...] --] PROGRAM [ARG...]");

    const struct perfplug_setup setup = {.size = sizeof setup};
    struct perfplug_session* session =
        dashes > 1 ? perfplug_open(&setup, dashes - 1, (const char* const*)argv + 1)
                   : perfplug_open(&setup, 1, (const char*[]){"folded"});
    if (!session) return PERFPLUG_FAILED;
    int status = PERFPLUG_FAILED;
    if (perfplug_task(session) != PERFPLUG_NO_SAMPLES && profile(session, argv + dashes + 1) != 0)
        warn("cannot sample (see kernel.perf_event_paranoid)");
    else
        status = perfplug_finish(session);
    perfplug_close(session);
    return status;
}
