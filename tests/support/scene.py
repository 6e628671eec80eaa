# SPDX-License-Identifier: MIT
"""Recordings whose names, lines and verdicts a test dictates, for testing what presents them.

    scene = Scene(main=Code("main"), leaf=Code("leaf", verdict="MARKED", reason="FRAMELESS"))
    data = scene.record([Stack("main leaf", 10)])
    scene.perfplug("health", "-i", data)
"""
import dataclasses

import harness
import perf_data

APP, KERNEL, BPF, JIT = "/bin/app", "[kernel.kallsyms]", "bpf_prog_0123456789abcdef_filter", "//anon"
MODULE_SIZE, CODE_SIZE = 0x10000, 16
FEATURE_COMMAND_LINE = 11
KERNEL_STARTS = {KERNEL: 0xFFFFFFFF81000000, BPF: 0xFFFFFFFFC0000000}


@dataclasses.dataclass
class Code:
    """A place in a function. Its verdict goes to the stacks whose leaf it is."""
    name: str | bytes | None
    module: str = APP
    line: int = 0
    text: str = ""
    verdict: str = "WHOLE"
    reason: str = "NO_REASON"
    hidden_caller: str = ""  # what a mended stack gains; in the same module


@dataclasses.dataclass
class Stack:
    keys: str  # from the root to the leaf, or "[unsampled]" if the event is a repaired one
    samples: int = 1
    period: int = 1000
    comm: str = "app"
    tid: int = 7
    event: int = 0
    second: float | None = None  # of all its samples; by default just after the stack before


def c_string(text):
    data = text.encode() if isinstance(text, str) else text
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"' if data else "0"


class Scene:
    def __init__(self, **code):
        self.code = code
        user_modules = sorted({place.module for place in code.values()} - KERNEL_STARTS.keys())
        self.starts = {module: (index + 64) * MODULE_SIZE for index, module in enumerate(user_modules)}
        indices = {key: index for index, key in enumerate(code)}
        self.addresses = {key: (self.starts | KERNEL_STARTS)[code[key].module] + index * CODE_SIZE + 8
                          for key, index in indices.items()}
        self.folder = harness.scratch()
        (self.folder / "scene-table.h").write_text("".join(
            f"{{{c_string(place.name)}, {c_string(place.text)}, {place.line}, PERFPLUG_{place.verdict}, "
            f"PERFPLUG_{place.reason}, {indices.get(place.hidden_caller, 0)}}},\n" for place in code.values()))
        harness.build(self.folder / "scene.so", "-shared", "-fPIC", "-I", self.folder,
                      "-I", harness.SOURCE / "include", harness.SOURCE / "tests/support/scene.c")

    def chain(self, stack):
        if stack.keys == "[unsampled]":
            return [perf_data.USER, perf_data.USER, perf_data.UNSAMPLED]
        addresses = [self.addresses[key] for key in reversed(stack.keys.split())]
        kernel = [address for address in addresses if address >= KERNEL_STARTS[KERNEL]]
        return [*([perf_data.KERNEL] if kernel else []), *kernel, perf_data.USER, *addresses[len(kernel):]]

    def record(self, stacks, *events, name="perf.data", command_line=(), lost=0, **options):
        """All threads belong to process 7."""
        recording = perf_data.Recording(*events, **options)
        if command_line:
            recording.features[FEATURE_COMMAND_LINE] = b"".join(
                [recording.pack("I", len(command_line)), *map(recording.string, command_line)])
        recording.kernel_mmap(KERNEL_STARTS[KERNEL], MODULE_SIZE)
        recording.ksymbol(KERNEL_STARTS[BPF], MODULE_SIZE, BPF)
        for tid, comm in {stack.tid: stack.comm for stack in stacks}.items():
            recording.comm(7, comm, tid=tid)
        for module, start in self.starts.items():
            recording.mmap(7, start, MODULE_SIZE, module)
        for stack in stacks:
            time = None if stack.second is None else round((2 + stack.second) * 1e9)
            recording.sample(7, self.chain(stack), tid=stack.tid, period=stack.period, event=stack.event, time=time)
            recording.records += recording.records[-1:] * (stack.samples - 1)
        if lost:
            recording.lost(lost)
        return recording.write(harness.scratch() / name)

    def perfplug(self, *arguments, **options):
        return harness.perfplug(*arguments, "--symfs", self.folder, "--plugin", self.folder / "scene.so",
                                "--no-plugin", "callchain", **options)


def two_events():
    """cpu-clock, and page-faults."""
    sample_type = perf_data.USUAL | perf_data.IDENTIFIER
    return perf_data.Event("cpu-clock", sample_type), perf_data.Event("page-faults", sample_type, config=2)
