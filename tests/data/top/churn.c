/* SPDX-License-Identifier: MIT */
/* Keeps one CPU busy for good, with ever new threads, names and stacks. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define STEP(name)                                                                                 \
    __attribute__((noipa)) static void name(int depth) {                                           \
        descend(depth);                                                                            \
        __asm__ volatile("");                                                                      \
    }

static void descend(int depth);
STEP(north)
STEP(east)
STEP(south)
STEP(west)

static void descend(int depth) {
    static void (*const steps[])(int) = {north, east, south, west};
    if (depth) return steps[random() % 4](depth - 1);
    for (volatile int i = 0; i < 300000; ++i) continue;
}

static void* work(void* number) {
    char name[16];
    snprintf(name, sizeof name, "job %u", *(unsigned*)number);
    pthread_setname_np(pthread_self(), name);
    for (int i = 0; i < 40; ++i) descend(30);
    return NULL;
}

int main(void) {
    for (unsigned number = 0;; ++number) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, &number);
        pthread_join(thread, NULL);
    }
}
