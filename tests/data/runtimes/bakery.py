# SPDX-License-Identifier: MIT
"""A service whose calls are known. Each function is called from one place, which is marked with its name.

The main thread, a second one and a forked worker all do the same. With an argument, it stops after so many rounds.
"""
import os
import sys
import threading
import zlib

DOUGH = bytes(60000)


def weigh():
    return zlib.crc32(DOUGH)  # crc32


def stir():
    return zlib.adler32(DOUGH)  # adler32


def knead(x):
    for _ in range(500):
        x = (x * 1103515245 + 12345) % 2147483648
    return x


def rise():
    for _ in range(2):
        yield weigh()  # weigh


class Oven:
    def __init__(self):
        self.heat = stir()  # stir


def glacé(x):
    return knead(x)  # knead


async def wait():
    return sorted([1, 2], key=glacé)  # glacé


async def deliver():
    await wait()  # wait


def serve(rounds, parent=None):
    while rounds and parent in (None, os.getppid()):
        rounds -= 1
        sum(rise())  # rise
        Oven()  # __init__
        try:
            deliver().send(None)  # deliver
        except StopIteration:
            pass


def main(rounds=-1):
    parent = os.getpid()
    if os.fork() == 0:
        serve(int(rounds), parent)
        os._exit(0)
    threading.Thread(target=serve, args=[int(rounds)]).start()
    print("ready", flush=True)
    serve(int(rounds))
    os.wait()


main(*sys.argv[1:])
