# SPDX-License-Identifier: MIT
"""Builds recordings of tracepoints whose formats a test makes up."""
import dataclasses
import struct

import perf_data

COMMON_FIELDS = [("unsigned short common_type", "H"), ("unsigned char common_flags", "B"),
                 ("unsigned char common_preempt_count", "B"), ("int common_pid", "i")]
TYPE_TRACEPOINT = 2
SAMPLE_TYPE = perf_data.USUAL | perf_data.IDENTIFIER | perf_data.CPU | perf_data.RAW


@dataclasses.dataclass
class Tracepoint:
    """`fields` are pairs of a C declaration and a layout for struct. A __data_loc or __rel_loc
    field has the layout of one element, and takes bytes or a list."""
    name: str
    fields: list
    print_format: str

    def text(self, identity):
        lines, offset = [], 0
        for declaration, layout in COMMON_FIELDS + self.fields:
            size = 4 if "_loc " in declaration else struct.calcsize("<" + layout)
            lines.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{int(layout in 'bhiq')};\n")
            offset += size
        common, own = "".join(lines[:len(COMMON_FIELDS)]), "".join(lines[len(COMMON_FIELDS):])
        name = self.name.partition(":")[2]
        return f"name: {name}\nID: {identity}\nformat:\n{common}\n{own}\nprint fmt: {self.print_format}\n".encode()

    def payload(self, order, values):
        fields = COMMON_FIELDS + self.fields
        fixed_size = sum(4 if "_loc " in name else struct.calcsize(order + layout) for name, layout in fields)
        fixed = dynamic = b""
        for (declaration, layout), value in zip(fields, values, strict=True):
            if "_loc " in declaration:
                content = value + b"\0" if layout == "s" else struct.pack(order + layout * len(value), *value)
                base = len(fixed) + 4 if declaration.startswith("__rel_loc") else 0
                layout, value = "I", len(content) << 16 | fixed_size + len(dynamic) - base
                dynamic += content
            fixed += struct.pack(order + layout, *(value if isinstance(value, list) else [value]))
        return fixed + dynamic


class TraceRecording(perf_data.Recording):
    """`strings` maps addresses to the kernel's constant strings."""
    FIRST_ID = 300

    def __init__(self, *tracepoints, strings=None, long_size=8, **options):
        super().__init__(*(perf_data.Event(point.name, SAMPLE_TYPE, TYPE_TRACEPOINT, self.FIRST_ID + index)
                           for index, point in enumerate(tracepoints)), **options)
        self.tracepoints = tracepoints
        page = f"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n" \
               f"\tfield: local_t commit;\toffset:8;\tsize:{long_size};\tsigned:1;\n"
        systems = [point.name.partition(":")[0].encode() + b"\0" + self.pack("I", 1)
                   + self.sized("Q", point.text(self.FIRST_ID + index)) for index, point in enumerate(tracepoints)]
        constants = "".join(f'{address:#x} : "{text}"\n' for address, text in (strings or {}).items())
        self.features[perf_data.FEATURE_TRACING_DATA] = b"".join([
            b"\x17\x08\x44tracing0.6\0", self.pack("BBI", self.order == ">", long_size, 4096),
            b"header_page\0", self.sized("Q", page.encode()), b"header_event\0", self.sized("Q", b"# none\n"),
            self.pack("II", 0, len(systems)), *systems,
            self.sized("I", b""), self.sized("I", constants.encode()), self.sized("Q", b"")])

    def sized(self, layout, data):
        return self.pack(layout, len(data)) + data

    def hit(self, tracepoint, *values, pid=7, **more):
        """Appends a sample; `more` is as for sample()."""
        index = self.tracepoints.index(tracepoint)
        raw = tracepoint.payload(self.order, [self.FIRST_ID + index, 0, 0, pid, *values])
        self.sample(pid, event=index, raw=raw, **{"chain": [perf_data.USER, 0x1000], **more})
