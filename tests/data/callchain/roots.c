/* SPDX-License-Identifier: MIT */
/* Runs `outer` on a coroutine, in a thread and in a signal handler, as its argument says. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <string.h>
#ifdef __GLIBC__
#include <ucontext.h>
#endif

static volatile long sum;

__attribute__((noipa)) static void spin(void) {
    for (long i = 0; i < 100000000; i++) sum += i;
}

__attribute__((noipa)) static void outer(void) {
    spin();
    sum++;
}

__attribute__((noipa)) static void* in_thread(void* unused) {
    outer();
    return unused;
}

__attribute__((noipa)) static void on_signal(int signal) {
    outer();
    sum += signal;
}

/* With -fsplit-stack, the frames of this recursion lie on several stacks. */
__attribute__((noipa)) static void descend(int depth) {
    volatile char frame[100000];
    frame[depth] = 1;
    if (depth)
        descend(depth - 1);
    else
        outer();
    sum += frame[depth];
}

int main(int count, char** arguments) {
    const char* where = count > 1 ? arguments[1] : "";
    if (!strcmp(where, "thread")) {
        pthread_t thread;
        pthread_create(&thread, NULL, in_thread, NULL);
        pthread_join(thread, NULL);
    } else if (!strcmp(where, "signal")) {
        signal(SIGUSR1, on_signal);
        raise(SIGUSR1);
    } else if (!strcmp(where, "descend")) {
        descend(2);
#ifdef __GLIBC__
    } else if (!strcmp(where, "coroutine")) {
        static char stack[1 << 16];
        ucontext_t back, coroutine;
        getcontext(&coroutine);
        coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
        coroutine.uc_link = &back;
        makecontext(&coroutine, outer, 0);
        swapcontext(&back, &coroutine);
#endif
    } else {
        outer();
    }
    return (int)(sum & 0);
}
