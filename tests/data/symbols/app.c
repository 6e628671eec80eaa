// SPDX-License-Identifier: MIT
// A local function with two levels of inlining in it, an exported one, and calls through the PLT.
#include <stdlib.h>
#include <string.h>

#define INLINED static inline __attribute__((always_inline))

volatile unsigned long sink;

INLINED void innermost(unsigned long value) {
    sink += value * value;
}

INLINED void middle(unsigned long rounds) {
    for (unsigned long i = 0; i < rounds; ++i) innermost(i);
}

static __attribute__((noinline, used)) void hidden(unsigned long rounds) {
    middle(rounds);
    sink ^= rounds;
}

__attribute__((noinline)) void exported(const char* text) {
    hidden(strtoul(text, NULL, 10));
    sink += strlen(text);
}

int main(int count, char** words) {
    exported(words[count - 1]);
    return 0;
}
