/* SPDX-License-Identifier: MIT */
/* Sleeps for known lengths in two functions, and prints how long each really took, in ns. */
#include <stdio.h>
#include <time.h>

#define MILLISECOND 1000000L
#define KEEP_FRAME __asm__ volatile("")

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000LL * MILLISECOND + time.tv_nsec;
}

/* A function between the callers and libc, which may hide its direct caller. */
__attribute__((noipa)) long long nap(long milliseconds, const char* why) {
    const struct timespec length = {0, milliseconds * MILLISECOND};
    const long long start = now();
    (void)why; /* for a uprobe to read */
    nanosleep(&length, NULL);
    return now() - start;
}

__attribute__((noipa)) long long short_naps(void) {
    long long total = 0;
    for (int i = 0; i < 5; i++) total += nap(40, "short");
    return total;
}

__attribute__((noipa)) long long long_nap(void) {
    const long long total = nap(400, "long");
    KEEP_FRAME;
    return total;
}

int main(void) {
    const long long first = short_naps(), second = long_nap();
    printf("short_naps %lld\nlong_nap %lld\n", first, second);
    return 0;
}
