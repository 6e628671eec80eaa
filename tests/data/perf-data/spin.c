/* SPDX-License-Identifier: MIT */
/* Two processes that spend their time in main -> outer -> middle -> leaf, which has no frame. */
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned long sink;

__attribute__((noipa)) static void leaf(void) {
    for (int i = 0; i < 100000; ++i) sink += i;
}

__attribute__((noipa)) static void middle(void) {
    leaf();
    ++sink;
}

__attribute__((noipa)) static void outer(void) {
    middle();
    ++sink;
}

int main(void) {
    const pid_t child = fork();
    while (clock() < CLOCKS_PER_SEC / 25) outer();
    if (child > 0) wait(NULL);
    return 0;
}
