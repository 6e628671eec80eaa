// SPDX-License-Identifier: MIT
// Usage: crowd [mappings|libraries|functions|forks COUNT]...
// Makes that many of each in turn, and runs after each one for long enough to be sampled.
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { rounds = 100000, page = 4096 };

__attribute__((noinline)) void work(void) {
    for (volatile int i = 0; i < rounds; ++i) {
    }
}

static void* checked(void* result) {
    if (!result || result == MAP_FAILED) abort();
    return result;
}

static char* map_code(size_t size, int protection) {
    return checked(mmap(NULL, size, protection | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

// Neighbours with the same protection would merge.
static void make_mappings(int count) {
    for (int i = 0; i < count; ++i) {
        map_code(page, PROT_READ | (i % 2 ? PROT_WRITE : 0));
        work();
    }
}

// libraries/N.so are copies of this file, built as a library.
static void load_libraries(int count) {
    for (int i = 0; i < count; ++i) {
        char path[64];
        snprintf(path, sizeof path, "libraries/%d.so", i);
        ((void (*)(void))checked(dlsym(checked(dlopen(path, RTLD_NOW)), "work")))();
    }
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

// Announces each function in a jitdump, which perf learns of because it is mapped.
static void generate_functions(int count) {
    // For x86-64: make a frame, count the argument down, and return.
    static const char loop[16] = "\x55\x48\x89\xe5\x0f\xaf\xc0\xff\xcf\x75\xf9\x5d\xc3";
    const uint32_t pid = getpid();
    const struct {
        uint32_t magic, version, size, machine, padding, pid;
        uint64_t time, flags;
    } header = {0x4a695444, 1, sizeof header, EM_X86_64, 0, pid, now(), 0};
    char path[64];
    snprintf(path, sizeof path, "jit-%u.dump", pid);
    FILE* dump = checked(fopen(path, "w+"));
    fwrite(&header, sizeof header, 1, dump);
    checked(mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0));

    char* code = map_code(count * sizeof loop, PROT_READ | PROT_WRITE);
    for (int i = 0; i < count; ++i, code += sizeof loop) {
        const uintptr_t at = (uintptr_t)memcpy(code, loop, sizeof loop);
        struct {
            uint32_t kind, size;
            uint64_t time;
            uint32_t pid, tid;
            uint64_t address, code_address, code_size, index;
            char name[16], code[sizeof loop];
        } load = {0, sizeof load, now(), pid, pid, at, at, sizeof loop, i, "", ""};
        snprintf(load.name, sizeof load.name, "made_%010d", i);
        memcpy(load.code, loop, sizeof loop);
        fwrite(&load, sizeof load, 1, dump);
        ((void (*)(int))code)(rounds);
    }
    fclose(dump);
}

// All children are alive at once.
static void fork_children(int count) {
    int gate[2];
    if (pipe(gate) != 0) abort();
    for (int i = 0; i < count; ++i) {
        if (fork() != 0) continue;
        char byte = 0;
        work();
        close(gate[1]);
        _exit(read(gate[0], &byte, 1) != 0);
    }
    close(gate[1]);
    while (wait(NULL) > 0) {
    }
}

int main(int count, char** words) {
    for (int i = 1; i + 1 < count; i += 2) {
        const int wanted = atoi(words[i + 1]);
        if (strcmp(words[i], "mappings") == 0) make_mappings(wanted);
        if (strcmp(words[i], "libraries") == 0) load_libraries(wanted);
        if (strcmp(words[i], "functions") == 0) generate_functions(wanted);
        if (strcmp(words[i], "forks") == 0) fork_children(wanted);
    }
    return 0;
}
