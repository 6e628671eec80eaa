# SPDX-License-Identifier: MIT
"""Has the call graph of edges.txt, in two threads. The argument is how many seconds it runs."""
import functools
import sys
import threading
import time


def checksum(x):
    for _ in range(100):
        x = (x * 1103515245 + 12345) % 2147483648
    return x


def parse(x):
    return checksum(x) + checksum(x + 1)


def descend(x, depth):
    return (checksum(x) if depth == 1 else descend(x, depth - 1)) + 1


def store(x):
    kept = None
    for i in range(100):
        kept = {"next": kept, "data": [x, i]}
    return len(kept)


def weigh(x):
    for _ in range(5):
        x = (x * 31 + 7) % 1009
    return x


def compare(a, b):
    return weigh(a) - weigh(b)


def sort_all(x):
    return sorted(range(x, x + 8), key=functools.cmp_to_key(compare))[0]


def serve(x):
    return parse(x) + store(x) + sort_all(x) + descend(x, 3)


def worker(end):
    x = 1
    while time.monotonic() < end:
        x = serve(x) % 1000003


END = time.monotonic() + float(sys.argv[1])
threading.Thread(target=worker, args=(END,)).start()
worker(END)
