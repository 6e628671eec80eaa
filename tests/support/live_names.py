# SPDX-License-Identifier: MIT
"""Writes recordings with live names, as docs/repaired-files.md specifies them, with no help from perfplug."""
import collections

from harness import scratch
from perf_data import EVENT_UPDATE, USER, Event, Recording, text_field

LANGUAGE, JIT = 5, 4
TRAILER_MARK = 0x6c69766531a70000
Function = collections.namedtuple("Function", "name file line inlined_into module kind",
                                  defaults=(None, 0, None, "[python]", LANGUAGE))


class LiveRecording(Recording):
    """A frame is a Function, or the path of a binary that is not at hand."""

    def __init__(self, *events):
        super().__init__(*events or [Event(is_repaired=True)])
        self.texts, self.names, self.binaries = {None: 0}, {None: 0}, {}
        self.comm(7, "app")

    def text(self, text):
        if text not in self.texts:
            self.texts[text] = len(self.texts)
            self.add(EVENT_UPDATE, b"pfltext1" + bytes(8) + text_field(self.pack("I", self.texts[text]) + text.encode()))
        return self.texts[text]

    def name(self, function):
        if function not in self.names:
            body = (function.kind, *map(self.text, (function.module, function.name, function.file)), function.line, 0,
                    self.name(function.inlined_into))
            self.names[function] = len(self.names)
            self.add(EVENT_UPDATE, b"pflname1" + bytes(8) + self.pack("8I", self.names[function], *body))
        return self.names[function]

    def address(self, binary):
        if binary not in self.binaries:
            self.binaries[binary] = (len(self.binaries) + 1) << 20
            self.mmap(7, self.binaries[binary], 0x1000, binary)
        return self.binaries[binary] + 0x10

    def stack(self, *frames, count=1):
        """The root first."""
        frames = frames[::-1]
        chain = [self.address(frame) for frame in frames if isinstance(frame, str)]
        trailer = [self.name(frame) << 32 | index << 1 | 1 for index, frame in enumerate(frames)
                   if not isinstance(frame, str)]
        for _ in range(count):
            self.sample(7, [USER, USER, *chain])
            if trailer:
                sample = self.records.pop()
                self.add(9, sample[8:] + self.words([*trailer, TRAILER_MARK + len(trailer)]), misc=2)

    def saved(self):
        path = scratch() / "perf.data"
        self.write(path)
        return path


def shop(script="/srv/shop.py"):
    """In percent: price 50, of which 20 are in its runtime and 10 inlined; zlib below render 30; the collector 20."""
    libc, python, zlib = "/lib/libc.so.6", "/bin/python", "/lib/libz.so"
    serve, stub = Function("serve", script, 2), Function("stub", module="[cpython]", kind=JIT)
    made = LiveRecording()
    made.stack(libc, python, stub, serve, Function("Cart.price", script, 5), count=20)
    made.stack(libc, python, serve, python, Function("Cart.price", script, 6), python, count=20)
    made.stack(libc, python, Function("Cart.price", script, 5, inlined_into=serve), count=10)
    made.stack(libc, python, serve, Function("render", "/srv/page.py", 1), python, zlib, count=30)
    made.stack(libc, python, count=20)
    return made.saved()
