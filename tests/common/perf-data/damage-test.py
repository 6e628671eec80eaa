# SPDX-License-Identifier: MIT
"""What is no recording is refused clearly; of a damaged one, all that can be read comes out."""
import gzip
import os
import struct
import unittest

import harness
import perf_data as pd
from perf_data import USER, Event, Recording
from perf_oracle import by_perf, lines_of, record_spin, script

DATA_SIZE_OFFSET = 48


def saved(data):
    path = harness.scratch() / "perf.data"
    path.write_bytes(data)
    return path


def patched(data, offset, replacement):
    return data[:offset] + replacement + data[offset + len(replacement):]


def numbered(count, *events):
    """Samples whose thread ids count up from 1."""
    recording = Recording(*events)
    for number in range(1, count + 1):
        recording.sample(number, [USER, 0x400010])
    return recording


class Refused(unittest.TestCase):
    def check(self, path, words):
        done = script(path, status=1)
        self.assertEqual(done.stdout, "")
        self.assertIn(str(path), done.stderr)
        self.assertIn(words, done.stderr)

    def test_missing_and_empty(self):
        self.check(harness.scratch() / "absent", "no such file")
        self.check(saved(b""), "empty")
        self.check(harness.scratch(), "neither data nor perf.data")

    def test_foreign_files_are_named(self):
        self.check(saved(b"\x7fELF\2\1\1" + bytes(100)), "ELF")
        self.check(saved(gzip.compress(numbered(1).as_file())), "gzip")
        self.check(saved(b"app 7 1.0: 1 cpu-clock:\r\n\t10 main\n"), "text")
        self.check(saved(b"\1\2\3"), "not a perf recording")

    def test_unusable_headers(self):
        data = numbered(1).as_file()
        for size in (4, 12, 60, 150):
            self.check(saved(data[:size]), "header is cut off or damaged")
        for offset in (8, 16, 24, 32):
            self.check(saved(patched(data, offset, b"\xf0" * 8)), "header is cut off or damaged")
        self.check(saved(numbered(1).as_pipe()[:16]), "no event")

    def test_threads_folder_without_its_files(self):
        recording, folder = numbered(0), harness.scratch()
        recording.finish_round()
        recording.features[pd.FEATURE_DIR_FORMAT] = recording.words([1])
        recording.write(folder / "data")
        self.check(folder, "data.N files")
        for number in range(4097):
            (folder / f"data.{number}").touch()
        self.check(folder, "limit of 4096 data files")

    def test_too_many_events_or_ids(self):
        recording = numbered(0)
        for id_count, event_count in ((0, 65537), (8000, 525)):
            event = recording.record(pd.ATTR, recording.attr(Event()) + recording.words(range(id_count)))
            self.check(saved(recording.words([pd.MAGIC, 16]) + event * event_count), "limit of 65536 events or 4194304")


class Salvaged(unittest.TestCase):
    def check(self, data, threads, words):
        done = script(saved(data), "-G", fields="tid")
        self.assertEqual(lines_of(done.stdout), [str(number) for number in threads])
        self.assertIn(words, done.stderr)

    def test_killed_recorder(self):
        path = record_spin("-g")
        data = path.read_bytes()
        end = sum(struct.unpack_from("=QQ", data, DATA_SIZE_OFFSET - 8))
        done = script(saved(patched(data[:end], DATA_SIZE_OFFSET, bytes(8))), fields="comm,tid,time,ip,dso")
        self.assertEqual(lines_of(done.stdout), by_perf(path, fields="comm,tid,time,ip,dso"))
        self.assertIn("was killed", done.stderr)

    def test_cut_in_a_record(self):
        recording = numbered(5)
        for data in (recording.as_file(), recording.as_pipe()):
            self.check(data[:data.index(recording.records[3]) + 20], [1, 2, 3], "cut off")

    def test_cut_in_the_header_sections(self):
        self.check(numbered(2).as_file()[:-10], [1, 2], "lacks 1 header section")

    def test_unusable_sections(self):
        for number in (pd.FEATURE_BUILD_ID, pd.FEATURE_ARCH, pd.FEATURE_EVENT_DESC):
            recording = numbered(2)
            recording.features[number] = b"\xff" * 24
            self.check(recording.as_file(), [1, 2], f"header section {number} is damaged")

    def test_a_section_above_the_limit(self):
        recording, size, last_section = numbered(2), 257 << 20, 200
        recording.features[last_section] = b"section!"
        data = recording.as_file()
        path = saved(data.replace(recording.words([len(data) - 8, 8]), recording.words([len(data) - 8, size])))
        os.truncate(path, len(data) + size)
        done = script(path, "-G", fields="tid")
        self.assertEqual(lines_of(done.stdout), ["1", "2"])
        self.assertIn(f"header section {last_section} is damaged or too large", done.stderr)

    def test_samples_do_not_wait_for_a_deferred_chain_without_limit(self):
        for count, is_joined in ((500, True), (600, False)):
            recording = Recording(Event(sample_type=pd.USUAL | pd.RAW, flags={"defer_callchain": 1}))
            for _ in range(count):
                recording.sample(7, [pd.KERNEL, 0xa1, pd.USER_DEFERRED, 1], raw=bytes(60000))
            recording.deferred_chain(7, 1, [0xb1])
            done = harness.perfplug("folded", "-i", saved(recording.as_file()))
            self.assertEqual(sum(harness.folded_stacks(done.stdout).values()), count)
            self.assertEqual("never came" not in done.stderr, is_joined)

    def test_a_hole_among_the_records(self):
        for filling in (b"\0", b"\xff"):
            recording = numbered(12)
            recording.records[3:5] = [filling * 300001]
            self.check(recording.as_file(), [1, 2, 3, *range(6, 13)], "300001 bytes of damaged data")

    def test_a_chain_longer_than_its_record(self):
        recording = numbered(3)
        recording.records[1] = patched(recording.records[1], 40, recording.words([2**61]))
        self.check(recording.as_file(), [1, 3], "1 malformed record")

    def test_a_sample_of_no_event(self):
        recording = numbered(1, Event("a", pd.USUAL | pd.ID), Event("b", pd.USUAL | pd.ID))
        recording.sample(2, id=999)
        self.check(recording.as_file(), [1], "1 sample of events that the header doesn't list")

    def test_damaged_chunk(self):
        recording = numbered(6)
        size, last = len(recording.records[0]), recording.records.pop()
        recording.compress(chunk_size=size)
        recording.records[2] = patched(recording.records[2], 8, b"\xff\xff\xff")
        recording.records.append(last)
        self.check(recording.as_file(), [1, 2, 6], "3 compressed chunks")

    def test_a_window_above_the_limit(self):
        recording = numbered(1)
        recording.compress()
        recording.records[0] = patched(recording.records[0], 13, bytes([(30 - 10) << 3]))
        self.check(recording.as_file(), [], "limit of 128 MiB")

    def test_a_folders_files_share_two_gibibytes_of_windows(self):
        header, recording, folder = numbered(0), numbered(1), harness.scratch()
        recording.compress()
        header.finish_round()
        header.features |= recording.features | {pd.FEATURE_DIR_FORMAT: header.words([1])}
        header.write(folder / "data")
        for number in range(31):
            (folder / f"data.{number}").write_bytes(patched(recording.records[0], 13, bytes([(27 - 10) << 3])))
        self.assertIn("limit of 64 MiB for each file", script(folder).stderr)

    def test_build_ids_above_the_limit(self):
        recording = numbered(1)
        recording.build_id("/first", "ab" * 20)
        entry = recording.features[pd.FEATURE_BUILD_ID]
        recording.build_id("/number__" + "x" * 60000, "ab" * 20)
        long = recording.features[pd.FEATURE_BUILD_ID][len(entry):]
        for count, is_left_out in (1000, False), (1200, True):
            recording.features[pd.FEATURE_BUILD_ID] = b"".join(long.replace(b"number__", b"%08d" % n) for n in range(count))
            done = script(saved(recording.as_file()), "-G", fields="tid")
            self.assertEqual((lines_of(done.stdout), "section" in done.stderr), (["1"], is_left_out), done.stderr)

    def test_a_payload_above_the_limit(self):
        recording = numbered(1)
        recording.add(pd.AUXTRACE, recording.words([2**62, 0, 0, 0, 0]))
        self.check(recording.as_pipe(), [1], "above the size limit")
