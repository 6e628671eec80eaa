// SPDX-License-Identifier: MIT
// What compilers make of C. Every function calls.
#include "cases.h"

int external(long);
__attribute__((cold)) void complain(int);
_Noreturn void abort(void), unheard_of(void);

int jump_table(int op, int x) {
    switch (op) {
    case 0: return external(x) + 1;
    case 1: return external(x + 1) * 3;
    case 2: PLANTED; return external(x * 5) - 7;
    case 3: return external(-x) ^ 9;
    case 4: return external(x / 3) | 64;
    case 5: return external(x >> 2) + x;
    default: return -1;
    }
}

int jump_table_without_bounds(int op, int x) {
    switch (op) {
    case 0: return external(x) + 2;
    case 1: return external(x + 2) * 5;
    case 2: return external(x * 7) - 8;
    case 3: return external(~x) ^ 10;
    case 4: PLANTED; return external(x / 5) | 32;
    default: __builtin_unreachable();
    }
}

int computed_goto(const unsigned char* code) {
    static const void* const labels[] = {&&add, &&negate, &&stop};
    int value = 0;
    goto* labels[*code++];
add:
    value += external(value);
    goto* labels[*code++];
negate:
    PLANTED;
    value = -value;
    goto* labels[*code++];
stop:
    return value;
}

int cold_part(int x) {
    int result = external(x);
    if (result < 0) {
        complain(result);
        PLANTED;
        result = external(-x);
    }
    return result + x;
}

int known_no_return(int x) {
    if (external(x) >= 0) return x;
    PLANTED;
    abort();
}

int unknown_no_return(int x) {
    if (external(x) >= 0) return x;
    PLANTED;
    unheard_of();
}

int variable_array(int count) {
    char buffer[count];
    external((long)buffer);
    PLANTED;
    return buffer[count / 2];
}

int alloca_in_a_loop(int count) {
    int sum = 0;
    while (count-- > 0) sum += external((long)__builtin_alloca(count + 1));
    PLANTED;
    return sum;
}

int realigned(void) {
    _Alignas(64) char line[64];
    external((long)line);
    PLANTED;
    return line[0];
}

// gcc reaches the arguments through another register, and pushes a copy of the return address.
long realigned_dynamically(long count, long b, long c, long d, long e, long f, long on_stack) {
    _Alignas(64) char line[64];
    char rest[count];
    external((long)line + (long)rest + b + c + d + e + f);
    PLANTED;
    return line[0] + on_stack;
}

int probed(void) {
    char pages[100000];
    external((long)pages);
    PLANTED;
    return pages[5];
}

int indirect_calls(int (*callback)(int)) {
    const int first = callback(1);
    PLANTED;
    return callback(first);
}
