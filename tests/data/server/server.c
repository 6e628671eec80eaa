/* SPDX-License-Identifier: MIT */
/*
 * A make-believe web server with a known call graph (edges.txt). It needs no C library, so its
 * recordings need nobody else's binary. Loops are short, so that prologues get samples too.
 */
#include "system.h"

#define FUNCTION __attribute__((noipa))
#define WORK(x, rounds)                                                                            \
    for (unsigned round = (rounds) + TOP_BITS(x, 2); round; round--) {                             \
        (x) = (x) * (word)6364136223846793005 + (word)1442695040888963407;                         \
        __asm__ volatile("" : "+r"(x));                                                            \
    }

/* A leaf without a frame, and one with a frame that never saves its return address. */
FUNCTION word next_token(word x) {
    WORK(x, 60);
    return x;
}

FUNCTION word hash_header(word x) {
    volatile word buckets[128];
    WORK(x, 40);
    buckets[TOP_BITS(x, 7)] = x;
    return buckets[TOP_BITS(x, 7)] + 1;
}

/* Busy after its calls have returned, when the link register points into itself. */
FUNCTION word parse_request(word x) {
    x = hash_header(next_token(x) + 1);
    WORK(x, 90);
    return x;
}

/* Only its slow path makes a frame. */
FUNCTION word read_file(word x) {
    for (int block = 0; block < 2; block++) {
        WORK(x, 12);
    }
    return x + (system_call(GETPPID, 0, 0, 0, 0) < 0);
}

FUNCTION word look_up_cache(word x, int is_hit) {
    if (__builtin_expect(is_hit, 1)) {
        WORK(x, 25);
        return x;
    }
    return read_file(x) + 1;
}

/* Recursion, always three deep. */
FUNCTION word escape_text(word x) {
    WORK(x, 110);
    return x;
}

FUNCTION word render_node(word x, int depth) { /* NOLINT(misc-no-recursion) */
    WORK(x, 15);
    x = depth > 1 ? render_node(x, depth - 1) : escape_text(x);
    WORK(x, 10);
    return x;
}

/* A call through a pointer, then a tail call. */
FUNCTION word count_bits(word x) {
    WORK(x, 35);
    return x;
}

FUNCTION word find_match(word x) {
    WORK(x, 70);
    return x;
}

FUNCTION word emit_symbol(word x) {
    WORK(x, 10);
    return count_bits(x);
}

FUNCTION word deflate_body(word x) {
    volatile word* window = __builtin_alloca(64 + TOP_BITS(x, 6) * 8);
    window[0] = find_match(x);
    return emit_symbol(window[0]) + 1;
}

word (*volatile encoder)(word) = deflate_body;

FUNCTION word send_response(word x) {
    WORK(x, 30);
    return encoder(x) + 1;
}

FUNCTION word handle_request(word x, int number) {
    x = look_up_cache(parse_request(x), number % 4);
    return send_response(render_node(x, 3)) + 1;
}

/* A signal, raised at a known place. */
static volatile word statistics = 1;

FUNCTION word sum_counters(word x) {
    WORK(x, 3000);
    return x;
}

FUNCTION void on_signal(int signal) {
    statistics = sum_counters(statistics + signal) + 1;
}

FUNCTION word ask_for_report(word x) {
    return x + system_call(KILL, system_call(GETPID, 0, 0, 0, 0), SIGNAL, 0, 0);
}

FUNCTION word serve(int requests) {
    word x = 1;
    for (int number = 0; number < requests; number++) {
        x = handle_request(x, number);
        if (number % 128 == 0) x = ask_for_report(x);
    }
    return x;
}

FUNCTION int main(void) {
    handle(SIGNAL, on_signal);
    statistics = serve(REQUESTS);
    system_call(EXIT, 0, 0, 0, 0);
    return 0;
}
