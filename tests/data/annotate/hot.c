/* SPDX-License-Identifier: MIT */
/* Hot lines, an inlined function, recursion, and a function with two callers. */
#include <stdlib.h>

static volatile unsigned long sink;

static inline __attribute__((always_inline)) unsigned long mix(unsigned long value) {
    value ^= sink >> 7;
    return value * 0x9e3779b97f4a7c15 % (sink | 1);
}

__attribute__((noipa)) static void hash(int rounds) {
    for (int i = 0; i < rounds; ++i) sink += i;
}

__attribute__((noipa)) static void parse(int rounds) {
    for (int i = 0; i < rounds; ++i) {
        sink = mix(i);
        sink += i / 3;
    }
    hash(rounds);
    ++sink;
}

__attribute__((noipa)) static void descend(int depth) {
    for (int i = 0; i < 5000; ++i) sink += i;
    if (depth > 0)
        descend(depth - 1);
    else
        hash(20000);
    ++sink;
}

int main(int argc, char** argv) {
    const int rounds = argc > 1 ? atoi(argv[1]) : 10000;
    for (int i = 0; i < 600; ++i) {
        parse(rounds);
        descend(3);
    }
    return 0;
}
