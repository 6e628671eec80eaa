// SPDX-License-Identifier: MIT
// A leaf, a shrink-wrapped caller, a tail call and a frame of variable size.
#define KEPT __attribute__((noinline, visibility("hidden")))

void outside(char* buffer);

KEPT int leaf(int n) {
    return n * 3 + 1;
}

KEPT int sometimes_calls(int n) {
    return n < 2 ? n : leaf(n) + leaf(n + 1);
}

KEPT int tail(int n) {
    return sometimes_calls(n - 1);
}

int variable_frame(int n, int (*next)(int)) {
    char buffer[n];
    outside(buffer);
    return tail(n) + next(n);
}
