// SPDX-License-Identifier: MIT
// gcc puts these functions' cold blocks side by side, though some have no last instruction.
__attribute__((cold, noreturn)) void die(void);
__attribute__((cold)) int rare(int);
int usual(int);
static volatile int count;

int pick(int kind, int x) {
    if (kind == 3) die();
    if (kind == 4) return rare(x);
    return usual(x);
}

int first(int x) {
    if (x == 3) {
        rare(x);
        count = 1;
        __builtin_unreachable();
    }
    return x;
}

int second(int x) {
    x = usual(x);
    if (x == 4) return rare(x);
    return x;
}

int third(int x, int y) {
    x = usual(x);
    if (x == 4) y += rare(x);
    if (x == 5) die();
    return usual(y) + x;
}
