# SPDX-License-Identifier: MIT
"""Writes what `perfplug record --wall` does, with names that a test dictates.

    made = WallRecording()
    made.span(7, ASLEEP, "main nap libc:clock_nanosleep k:do_nanosleep k:schedule", 0, 1.5)
    made.run("folded")
"""
import harness
from live_names import JIT, TRAILER_MARK, Function, LiveRecording
from perf_data import ADDR, IDENTIFIER, KERNEL, SAMPLE, UNSAMPLED, USER, USUAL, Event

RUNNING, RUNNABLE, ASLEEP, ON_DISK, ON_PAGE_FAULT, ON_LOCK, ON_READ = range(1, 8)
FIRST_STATE_ID, KERNEL_START, START = 0x7066737400000000, 0xFFFFFFFF81000000, 100
BINARIES = {"": "/bin/app", "libc": "/lib/libc.so.6", "jvm": "/jdk/libjvm.so"}


def nanoseconds(seconds):
    return round(seconds * 1e9)


class WallRecording(LiveRecording):
    """A stack is words from the root: NAME, libc:NAME, k:NAME for the kernel, ? for a function of the program that has no
    name, or [unsampled]; or else a list of those and of Functions. Times are seconds after START."""

    def __init__(self, name="wall-time", has_wakeups=True, has_states=True):
        ids = [FIRST_STATE_ID + state for state in range(1, 12)] if has_states else None
        events = [Event(name, USUAL | IDENTIFIER, is_repaired=True, ids=ids),
                  Event("wakeup", USUAL | IDENTIFIER | ADDR, config=9, is_repaired=True)]
        super().__init__(*events[:1 + has_wakeups])
        self.has_states, self.kernel_names = has_states, ["_text"]
        self.kernel_mmap(KERNEL_START, 1 << 20)

    def thread(self, tid, name):
        self.comm(7, name, tid=tid)

    def kernel_address(self, name):
        if name not in self.kernel_names:
            self.kernel_names.append(name)
        return KERNEL_START + 256 * self.kernel_names.index(name) + 16

    def add_sample(self, tid, stack, start, end, **fields):
        kernel, user, trailer = [], [], []
        for index, frame in enumerate(reversed(stack.split() if isinstance(stack, str) else stack)):
            if isinstance(frame, str) and frame.startswith("k:"):
                kernel.append(self.kernel_address(frame[2:]))
            elif frame in ("?", "[unsampled]"):
                user.append(self.address(BINARIES[""]) if frame == "?" else UNSAMPLED)
            else:
                if isinstance(frame, str):
                    binary, _, name = frame.partition(":") if frame.split(":")[0] in BINARIES else ("", "", frame)
                    frame = Function(name, module=BINARIES[binary], kind=JIT)
                trailer.append(self.name(frame) << 32 | index << 1 | 1)
        chain = [*([KERNEL, *kernel] if kernel else [USER]), USER, *user] if user else [KERNEL, *kernel] if kernel else []
        self.sample(7 if tid else 0, chain, tid=tid,
                    time=nanoseconds(START + end), period=nanoseconds(end) - nanoseconds(start), **fields)
        if trailer:
            self.add(SAMPLE, self.records.pop()[8:] + self.words([*trailer, TRAILER_MARK + len(trailer)]), misc=1 if kernel else 2)

    def span(self, tid, state, stack, start, end, waker=None):
        """`waker`: a tid and a stack."""
        if waker:
            self.add_sample(*waker, start, end, event=1, addr=tid)
        self.add_sample(tid, stack, start, end, **({"id": FIRST_STATE_ID + state} if self.has_states else {}))

    def run(self, *arguments, path=None, **options):
        kallsyms = harness.scratch() / "kallsyms"
        kallsyms.write_text("".join(f"{KERNEL_START + 256 * index:x} T {name}\n"
                                    for index, name in enumerate([*self.kernel_names, "_etext"])))
        return harness.perfplug(*arguments, "-i", path or self.saved(), "--kallsyms", kallsyms, **options)

    def folded(self, *arguments, **options):
        """In seconds."""
        stacks = harness.folded_stacks(self.run("folded", *arguments, **options).stdout)
        return {stack: weight / 1e9 for stack, weight in stacks.items()}
