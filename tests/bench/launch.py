# SPDX-License-Identifier: MIT
"""Usage: launch.py COMMAND... Prints its exit status, seconds, CPU seconds and peak kilobytes.

A child's peak memory starts at its parent's, so commands are started from this small process.
"""
import os
import sys
import time

start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ,
                        file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
