/* SPDX-License-Identifier: MIT */
/* Sorts for Shop.java, and calls it back. It declares what it uses of jni.h, which linters lack. */
#include <stdint.h>

typedef void* const* const* Environment;
enum { GET_STATIC_METHOD_ID = 113, CALL_STATIC_INT_METHOD = 129, COUNT = 6 };
typedef void* (*GetMethod)(Environment, void*, const char*, const char*);
typedef int32_t (*CallMethod)(Environment, void*, void*, ...);

int64_t Java_Shop_sortNumbers(Environment environment, void* shop, int64_t seed) {
    static _Thread_local void* compare;
    if (!compare)
        compare = ((GetMethod)(*environment)[GET_STATIC_METHOD_ID])(environment, shop, "compare",
                                                                    "(JJ)I");
    const CallMethod call = (CallMethod)(*environment)[CALL_STATIC_INT_METHOD];
    int64_t least = seed;
    for (int i = 1; i < 2 * COUNT; ++i)
        if (call(environment, shop, compare, seed >> i, least) < 0) least = seed >> i;
    return least;
}
