# SPDX-License-Identifier: MIT
"""Changes sides every few microseconds, so a copy that is late has one side's frames above the other's C function.
It does so in its main thread, then in a thread of a fork, and then again after an exec."""
import os
import sys
import threading
import time
import zlib

TEXT = bytes(5000)


def left():
    zlib.crc32(TEXT)


def right():
    zlib.adler32(TEXT)


def nap():
    time.sleep(0.001)


def seesaw(seconds=0.2):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(1000):
            left()
            right()
        nap()


def in_fork():
    seesaw()


def after_exec():
    seesaw()


if len(sys.argv) > 1:
    after_exec()
else:
    # A sanitized recorder takes long to find the interpreter.
    seesaw(2 if os.environ.get("PERFPLUG_SANITIZED") else 0.4)
    if os.fork() == 0:
        threading.Thread(target=in_fork).start()
    else:
        os.wait()
        os.execv(sys.executable, [sys.executable, __file__, "again"])
