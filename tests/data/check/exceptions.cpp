// SPDX-License-Identifier: MIT
// Code that only an exception reaches.
#include "cases.h"

extern "C" int external(long);
int many_arguments(long, long, long, long, long, long, long, long);

struct Guard {
    ~Guard() noexcept;
};

int catches(int x) {
    try {
        return external(x);
    } catch (int code) {
        PLANTED;
        return code;
    }
}

int cleans_up_with_arguments_pushed(long x) {
    try {
        const Guard guard;
        return many_arguments(x, x, x, x, x, x, x + 1, x + 2);
    } catch (long) {
        PLANTED;
        return -1;
    }
}

int throws(int x) {
    if (external(x) == 0) return x;
    PLANTED;
    throw x;
}
