// SPDX-License-Identifier: MIT
// An inlined function with a cold part, which gets a list of ranges.
volatile int sink;

static inline void inlined(int value) {
    if (__builtin_expect(value == 3, 0)) sink = sink * value + 1;
    sink += value;
}

void outer(int count) {
    for (int i = 0; i < count; ++i) inlined(i);
}
