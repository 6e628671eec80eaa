/* SPDX-License-Identifier: MIT */
/* Usage: beyond deep|sparse MILLISECONDS. Spends that much CPU time where no dump reaches main:
 * deep    main -> descend, exactly 90 times, through 90 KiB of stack -> spin -> tick
 * sparse  main -> sparse, which leaves most of a large buffer untouched -> spin -> tick */
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { depth = 90, frame_size = 1024, buffer_size = 300000 };

static volatile unsigned long sink;
static long milliseconds;

__attribute__((noipa)) void tick(void) {
    for (int i = 0; i < 20; ++i) ++sink;
}

__attribute__((noipa)) void spin(const char* text) {
    while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
        for (int i = 0; i < 20000; ++i) tick();
    sink += *text;
}

__attribute__((noipa)) void descend(int left) {
    char text[frame_size];
    memset(text, left, sizeof text);
    left > 1 ? descend(left - 1) : spin(text);
    sink += text[sink % frame_size];
}

__attribute__((noipa)) void sparse(void) {
    char text[buffer_size];
    text[0] = 1;
    spin(text);
    ++sink;
}

int main(int count, char** words) {
    if (count != 3) return 2;
    milliseconds = atol(words[2]);
    strcmp(words[1], "deep") == 0 ? descend(depth) : sparse();
    return sink == 0;
}
