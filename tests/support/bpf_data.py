# SPDX-License-Identifier: MIT
"""Puts BPF programs into a perf_data.Recording, laid out as the kernel and perf do it."""
import dataclasses

import perf_data

BPF_EVENT, PROG_LOAD = 18, 1
FEATURE_BPF_PROG_INFO, FEATURE_BPF_BTF = 25, 26
BTF_MAGIC, BTF_HEADER_SIZE, BTF_KIND_FUNC = 0xEB9F, 24, 12
INFO_SIZE = 232
# All but the translated instructions and the map ids, as perf asks.
ARRAYS = 0b111111001


@dataclasses.dataclass
class Function:
    name: str
    address: int
    code: bytes
    lines: list = dataclasses.field(default_factory=list)  # (offset, number, text)


@dataclasses.dataclass
class Program:
    id: int
    functions: list
    file: str | None = "src/prog.bpf.c"  # None: without BTF
    type: int = 6
    tag: bytes = bytes(range(8))

    def symbol(self, function):
        return f"bpf_prog_{self.tag.hex()}_{function.name}"


def load(recording, program, time=None, pid=7, names=None):
    """The records that the kernel writes; time 0 is for a program that was there already."""
    for function, name in zip(program.functions, names or map(program.symbol, program.functions)):
        recording.ksymbol(function.address, len(function.code), name, time=time, pid=pid)
    body = recording.pack("HHI8s", PROG_LOAD, 0, program.id, program.tag)
    recording.add_timed(BPF_EVENT, body, time=time, pid=pid)


def unload(recording, program):
    for function in program.functions:
        recording.ksymbol(function.address, len(function.code), program.symbol(function), is_removal=True)


def btf_and_records(recording, program):
    """The raw BTF, and the func_info and line_info records that point into it."""
    strings = bytearray(1)

    def offset_of(text):
        strings.extend(text.encode(errors="surrogateescape") + b"\0")
        return strings.rindex(0, 0, -1) + 1

    file = offset_of(program.file)
    types = b"".join(recording.pack("III", offset_of(function.name), BTF_KIND_FUNC << 24, 0)
                     for function in program.functions)
    functions = [recording.pack("II", index, index + 1) for index in range(len(program.functions))]
    lines = [recording.pack("IIII", 0, file, offset_of(text), number << 10 | 5)
             for function in program.functions for _, number, text in function.lines]
    header = recording.pack("HBBIIIII", BTF_MAGIC, 1, 0, BTF_HEADER_SIZE, 0, len(types), len(types), len(strings))
    return header + types + strings, functions, lines


def info_block(recording, program, functions, lines, info_size):
    data = bytearray()

    def place(array):
        offset = len(data)
        data.extend(perf_data.padded(array))
        return offset

    count, code = len(program.functions), b"".join(function.code for function in program.functions)
    addresses = [function.address + offset for function in program.functions for offset, _, _ in function.lines]
    info = recording.pack(
        "II8sIIQ32x16s24xIIQQIIQIIQQIIIIQ", program.type, program.id, program.tag, len(code), 0, place(code),
        program.functions[0].name.encode()[:15], count, count,
        place(recording.words([function.address for function in program.functions])),
        place(recording.pack(f"{count}I", *(len(function.code) for function in program.functions))),
        program.id if program.file else 0, 8, place(b"".join(functions)), len(functions), len(lines),
        place(b"".join(lines)), place(recording.words(addresses)), len(addresses), 16, 8, count,
        place(program.tag * count))
    return recording.pack("IIQ", info_size, len(data), ARRAYS) + info.ljust(info_size, b"\0")[:info_size] + data


def store(recording, *programs, info_size=INFO_SIZE):
    """The two header sections."""
    infos, btfs = [], []
    for program in programs:
        btf, functions, lines = btf_and_records(recording, program) if program.file else (b"", [], [])
        infos.append(info_block(recording, program, functions, lines, info_size))
        if btf:
            btfs.append(recording.pack("II", program.id, len(btf)) + btf)
    for number, entries in ((FEATURE_BPF_PROG_INFO, infos), (FEATURE_BPF_BTF, btfs)):
        recording.features[number] = recording.pack("I", len(entries)) + b"".join(entries)
