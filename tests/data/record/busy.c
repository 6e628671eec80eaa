/* SPDX-License-Identifier: MIT */
/* Usage: busy MILLISECONDS [jit]. Makes the file `ready`, and then spends that much CPU time in
 * main -> outer -> middle -> leaf. With `jit`, it runs a copy of leaf that its perf map names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef LEAF
#define LEAF leaf
#endif
#define KEEP_FRAME __asm__ volatile("")

enum { leaf_size = 256 };

__attribute__((noipa, no_stack_protector)) void LEAF(void) {
    for (volatile int i = 0; i < 1000000; ++i) continue;
}

static void (*innermost)(void) = LEAF;

__attribute__((noipa)) void middle(void) {
    innermost();
    KEEP_FRAME;
}

__attribute__((noipa)) void outer(void) {
    middle();
    KEEP_FRAME;
}

static void generate(void) {
    char path[64];
    char* code = mmap(NULL, leaf_size, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, (void*)LEAF, leaf_size);
    __builtin___clear_cache(code, code + leaf_size);
    innermost = (void (*)(void))code;
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE* map = fopen(path, "w");
    fprintf(map, "%lx %x generated\n1000 10 never_sampled\n", (unsigned long)code, leaf_size);
    fclose(map);
}

int main(int count, char** words) {
    if (count > 2) generate();
    fclose(fopen("ready", "w"));
    while (clock() < atol(words[1]) * (CLOCKS_PER_SEC / 1000)) outer();
    return 0;
}
