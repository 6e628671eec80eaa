/* SPDX-License-Identifier: MIT */
/* Usage: seesaw DEPTH FRAME_SIZE BUFFER_SIZE MILLISECONDS. A main thread, a thread and a fork each
 * spend that much CPU time, and change sides many times between two samples. Each naps now and
 * then: left  -> descend, DEPTH times -> sparse, with a buffer that it leaves untouched ->
 * spin_left right -> descend, DEPTH times -> sparse -> spin_right So a stack that is put together
 * from two moments has one side's top and the other's bottom. */
#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long depth, frame_size, buffer_size, milliseconds;
static _Thread_local volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(void) {
    for (int i = 0; i < 100000; ++i) ++sink;
    if (sink % 16 == 0) usleep(1);
    ++sink;
}

__attribute__((noipa)) void spin_left(void) {
    spin();
}

__attribute__((noipa)) void spin_right(void) {
    spin();
}

__attribute__((noipa)) void sparse(void (*leaf)(void)) {
    volatile char* buffer = alloca(buffer_size + 1);
    buffer[0] = 0;
    leaf();
    sink += buffer[0];
}

__attribute__((noipa)) void descend(long to_go, void (*leaf)(void)) {
    volatile char* text = alloca(frame_size);
    text[0] = 0;
    to_go > 1 ? descend(to_go - 1, leaf) : sparse(leaf);
    sink += text[0];
}

__attribute__((noipa)) void left(void) {
    descend(depth, spin_left);
    ++sink;
}

__attribute__((noipa)) void right(void) {
    descend(depth, spin_right);
    sink += 2;
}

__attribute__((noipa)) void* seesaw(void* unused) {
    struct timespec used;
    do {
        left();
        right();
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    } while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds);
    return unused;
}

int main(int count, char** words) {
    if (count != 5) return 2;
    depth = atol(words[1]);
    frame_size = atol(words[2]);
    buffer_size = atol(words[3]);
    milliseconds = atol(words[4]);
    if (fork() == 0) return seesaw(NULL) != NULL;

    pthread_attr_t roomy;
    pthread_attr_init(&roomy);
    pthread_attr_setstacksize(&roomy, 8 << 20);
    pthread_t thread;
    pthread_create(&thread, &roomy, seesaw, NULL);
    seesaw(NULL);
    pthread_join(thread, NULL);
    return wait(NULL) < 0;
}
