# SPDX-License-Identifier: MIT
"""What readelf and the bytes of a binary say of a frame-pointer chain, on each architecture that we record.

A row is readelf's: {"CFA": "rbp+16", "rbp": "c-16", "ra": "c-8"}, without the registers that are unsaved.
"""
import bisect
import dataclasses
import functools
import re
import subprocess
from collections.abc import Callable


@dataclasses.dataclass
class Architecture:
    call: bytes  # a pattern for the bytes before a return address
    has_frame: Callable  # whether the next entry of the chain is this function's return address
    frame_pointer: str = ""  # if it can be used for data
    stale_slots: Callable = lambda row: ()  # the entries that may be left over, if the leaf has this row
    signal_slots: int = 0  # how many more may be, if the leaf is a signal's handler and has no frame


def x86_has_frame(row, register, size):
    """gcc describes a frame that it has realigned by expressions, as a signal's trampoline does all registers."""
    return row.get("CFA") == f"{register}+{2 * size}" or (row.get(register), row.get("ra")) == ("exp", f"c-{size}")


def is_return_address_saved(row):
    return row.get("ra", "").startswith("c")


def powerpc_stale_slots(row):
    """Entry 1 is the link register, and entry 2 the slot in which the leaf would save it."""
    return (1,) if is_return_address_saved(row) else () if row.get("CFA", "r1+0") == "r1+0" else (2,)


def s390_has_frame(row):
    return not row.get("CFA", "+160").endswith("+160")


# A call to a fixed place, through a register, and through memory with or without a displacement.
X86_CALL = rb"\xe8.{4}|\xff[\xd0-\xd7\x10-\x13\x16\x17]|\xff[\x50-\x53\x55-\x57].|\xff[\x15\x90-\x93\x95-\x97].{4}"

# By e_machine and byte order.
ARCHITECTURES = {
    (62, "little"): Architecture(X86_CALL, lambda row: x86_has_frame(row, "rbp", 8), "rbp"),
    (3, "little"): Architecture(X86_CALL, lambda row: x86_has_frame(row, "ebp", 4), "ebp"),
    # bl and blr
    (183, "little"): Architecture(rb"...[\x94-\x97]|..\x3f\xd6", lambda row: "x29" in row and "ra" in row, signal_slots=1),
    # bl and bctrl
    (21, "little"): Architecture(rb"...[\x48-\x4b]|\x21\x04\x80\x4e",
                                 lambda row: is_return_address_saved(row) and row["CFA"] != "r1+0",
                                 stale_slots=powerpc_stale_slots, signal_slots=2),
    # brasl and basr. CFI doesn't show whether a leaf has stored its back chain yet.
    (22, "big"): Architecture(rb"\xc0\xe5.{4}|\x0d[\xe0-\xef]", lambda row: s390_has_frame(row) and "ra" in row,
                              stale_slots=lambda row: (1,) if s390_has_frame(row) else ()),
}


def readelf(*arguments):
    return subprocess.run(["readelf", "-W", *arguments], capture_output=True, text=True).stdout


class Binary:
    """Places are offsets in the file."""

    def __init__(self, path, architecture):
        self.path, self.architecture = path, architecture

    @functools.cached_property
    def segments(self):
        return [[int(word, 16) for word in match] for match in
                re.findall(r"LOAD +(\S+) (\S+) \S+ (\S+)", readelf("-l", self.path))]

    @functools.cached_property
    def functions(self):
        """Sorted (start, end, the text of its rows)."""
        entries = readelf("--debug-dump=frames-interp,no-follow-links", self.path).split("\n\n")
        return sorted((int(match[1], 16), int(match[2], 16), entry[match.end():]) for entry in entries
                      if (match := re.search(r" FDE \S+ pc=(\w+)\.\.(\w+)\n?", entry)))

    @functools.cache
    def row_at(self, offset):
        """None where there is no CFI."""
        address = next((to + offset - start for start, to, size in self.segments if 0 <= offset - start < size), -1)
        index = bisect.bisect(self.functions, address, key=lambda function: function[0]) - 1
        if index < 0 or address >= self.functions[index][1]:
            return None
        # A register that is kept in another reads "r16 (f0)".
        names, *rows = [line.split() for line in re.sub(r" \(\w+\)", "", self.functions[index][2]).strip().split("\n")]
        earlier = [row for row in rows if int(row[0], 16) <= address]
        return {name: rule for name, rule in zip(names[1:], earlier[-1][1:]) if rule != "u"} if earlier else {}

    @functools.cache
    def follows_call(self, offset):
        with open(self.path, "rb") as file:
            file.seek(max(offset - 6, 0))
            return bool(re.search(rb"(%s)\Z" % self.architecture.call, file.read(6), re.S))

    def has_frame(self, offset):
        return self.architecture.has_frame(self.row_at(offset) or {})

    def keeps_frame_pointer(self, offset):
        return (row := self.row_at(offset)) is not None and self.architecture.frame_pointer not in row

    def stale_slots(self, offset):
        return self.architecture.stale_slots(self.row_at(offset) or {})


@functools.cache
def binary_at(path):
    """None unless that is a compiler's ELF file, for an architecture in the table."""
    try:
        with open(path, "rb") as file:
            header = file.read(20)
    except OSError:
        return None
    if not header.startswith(b"\x7fELF") or "jitted-" in path:
        return None
    order = "big" if header[5] == 2 else "little"
    architecture = ARCHITECTURES.get((int.from_bytes(header[18:], order), order))
    return architecture and Binary(path, architecture)
