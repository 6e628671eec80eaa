# SPDX-License-Identifier: MIT
"""Turns an x86-64 `--call-graph dwarf` recording of one event into the file that `-g` would have given.

Each user chain is rebuilt by following %rbp through the copy of the stack, as the kernel does. perf's
unwinding of the first file is then the truth for each sample of the second.
"""
import struct

SAMPLE, REGS_USER, STACK_USER = 9, 1 << 12, 1 << 13
WORDS_BEFORE_CHAIN = 0b11_1100_1111 | 1 << 16
EXCLUDE_CALLCHAIN_USER = 1 << 22
CONTEXT_USER = 2**64 - 512
BP, SP, IP, MAX_DEPTH = 6, 7, 8, 127


def word(data, offset):
    return struct.unpack_from("<Q", data, offset)[0]


def walk(registers, stack):
    chain, frame = [CONTEXT_USER, registers[IP]], registers[BP]
    while len(chain) <= MAX_DEPTH and 0 <= frame - registers[SP] <= len(stack) - 16:
        frame, return_address = struct.unpack_from("<QQ", stack, frame - registers[SP])
        chain.append(return_address)
    return chain


def convert_sample(record, sample_type, register_mask):
    at = head = 8 + 8 * (sample_type & WORDS_BEFORE_CHAIN).bit_count()
    chain = list(struct.unpack_from(f"<{word(record, at)}Q", record, at + 8))
    at += 8 + 8 * len(chain)
    registers = {}
    has_registers, at = word(record, at), at + 8
    for bit in range(64 if has_registers else 0):
        if register_mask >> bit & 1:
            registers[bit], at = word(record, at), at + 8
    size, at = word(record, at), at + 8
    if size:
        chain += walk(registers, record[at:at + word(record, at + size)])
        at += size + 8
    body = record[8:head] + struct.pack(f"<Q{len(chain)}Q", len(chain), *chain) + record[at:]
    return record[:6] + struct.pack("<H", 8 + len(body)) + body


def convert(data):
    _, attr_at, _, data_at, data_size = struct.unpack_from("<5Q", data, 16)
    sample_type, register_mask = word(data, attr_at + 24), word(data, attr_at + 80)
    result = bytearray(data[:data_at])
    struct.pack_into("<Q", result, attr_at + 24, sample_type & ~(REGS_USER | STACK_USER))
    struct.pack_into("<Q", result, attr_at + 40, word(data, attr_at + 40) & ~EXCLUDE_CALLCHAIN_USER)
    struct.pack_into("<QI", result, attr_at + 80, 0, 0)
    at, end = data_at, data_at + data_size
    while at < end:
        kind, _, size = struct.unpack_from("<IHH", data, at)
        record, at = data[at:at + size], at + size
        result += convert_sample(record, sample_type, register_mask) if kind == SAMPLE else record

    shift, features_at = len(result) - end, len(result)
    struct.pack_into("<Q", result, 48, data_size + shift)
    result += data[end:]
    for index in range(int.from_bytes(data[72:104], "little").bit_count()):
        slot = features_at + 16 * index
        struct.pack_into("<Q", result, slot, word(result, slot) + shift)
    return result
