/* SPDX-License-Identifier: MIT */
/* Spends its time under a CFA expression, a signal frame, a PLT stub and in the vDSO. */
#include <alloca.h>
#include <signal.h>
#include <time.h>

__attribute__((noipa)) static long read_clock(volatile char* a, volatile char* b) {
    struct timespec now;
    for (int i = 0; i < 1000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
    return *a + *b + now.tv_nsec;
}

/* Realigning a stack whose size varies takes an expression. */
__attribute__((noipa)) static long realigned(int size, int signal) {
    _Alignas(128) volatile char aligned[128] = {0};
    volatile char* varying = alloca(size);
    *varying = 0;
    if (signal) raise(signal);
    return read_clock(aligned, varying) + 1;
}

static volatile long sum;

static void on_signal(int signal) {
    sum += realigned(signal, 0);
}

int main(void) {
    signal(SIGUSR1, on_signal);
    for (int i = 0; i < 2000; i++) sum += realigned(16 + i % 64, SIGUSR1);
    return 0;
}
