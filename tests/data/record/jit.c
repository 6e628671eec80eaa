/* SPDX-License-Identifier: MIT */
/* Usage: jit STEP... A JIT whose code is copies of two functions: main -> run -> caller -> a leaf.
 * The steps are done in order:
 *   map, dump    from now on, list code in /tmp/perf-PID.map, or in jit-PID.dump
 *   file         keep the code in a file that is no ELF, as .NET does with what is precompiled
 *   load=NAME    put the code in place, always the same, and name the leaf and the thread so
 *   list         list what was loaded
 *   move         move the leaf, and say so in the dump
 *   junk         write what is no line of a map, or no record of a dump
 *   run=MS       run it for so much CPU time
 *   until=FILE   run it until that exists
 *   fork         go on in a child
 *   thread       go on in another thread, once the main one has exited */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define COPIED(name) __attribute__((noipa, no_stack_protector, section(#name)))
#define KEEP_FRAME __asm__ volatile("")

enum { caller_line = 10, leaf_line = 20, slot = 1024 };
enum { load_record, move_record, lines_record };

COPIED(leaf_code) void leaf(void) {
    for (volatile int i = 0; i < 300000; ++i) continue;
}

COPIED(caller_code) void caller(void (*callee)(void)) {
    volatile char room[40];
    room[0] = 0;
    callee();
    room[1] = room[0];
}

extern char __stop_leaf_code[], __stop_caller_code[];
#define SIZE(function) (uint64_t)(__stop_##function##_code - (char*)function)

static char *code, *leaf_copy, name[16];
static int map = -1, dump = -1;

static uint64_t time_by(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

static void put(int file, const void* bytes, size_t size) {
    if (write(file, bytes, size) != (ssize_t)size) exit(1);
}

static void put_head(uint32_t kind, uint32_t size) {
    const uint32_t head[] = {kind, 16 + size};
    const uint64_t now = time_by(CLOCK_MONOTONIC);
    put(dump, head, sizeof head);
    put(dump, &now, sizeof now);
}

static void open_map(void) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    map = open(path, O_CREAT | O_WRONLY | O_TRUNC, 0644);
}

static void open_dump(void) {
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    dump = open(path, O_CREAT | O_RDWR | O_TRUNC, 0644);
    const uint32_t header[10] = {0x4a695444, 1, sizeof header};
    put(dump, header, sizeof header);
    if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED) exit(1);
}

/* Its line serves as its index too. */
static void list(const char* function, const char* start, uint64_t size, uint64_t line) {
    const uint64_t address = (uintptr_t)start;
    if (map >= 0) dprintf(map, "%lx %lx %s\n", (long)address, (long)size, function);
    if (dump < 0) return;
    const uint64_t lines[] = {address, 1, address}, load[] = {0, address, address, size, line};
    const uint32_t line_and_column[] = {line, 0};
    put_head(lines_record, sizeof lines + sizeof line_and_column + sizeof "app.toy");
    put(dump, lines, sizeof lines);
    put(dump, line_and_column, sizeof line_and_column);
    put(dump, "app.toy", sizeof "app.toy");
    put_head(load_record, sizeof load + strlen(function) + 1 + size);
    put(dump, load, sizeof load);
    put(dump, function, strlen(function) + 1);
    put(dump, start, size);
}

static void map_file(void) {
    const int file = open("code.dll", O_CREAT | O_RDWR, 0755);
    if (ftruncate(file, 3 * slot) != 0) exit(1);
    code = mmap(NULL, 3 * slot, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE, file, 0);
}

static void copy_leaf(char* to) {
    memcpy(leaf_copy = to, (void*)leaf, SIZE(leaf));
    __builtin___clear_cache(code, code + 3 * slot);
}

static void move(void) {
    const uint64_t from = (uintptr_t)leaf_copy, to = from + slot;
    const uint64_t record[] = {0, to, from, to, SIZE(leaf), leaf_line};
    copy_leaf(leaf_copy + slot);
    put_head(move_record, sizeof record);
    put(dump, record, sizeof record);
}

/* The pause is for the recorder, which can tell only roughly when a map's line was written. */
static void load(const char* leaf_name) {
    if (code)
        usleep(50000);
    else
        code = mmap(NULL, 3 * slot, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
                    -1, 0);
    memcpy(code, (void*)caller, SIZE(caller));
    copy_leaf(code + slot);
    snprintf(name, sizeof name, "%s", leaf_name);
    prctl(PR_SET_NAME, name);
}

__attribute__((noipa)) void run(void) {
    ((void (*)(void (*)(void)))code)((void (*)(void))leaf_copy);
    KEEP_FRAME;
}

static const char* value_of(const char* step, const char* key) {
    return strncmp(step, key, strlen(key)) == 0 ? step + strlen(key) : NULL;
}

static pthread_t main_thread;
static void* go_on(void* steps);

static void take_steps(char** steps) {
    for (const char *step, *value; (step = *steps++);) {
        if (!strcmp(step, "map")) open_map();
        if (!strcmp(step, "dump")) open_dump();
        if (!strcmp(step, "file")) map_file();
        if (!strcmp(step, "move")) move();
        if ((value = value_of(step, "load="))) load(value);
        if (!strcmp(step, "list")) {
            list("caller", code, SIZE(caller), caller_line);
            list(name, leaf_copy, SIZE(leaf), leaf_line);
            list("never_sampled", code + 3 * slot - 16, 16, 1);
        }
        if (!strcmp(step, "junk")) {
            if (map >= 0) dprintf(map, "junk\n\n1 2\nffffffffffffffff ff wraps\n");
            if (dump >= 0) put_head(load_record, 0);
        }
        if ((value = value_of(step, "run=")))
            for (const uint64_t end = time_by(CLOCK_THREAD_CPUTIME_ID) + atol(value) * 1000000;
                 time_by(CLOCK_THREAD_CPUTIME_ID) < end;)
                run();
        if ((value = value_of(step, "until=")))
            while (access(value, F_OK) != 0) run();
        if (!strcmp(step, "fork") && fork() != 0) exit(wait(NULL) < 0);
        if (!strcmp(step, "thread")) {
            pthread_t thread;
            main_thread = pthread_self();
            pthread_create(&thread, NULL, go_on, steps);
            pthread_exit(NULL);
        }
    }
}

static void* go_on(void* steps) {
    pthread_join(main_thread, NULL);
    take_steps(steps);
    return NULL;
}

int main(int count, char** words) {
    take_steps(words + 1);
    return count < 2;
}
