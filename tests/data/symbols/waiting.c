// SPDX-License-Identifier: MIT
// Says that it runs, and ends when its input does.
#include <stdio.h>

int main(void) {
    puts("ready");
    fflush(stdout);
    return getchar() != EOF;
}
