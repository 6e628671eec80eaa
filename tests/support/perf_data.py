# SPDX-License-Identifier: MIT
"""Builds recordings record by record, in either byte order, as a file or a pipe.

    recording = Recording()                       # x86-64, one cpu-clock event with chains
    recording.comm(7, "app")
    recording.mmap(7, 0x400000, 0x1000, "/bin/app")
    recording.sample(7, [USER, 0x400010, 0x400020])
    recording.write(path)                         # or write(path, pipe=True)

Each record gets a later time than the one before it, unless it is given one.
"""
import dataclasses
import pathlib
import struct

# Context words of a chain.
HYPERVISOR, KERNEL, USER, USER_DEFERRED = (2**64 - n for n in (32, 128, 512, 640))
# Bits of sample_type.
(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER) = (1 << bit for bit in range(17))
USUAL = IP | TID | TIME | PERIOD | CALLCHAIN
# Bits of read_format.
FORMAT_TIME_ENABLED, FORMAT_TIME_RUNNING, FORMAT_ID, FORMAT_GROUP, FORMAT_LOST = (1 << bit for bit in range(5))
# Types of record.
MMAP, LOST, COMM, EXIT, THROTTLE, UNTHROTTLE, FORK, _, SAMPLE, MMAP2 = range(1, 11)
LOST_SAMPLES, KSYMBOL, DEFERRED_CHAIN = 13, 17, 22
ATTR, EVENT_TYPE, TRACING_DATA, BUILD_ID, FINISHED_ROUND = range(64, 69)
AUXTRACE, EVENT_UPDATE, FEATURE, COMPRESSED, COMPRESSED2 = 71, 78, 80, 81, 83
# Header sections.
(FEATURE_TRACING_DATA, FEATURE_BUILD_ID, FEATURE_HOSTNAME, FEATURE_OSRELEASE, _, FEATURE_ARCH,
 FEATURE_NRCPUS) = range(1, 8)
FEATURE_EVENT_DESC, FEATURE_AUXTRACE, FEATURE_DIR_FORMAT, FEATURE_COMPRESSED = 12, 18, 24, 27
FEATURE_CLOCK_DATA, FEATURE_E_MACHINE, FEATURE_CLN_SIZE, FEATURE_CODE_NAMES = 29, 33, 34, 252
# Bits of a record's misc.
MODE_KERNEL, MODE_USER, MISC_EXEC, MISC_MMAP_DATA, MISC_MMAP_BUILD_ID, MISC_BUILD_ID_SIZE = (
    1, 2, 1 << 13, 1 << 13, 1 << 14, 1 << 15)
MODE_GUEST_KERNEL = 4

# The bit fields of perf_event_attr and perf_branch_entry: their first bit and their width.
ATTR_FLAGS = {"inherit": (1, 1), "exclude_user": (4, 1), "exclude_kernel": (5, 1), "exclude_hv": (6, 1),
              "freq": (10, 1), "precise_ip": (15, 2), "sample_id_all": (18, 1), "exclude_host": (19, 1),
              "exclude_guest": (20, 1), "exclude_callchain_user": (22, 1), "defer_callchain": (38, 1),
              "defer_output": (39, 1)}
BRANCH_FLAGS = {"mispred": (0, 1), "predicted": (1, 1), "in_tx": (2, 1), "abort": (3, 1), "cycles": (4, 16)}
MAGIC, FILE_HEADER_SIZE = 0x32454C4946524550, 104
REPAIRED_MARK, UNSAMPLED = 0x70667231, 0xe10


def padded(data, unit=8):
    return data + bytes(-len(data) % unit)


def text_field(text, unit=8):
    return padded((text if isinstance(text, bytes) else text.encode()) + b"\0", unit)


@dataclasses.dataclass
class Event:
    """Several events need IDENTIFIER or ID in their sample_type. A name of None is not stored."""
    name: str | None = "cpu-clock"
    sample_type: int = USUAL
    type: int = 1
    config: int = 0
    period: int = 1
    read_format: int = 0
    branch_sample_type: int = 0
    sample_regs_user: int = 0
    sample_stack_user: int = 0
    sample_max_stack: int = 0
    flags: dict = dataclasses.field(default_factory=dict)  # see ATTR_FLAGS
    is_repaired: bool = False
    size: int = 128
    ids: list | None = None  # by default one: 100 plus the event's index


class Recording:
    def __init__(self, *events, arch="x86_64", big_endian=False, release="6.1.0"):
        self.order = ">" if big_endian else "<"
        self.events = [dataclasses.replace(event, ids=[100 + index] if event.ids is None else event.ids)
                       for index, event in enumerate(events or [Event()])]
        self.records = []
        self.time = 10**9
        self.features = {FEATURE_HOSTNAME: self.string("host"), FEATURE_OSRELEASE: self.string(release)}
        if arch:
            self.features[FEATURE_ARCH] = self.string(arch)

    # ---- Pieces ----

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text):
        field = text_field(text, 64)
        return self.pack("I", len(field)) + field

    def bit_fields(self, places, values):
        shift = (lambda bit, width: 64 - bit - width) if self.order == ">" else (lambda bit, width: bit)
        return sum(value << shift(*places[name]) for name, value in values.items())

    def attr(self, event):
        flags = self.bit_fields(ATTR_FLAGS, {"sample_id_all": 1, **event.flags})
        whole = self.pack("IIQQQQQI20xQQI16xH", event.type, event.size, event.config, event.period,
                          event.sample_type, event.read_format, flags, REPAIRED_MARK * event.is_repaired,
                          event.branch_sample_type, event.sample_regs_user, event.sample_stack_user, event.sample_max_stack)
        return whole.ljust(event.size, b"\0")[:event.size]

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def tick(self, time):
        if time is None:
            self.time += 1000
        return self.time if time is None else time

    def fields(self, event, wanted, pid, tid, time, cpu, **more):
        """Those of the one-word fields `wanted` that the event has."""
        identity = more.get("id", event.ids[0] if event.ids else 0)
        values = {TID: self.pack("ii", pid, pid if tid is None else tid), CPU: self.pack("II", cpu, 0)}
        numbers = {IDENTIFIER: identity, ID: identity, STREAM_ID: identity, TIME: self.tick(time),
                   IP: more.get("ip", 0), ADDR: more.get("addr", 0), PERIOD: more.get("period", 0)}
        return b"".join(values.get(bit) or self.pack("Q", numbers[bit])
                        for bit in wanted if event.sample_type & bit)

    # ---- Records; each method appends one ----

    def add(self, kind, body=b"", misc=0, payload=b""):
        self.records.append(self.record(kind, body, misc) + payload)

    def add_timed(self, kind, body, misc=0, pid=0, tid=None, time=None, cpu=0, event=0):
        """A record of the kernel, which ends with its thread, time and event."""
        source = self.events[event]
        if source.flags.get("sample_id_all", 1):
            body += self.fields(source, (TID, TIME, ID, STREAM_ID, CPU, IDENTIFIER), pid, tid, time, cpu)
        self.add(kind, body, misc)

    def comm(self, pid, name, tid=None, is_exec=False, **when):
        body = self.pack("ii", pid, pid if tid is None else tid) + text_field(name)
        self.add_timed(COMM, body, MISC_EXEC if is_exec else 0, pid, tid, **when)

    def fork(self, pid, parent, tid=None, parent_tid=None, time=None, kind=FORK, misc=0):
        time = self.tick(time)
        body = self.pack("iiiiQ", pid, parent, tid or pid, parent_tid or parent, time)
        self.add_timed(kind, body, misc, pid, tid, time)

    def exit(self, pid, parent=1, **more):
        self.fork(pid, parent, kind=EXIT, **more)

    def mmap(self, pid, start, size, path, offset=0, build_id=None, executable=True, inode=0, generation=0, **when):
        """`build_id` is in hex, and goes into the record in place of `inode`."""
        identity = bytes.fromhex(build_id or "")
        file = self.pack("B3x20s", len(identity), identity) if build_id else self.words([0, inode, generation])
        body = self.pack("iiQQQ24sII", pid, pid, start, size, offset, file, 5 if executable else 3, 2)
        misc = MODE_USER | (MISC_MMAP_BUILD_ID if build_id else 0) | (0 if executable else MISC_MMAP_DATA)
        self.add_timed(MMAP2, body + text_field(path), misc, pid, **when)

    def kernel_mmap(self, start, size, path="[kernel.kallsyms]_text", offset=None):
        """The kernel itself, whose offset is the address of the symbol in its name, or a module."""
        if offset is None:
            offset = start if path.startswith("[kernel") else 0
        body = self.pack("iiQQQ", -1, 0, start, size, offset) + text_field(path)
        self.add_timed(MMAP, body, MODE_KERNEL, time=0)

    def ksymbol(self, address, size, name, is_bpf=True, is_removal=False, **when):
        body = self.pack("QIHH", address, size, 1 if is_bpf else 2, is_removal) + text_field(name)
        self.add_timed(KSYMBOL, body, **when)

    def sample(self, pid, chain=(), *, tid=None, time=None, cpu=0, event=0, mode=None, ip=None, period=1,
               counts=(), raw=b"", branches=(), registers=(), stack=b"", abi=2, weight=0, data_src=0, **more):
        """`counts`: (id, value) pairs. `branches`: (from, to, {flag: value}). `more`: id, addr."""
        source = self.events[event]
        if ip is None:
            ip = next((word for word in chain if word < 2**64 - 4095), 0)
        if mode is None:
            mode = MODE_KERNEL if chain and chain[0] == KERNEL else MODE_USER
        body = self.fields(source, (IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM_ID, CPU, PERIOD),
                           pid, tid, time, cpu, ip=ip, period=period, **more)
        raw = padded(bytes(4) + raw)[4:]
        dump = padded(stack).ljust(source.sample_stack_user, b"\0") if stack else b""
        entries = [word for start, end, flags in branches
                   for word in (start, end, self.bit_fields(BRANCH_FLAGS, flags))]
        rest = {
            READ: self.counts(source.read_format, counts),
            CALLCHAIN: self.words([len(chain), *chain]),
            RAW: self.pack("I", len(raw)) + raw,
            BRANCH_STACK: self.words([len(branches), *entries]),
            REGS_USER: self.words([abi, *registers] if registers else [0]),
            STACK_USER: self.words([len(dump)]) + (dump + self.words([len(stack)]) if dump else b""),
            WEIGHT: self.words([weight]),
            DATA_SRC: self.words([data_src]),
        }
        self.add(SAMPLE, body + b"".join(part for bit, part in rest.items() if source.sample_type & bit), mode)

    def counts(self, read_format, counts):
        times = [0] * (read_format & (FORMAT_TIME_ENABLED | FORMAT_TIME_RUNNING)).bit_count()
        lost = [0] if read_format & FORMAT_LOST else []
        if read_format & FORMAT_GROUP:
            return self.words([len(counts), *times, *(word for id, value in counts for word in (value, id, *lost))])
        return b"".join(self.words([value, *times, id, *lost]) for id, value in counts)

    def deferred_chain(self, pid, cookie, chain, **when):
        self.add_timed(DEFERRED_CHAIN, self.words([cookie, len(chain), *chain]), MODE_USER, pid, **when)

    def lost(self, count, **when):
        self.add_timed(LOST, self.words([self.events[0].ids[0], count]), **when)

    def finish_round(self):
        self.add(FINISHED_ROUND)

    def build_id(self, path, hex_id, mode=MODE_USER):
        """Goes into the header of a file, and before the other records of a pipe."""
        identity = bytes.fromhex(hex_id)
        body = self.pack("i20sB3x", -1, identity, len(identity)) + text_field(path, 64) + bytes(4)
        entry = self.record(BUILD_ID, body, mode | MISC_BUILD_ID_SIZE)
        self.features[FEATURE_BUILD_ID] = self.features.get(FEATURE_BUILD_ID, b"") + entry

    def compress(self, kind=COMPRESSED, chunk_size=500):
        """Replaces the records so far with chunks of one zstd frame that is never ended."""
        data = b"".join(self.records)
        self.records = []
        # zstd's raw blocks need no compressor: the frame's header, then a size and the bytes.
        frame_header = bytes.fromhex("28b52ffd0058")
        for start in range(0, len(data), chunk_size):
            block = data[start:start + chunk_size]
            chunk = (b"" if start else frame_header) + (len(block) << 3).to_bytes(3, "little") + block
            self.add(kind, self.words([len(chunk)]) + padded(chunk) if kind == COMPRESSED2 else chunk)
        self.features[FEATURE_COMPRESSED] = self.pack("5I", 0, 1, 1, 1, 1 << 20)

    # ---- The whole ----

    def sections(self):
        described = [self.attr(event) + self.pack("I", len(event.ids)) + self.string(event.name)
                     + self.words(event.ids) for event in self.events if event.name is not None]
        names = {FEATURE_EVENT_DESC: self.pack("II", len(described), self.events[0].size) + b"".join(described)}
        return dict(sorted({**(names if described else {}), **self.features}.items()))

    def as_pipe(self):
        parts = [self.words([MAGIC, 16])]
        parts += [self.record(ATTR, self.attr(event) + self.words(event.ids)) for event in self.events]
        for number, section in self.sections().items():
            if number == FEATURE_TRACING_DATA:
                parts.append(self.record(TRACING_DATA, self.pack("I4x", len(padded(section)))) + padded(section))
            elif number == FEATURE_BUILD_ID:
                parts.append(section)
            else:
                parts.append(self.record(FEATURE, self.words([number]) + padded(section)))
        parts += [self.record(EVENT_UPDATE, self.words([2, event.ids[0]]) + text_field(event.name))
                  for event in self.events if event.name is not None and event.ids]
        return b"".join(parts + self.records)

    def as_file(self, long_size=8):
        """`long_size`: that of the recorder, which shapes the bitmap of sections."""
        ids = attrs = b""
        for event in self.events:
            attrs += self.attr(event) + self.words([FILE_HEADER_SIZE + len(ids), 8 * len(event.ids)])
            ids += self.words(event.ids)
        data, sections = b"".join(self.records), self.sections()
        data_offset = FILE_HEADER_SIZE + len(ids) + len(attrs)
        table, offset = b"", data_offset + len(data) + 16 * len(sections)
        for section in sections.values():
            table += self.words([offset, len(section)])
            offset += len(section)
        bitmap = sum(1 << number for number in sections).to_bytes(32, "little")
        if self.order == ">":
            bitmap = b"".join(bitmap[at:at + long_size][::-1] for at in range(0, len(bitmap), long_size))
        header = self.words([MAGIC, FILE_HEADER_SIZE, self.events[0].size + 16, FILE_HEADER_SIZE + len(ids),
                             len(attrs), data_offset, len(data), 0, 0])
        return b"".join([header, bitmap, ids, attrs, data, table, *sections.values()])

    def write(self, path, pipe=False):
        pathlib.Path(path).write_bytes(self.as_pipe() if pipe else self.as_file())
        return path


@dataclasses.dataclass
class Contents:
    """A file or pipe taken apart, without decompressing or sorting anything."""
    order: str
    records: list  # (type, bytes) pairs
    attrs: list  # a pipe has records instead of these and of the sections
    sections: dict


def take_apart(data):
    order = "<" if data.startswith(b"PERFILE2") else ">"
    contents = Contents(order, [], [], {})

    def unpack(layout, offset):
        return struct.unpack_from(order + layout, data, offset)

    at, end = 16, len(data)
    if unpack("Q", 8) != (16,):
        entry_size, attrs_offset, attrs_size, at, size = unpack("5Q", 16)
        end = at + size
        contents.attrs = [data[start:start + entry_size - 16]
                          for start in range(attrs_offset, attrs_offset + attrs_size, entry_size)]
        bitmap = unpack("4Q", 72)
        for index, number in enumerate(bit for bit in range(256) if bitmap[bit // 64] >> bit % 64 & 1):
            offset, size = unpack("2Q", end + 16 * index)
            contents.sections[number] = data[offset:offset + size]
    while at < end:
        kind, _, size = unpack("IHH", at)
        if kind in (TRACING_DATA, AUXTRACE):
            size += unpack("I" if kind == TRACING_DATA else "Q", at + 8)[0]
        contents.records.append((kind, data[at:at + size]))
        at += size
    return contents
