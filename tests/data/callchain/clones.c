/* SPDX-License-Identifier: MIT */
/* Starts tasks by clone(), each of which ends at once. `decoy` is never called. */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

static char stack[1 << 16] __attribute__((aligned(16)));

/* The task's function is on top of the new stack, and here it looks like a return address. */
int task(void*);
__asm__(
    ".text\n"
    ".type decoy, @function; decoy: call decoy; .size decoy, . - decoy\n"
    ".type task, @function; task: xor %eax, %eax; ret; .size task, . - task");

int main(void) {
    for (int i = 0; i < 20; ++i) {
        clone(task, stack + sizeof stack, SIGCHLD, NULL);
        wait(NULL);
    }
}
