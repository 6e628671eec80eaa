/* SPDX-License-Identifier: MIT */
/* Waits in known places. It prints what its own clocks measured, as lines of a name and
 * nanoseconds. Usage: waiter turns | stuck | contended | storm SECONDS WORK_IN_NANOSECONDS */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define KEEP_FRAME __asm__ volatile("")
#define MILLISECOND 1000000LL

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static long long time_by(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static long long now(void) {
    return time_by(CLOCK_MONOTONIC);
}

static void start(void* (*function)(void*), const char* name, pthread_t* thread) {
    pthread_create(thread, NULL, function, NULL);
    pthread_setname_np(*thread, name);
}

KEPT long long nap(int microseconds) {
    const long long start = now();
    if (usleep(microseconds) != 0) exit(1);
    return now() - start;
}

KEPT void compute(long long nanoseconds) {
    for (const long long end = time_by(CLOCK_THREAD_CPUTIME_ID) + nanoseconds;
         time_by(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 100000; ++i) continue;
}

KEPT void take_turns(void) {
    const long long start = now();
    long long asleep = 0;
    for (int turn = 0; turn < 12; ++turn) {
        compute(20 * MILLISECOND);
        asleep += nap(40000);
    }
    printf("nap %lld\nrunning %lld\nlifetime %lld\n", asleep, time_by(CLOCK_THREAD_CPUTIME_ID),
           now() - start);
}

KEPT void wait_for_lock(void) {
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    KEEP_FRAME;
}

KEPT void* locker(void* unused) {
    wait_for_lock();
    return unused;
}

/* A stop and a continuation would end this call with EINTR. */
KEPT void* poller(void* unused) {
    struct epoll_event event;
    exit(epoll_wait(epoll_create(1), &event, 1, -1) + 2);
    return unused;
}

KEPT void await_order(void) {
    char order;
    if (read(STDIN_FILENO, &order, 1) != 1) exit(0);
}

/* It holds the lock until a byte comes in, and ends with the input. */
KEPT void stay_stuck(void) {
    pthread_t thread;
    pthread_mutex_lock(&lock);
    start(locker, "locker", &thread);
    start(poller, "poller", &thread);
    puts("ready");
    fflush(stdout);
    await_order();
    pthread_mutex_unlock(&lock);
    for (;;) await_order();
}

KEPT void* victim(void* unused) {
    for (;; nap(50)) wait_for_lock();
    return unused;
}

KEPT void hold(int microseconds) {
    pthread_mutex_lock(&lock);
    nap(microseconds);
    pthread_mutex_unlock(&lock);
    nap(300);
}

KEPT void slow_holder(void) {
    hold(150000);
    KEEP_FRAME;
}

KEPT void quick_holder(void) {
    hold(300);
    KEEP_FRAME;
}

KEPT void contend(void) {
    pthread_t thread;
    start(victim, "victim", &thread);
    for (int i = 0; i < 40; ++i) i % 10 ? quick_holder() : slow_holder();
}

static int there[2], back[2];
static long long storm_end, work;

KEPT void spin(void) {
    for (const long long end = now() + work; now() < end;) continue;
}

KEPT void* echo(void* unused) {
    const long long start = now();
    for (char byte; read(there[0], &byte, 1) == 1 && (spin(), write(back[1], &byte, 1) == 1);)
        continue;
    printf("echo %lld\n", now() - start);
    return unused;
}

KEPT void* ask(void* unused) {
    const long long start = now();
    long long switches = 0;
    for (char byte = 0; now() < storm_end; switches += 2) {
        spin();
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1) exit(1);
    }
    close(there[1]);
    printf("ask %lld\nswitches %lld\n", now() - start, switches);
    return unused;
}

/* Two threads take turns on one CPU, and a third naps beside them. */
KEPT void storm(double seconds) {
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    if (sched_setaffinity(0, sizeof here, &here) != 0 || pipe(there) != 0 || pipe(back) != 0)
        exit(1);
    storm_end = now() + (long long)(seconds * 1000 * MILLISECOND);
    pthread_t threads[2];
    start(echo, "echo", &threads[0]);
    start(ask, "ask", &threads[1]);
    long long asleep = 0;
    while (now() < storm_end) asleep += nap(200000);
    for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
    printf("nap %lld\n", asleep);
}

int main(int count, char** words) {
    if (count == 4) {
        work = strtoll(words[3], NULL, 10);
        storm(strtod(words[2], NULL));
    } else if (strcmp(words[1], "turns") == 0) {
        take_turns();
    } else if (strcmp(words[1], "stuck") == 0) {
        stay_stuck();
    } else {
        contend();
    }
    return 0;
}
