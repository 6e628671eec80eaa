// SPDX-License-Identifier: MIT
// clone() as fork(): the stack that it is given turns out to be null.
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) void spin(void) {
    for (volatile int i = 0; i < 50000000; i++) continue;
}

__attribute__((noipa)) void start(void* stack) {
    long child;
    __asm__ volatile("syscall"
                     : "=a"(child)
                     : "a"(SYS_clone), "D"(SIGCHLD), "S"(stack)
                     : "rcx", "r11", "memory");
    if (child == 0) {
        spin();
        _exit(0);
    }
    wait(0);
}

__attribute__((noipa)) void outer(void) {
    start(0);
    __asm__ volatile("");
}

int main(void) {
    outer();
    return 0;
}
