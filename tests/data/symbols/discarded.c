// SPDX-License-Identifier: MIT
// A function that the linker discards. Its DWARF starts at address 0 and reaches over main's code.
#define TIMES_8(x) x x x x x x x x

volatile int sink;

static inline __attribute__((always_inline)) void only_in_discarded(void) {
    sink = sink > 3 ? sink * 5 : sink - 1;
}

void discarded(void) {
    TIMES_8(TIMES_8(TIMES_8(only_in_discarded();)))
}

int main(void) {
    TIMES_8(sink += 2;)
    return 0;
}
