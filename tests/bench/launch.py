# SPDX-License-Identifier: MIT
"""Usage: launch.py SECONDS COMMAND... Prints its exit status, seconds, CPU seconds and peak kilobytes.

The command and its children are killed after SECONDS. A child's peak memory starts at its parent's,
so commands are started from this small process.
"""
import os
import signal
import sys
import time

start = time.perf_counter()
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, setpgroup=0,
                        file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
for number in signal.SIGALRM, signal.SIGINT:
    signal.signal(number, lambda *_: os.killpg(child, signal.SIGKILL))
signal.alarm(int(sys.argv[1]))
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
