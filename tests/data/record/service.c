/* SPDX-License-Identifier: MIT */
/* Usage: service KIND. Makes the file `ready` once it is busy, and ends within two minutes.
 * workers  sleeps, while a child of its child is busy in serve
 * orphan   its main thread has exited, and another is busy in serve
 * relay    each thread starts the next before it ends, beside 200 that sleep
 * crowd    200 threads are busy in serve
 * rally    two processes on one CPU pass a byte to and fro 100,000 times
 * quick    starts 400 processes named "brief", one by one, and prints all their CPU time in ns */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

static void say_ready(void) {
    fclose(fopen("ready", "w"));
}

static long thread_nanoseconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000000000L + used.tv_nsec;
}

__attribute__((noipa)) void work_until(long nanoseconds) {
    while (thread_nanoseconds() < nanoseconds)
        for (int i = 0; i < 20000; ++i) ++sink;
}

__attribute__((noipa)) void* serve(void* unused) {
    alarm(120);
    say_ready();
    while (sink + 1) ++sink;
    return unused;
}

static void* rest(void* unused) {
    pause();
    return unused;
}

static void start_thread(void* (*function)(void*)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL) == 0) pthread_detach(thread);
}

static void* relay(void* unused) {
    work_until(300000);
    start_thread(relay);
    return unused;
}

static int run_brief_processes(void) {
    for (int i = 0; i < 400; ++i) {
        if (fork() == 0) {
            prctl(PR_SET_NAME, "brief");
            work_until(800000);
            _exit(0);
        }
        wait(NULL);
    }
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    const long seconds = used.ru_utime.tv_sec + used.ru_stime.tv_sec;
    printf("%ld\n", (seconds * 1000000 + used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1000);
    return 0;
}

static int rally(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    int there[2], back[2];
    if (sched_setaffinity(0, sizeof one, &one) != 0 || pipe(there) != 0 || pipe(back) != 0)
        return 1;
    const int is_child = fork() == 0;
    char ball = 0;
    for (int i = 0; i < 100000; ++i)
        if (write((is_child ? back : there)[1], &ball, 1) != 1 ||
            read((is_child ? there : back)[0], &ball, 1) != 1)
            return 1;
    wait(NULL);
    return 0;
}

int main(int count, char** words) {
    const char* kind = words[count - 1];
    alarm(120);
    if (strcmp(kind, "quick") == 0) return run_brief_processes();
    if (strcmp(kind, "rally") == 0) return rally();
    if (strcmp(kind, "workers") == 0 && fork() == 0 && fork() == 0) serve(NULL);
    if (strcmp(kind, "orphan") == 0) {
        start_thread(serve);
        pthread_exit(NULL);
    }
    for (int i = 0; strcmp(kind, "crowd") == 0 && i < 200; ++i) start_thread(serve);
    if (strcmp(kind, "relay") == 0) {
        for (int i = 0; i < 200; ++i) start_thread(rest);
        start_thread(relay);
        say_ready();
    }
    return sleep(120);
}
