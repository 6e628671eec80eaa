/* SPDX-License-Identifier: MIT */
/* Spends its time in a system call of the C library. */
#include <unistd.h>

__attribute__((noipa)) static int ask(void) {
    return getppid() + 1;
}

int main(void) {
    for (int i = 0; i < 500000; i++) ask();
    return 0;
}
