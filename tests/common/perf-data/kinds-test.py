# SPDX-License-Identifier: MIT
"""Each kind of recording is read as stock perf reads it."""
import itertools
import os
import resource
import subprocess
import unittest

import harness
import perf_data as pd
from perf_data import KERNEL, USER, USER_DEFERRED, Event, Recording
from perf_oracle import FIELDS, by_perf, by_perfplug, lines_of, record_spin, script, spin

FORMS = list(itertools.product((False, True), repeat=2))  # big-endian?, pipe?


def saved(recording, pipe=False):
    return recording.write(harness.scratch() / "perf.data", pipe)


def with_a_process(*events, **options):
    recording = Recording(*events, **options)
    recording.comm(7, "app")
    recording.mmap(7, 0x400000, 0x1000, "/bin/app")
    return recording


class Comparing(unittest.TestCase):
    def check_as_perf(self, path, *options, fields=FIELDS):
        wanted = by_perf(path, *options, fields=fields)
        self.assertTrue(wanted)
        self.assertEqual(by_perfplug(path, *options, fields=fields), wanted)
        return wanted


class Recorded(Comparing):
    def test_file(self):
        self.check_as_perf(record_spin("-g"))

    def test_pipe_from_a_file_and_from_standard_input(self):
        path = record_spin("-g", pipe=True)
        wanted = self.check_as_perf(path)
        self.assertEqual(lines_of(script("-", input=path.read_bytes(), text=False).stdout.decode()), wanted)

    def test_zstd(self):
        self.check_as_perf(record_spin("-g", "-z", "-m", "4"))

    def test_zstd_in_a_pipe(self):
        self.check_as_perf(record_spin("-g", "-z", pipe=True))

    def test_threads_folder(self):
        for options in ([], ["-z"]):
            folder = record_spin("-g", "--threads", *options)
            wanted = self.check_as_perf(folder)
            self.assertEqual(by_perfplug(folder / "data"), wanted)

    def test_several_events(self):
        self.check_as_perf(record_spin("-g", event="cpu-clock,task-clock/period=700000/,page-faults"))

    def test_group_read(self):
        lines = self.check_as_perf(record_spin("--no-inherit", event="{cpu-clock,task-clock,page-faults}:S"))
        self.assertTrue(any("task-clock" in line for line in lines))

    def test_live_pipe(self):
        path = record_spin("-g", pipe=True)
        read_end, write_end = os.pipe()
        with subprocess.Popen(["dd", f"if={path}", "bs=61", "status=none"], stdout=write_end):
            os.close(write_end)
            got = by_perfplug("-", stdin=read_end)
        os.close(read_end)
        self.assertEqual(got, by_perf(path))

    def test_build_ids_in_all_three_places(self):
        harness.need("perf")
        plain, in_maps = record_spin("-g"), record_spin("-g", "--buildid-mmap")
        injected = harness.scratch() / "perf.data"
        with record_spin("-g", pipe=True).open("rb") as source, injected.open("wb") as output:
            harness.run("perf", "inject", "-b", stdin=source, stdout=output)
        symfs = harness.scratch()
        impostor = symfs / spin().relative_to("/")
        impostor.parent.mkdir(parents=True)
        harness.build(impostor, harness.DATA / "perf-data/spin.c", "-Wl,--build-id=0x" + "12" * 20)
        for path in (plain, in_maps, injected):
            self.assertIn(";leaf ", harness.perfplug("folded", "-i", path).stdout)
            self.assertNotIn(";leaf ", harness.perfplug("folded", "-i", path, "--symfs", symfs).stdout)


class Built(Comparing):
    def test_every_field_in_both_byte_orders(self):
        sample_type = (pd.USUAL | pd.IDENTIFIER | pd.ADDR | pd.ID | pd.STREAM_ID | pd.CPU | pd.RAW
                       | pd.BRANCH_STACK | pd.REGS_USER | pd.WEIGHT | pd.DATA_SRC)
        fields, texts = FIELDS + ",cpu,addr,weight,brstack,uregs", []
        for big_endian, pipe in FORMS:
            recording = with_a_process(Event(sample_type=sample_type, sample_regs_user=0b101), big_endian=big_endian)
            recording.sample(7, [USER, 0x400010, 0x400020], tid=8, cpu=3, addr=0x400777, period=9, raw=b"abcdef",
                             branches=[(0x400030, 0x400040, {"mispred": 1, "in_tx": 1, "cycles": 0x123})],
                             registers=[0x11, 0x22], weight=44)
            if not texts:
                texts.append(by_perf(saved(recording), fields=fields))
            self.assertEqual(by_perfplug(saved(recording, pipe), fields=fields), texts[0])

    def test_32_bit_big_endian_recorder(self):
        recording = with_a_process(Event("named", size=80), arch="ppc", big_endian=True)
        recording.sample(7, [USER, 0x400010])
        path = harness.scratch() / "perf.data"
        path.write_bytes(recording.as_file(long_size=4))
        self.assertIn("named", self.check_as_perf(path)[0])

    def test_attrs_of_every_age(self):
        for size, pipe in itertools.product((64, 72, 96, 136, 144, 256), (False, True)):
            events = [Event(name, pd.USUAL | pd.ID, size=size) for name in ("first", "second")]
            recording = Recording(*events)
            recording.sample(7, event=1)
            recording.sample(7, event=0)
            self.assertEqual(by_perfplug(saved(recording, pipe), "-G", fields="event"), ["second:", "first:"])

    def test_names_made_from_attrs(self):
        kinds = [(0, 0), (0, 9), (0, 77), (1, 2), (1, 99), (3, 0x10102), (3, 0x200), (3, 0x101), (3, 9), (4, 0x1c2)]
        flags = [{}, {"exclude_guest": 1}, {"exclude_kernel": 1, "exclude_hv": 1}, {"precise_ip": 2},
                 {"precise_ip": 1, "exclude_guest": 1, "exclude_user": 1}, {"exclude_host": 1}]
        events = [Event(None, pd.USUAL | pd.ID, type, config, flags=chosen)
                  for (type, config), chosen in itertools.product(kinds, flags)]
        recording = Recording(*events)
        for index in range(len(events)):
            recording.sample(7, event=index)
        self.check_as_perf(saved(recording), fields="tid,event")

    def test_an_update_renames_an_event(self):
        recording = Recording(Event("old", pd.USUAL | pd.ID), Event("other", pd.USUAL | pd.ID, ids=[5, 6]))
        recording.add(pd.EVENT_UPDATE, recording.words([2, 5]) + pd.text_field("new"))
        recording.sample(7, event=1)
        self.assertEqual(self.check_as_perf(saved(recording), fields="tid,event"), ["7 new:"])

    def test_tracepoints_named_by_tracing_data_or_event_type(self):
        text = b"name: tick\nID: 42\nformat:\n"
        for source in ("tracing data", "event type"):
            recording = Recording(Event(None, type=2, config=42))
            if source == "event type":
                recording.add(pd.EVENT_TYPE, recording.words([42]) + pd.text_field("timer:tick"))
            else:
                recording.features[pd.FEATURE_TRACING_DATA] = (
                    b"\x17\x08\x44tracing0.5\0\0\x08" + recording.pack("I", 4096) + b"header_page\0" + bytes(8)
                    + b"header_event\0" + bytes(8) + recording.pack("II", 0, 1) + b"timer\0"
                    + recording.pack("IQ", 1, len(text)) + text + bytes(8))
            recording.sample(7)
            self.assertEqual(by_perfplug(saved(recording, pipe=True), "-G", fields="event"), ["timer:tick:"])

    def test_rounds_late_records_and_records_without_a_time(self):
        recording = with_a_process()
        start = recording.time
        for times in ([50, 60, 10, 20], [], [70, 55, 55], [5, 90, 80], [85, None, 30], [100]):
            for number, time in enumerate(times):
                recording.sample(7, [USER, 0x400000 + number], time=start + time if time else 0)
            recording.finish_round()
        self.check_as_perf(saved(recording))
        self.assertIn("too late", script(saved(recording)).stderr)

    def test_old_file_without_times_on_other_records_stays_in_file_order(self):
        recording = with_a_process(Event(flags={"sample_id_all": 0}, size=64))
        recording.sample(7, [USER, 0x400010], time=2000)
        recording.comm(7, "renamed")
        recording.sample(7, [USER, 0x400020], time=1000)
        self.check_as_perf(saved(recording))

    def test_both_types_of_compressed_record(self):
        for (big_endian, pipe), kind in itertools.product(FORMS, (pd.COMPRESSED, pd.COMPRESSED2)):
            recording = with_a_process(big_endian=big_endian)
            for number in range(40):
                recording.sample(7, [USER, 0x400000 + number])
            wanted = by_perfplug(saved(recording))
            last = recording.records.pop()
            recording.compress(kind, chunk_size=101)
            recording.records.append(last)  # misaligned, after the first type
            done = script(saved(recording, pipe))
            self.assertEqual((len(wanted), lines_of(done.stdout)), (80, wanted))
            self.assertNotIn("damage", done.stderr)

    def test_counts_of_a_group_and_of_one_event(self):
        for extra in (0, pd.FORMAT_TIME_ENABLED | pd.FORMAT_TIME_RUNNING | pd.FORMAT_LOST):
            sample_type, read_format = pd.USUAL | pd.ID | pd.READ, pd.FORMAT_ID | extra
            group = Recording(*(Event(name, sample_type, read_format=read_format | pd.FORMAT_GROUP) for name in "ab"))
            single = Recording(Event("a", sample_type, read_format=read_format))
            for first, second in ((10, 5), (25, 5), (25, 5), (26, 9)):
                group.sample(7, counts=[(100, first), (101, second)])
                single.sample(7, counts=[(100, first)])
            self.assertEqual(self.check_as_perf(saved(group), fields="period,event"),
                             ["10 a:", "5 b:", "15 a:", "1 a:", "4 b:"])
            self.check_as_perf(saved(single), fields="period,event")

    def test_inherited_counters_count_for_each_thread(self):
        recording = Recording(Event("a", pd.USUAL | pd.READ, read_format=pd.FORMAT_ID, flags={"inherit": 1}))
        for tid, value in ((7, 10), (8, 3), (7, 14)):
            recording.sample(7, tid=tid, counts=[(100, value)])
        self.assertEqual(by_perfplug(saved(recording), fields="tid,period"), ["7 10", "8 3", "7 4"])

    def test_deferred_chains(self):
        for big_endian, pipe in FORMS:
            recording = Recording(Event(flags={"defer_callchain": 1}), big_endian=big_endian)
            for tid, address, cookie in ((7, 0xa1, 1), (8, 0xa2, 1), (7, 0xa3, 1), (9, 0xa4, 2), (6, 0xa5, 3)):
                recording.sample(tid, [KERNEL, address, USER_DEFERRED, cookie])
            recording.deferred_chain(8, 1, [USER, 0xb1])
            recording.deferred_chain(7, 1, [0xb2, 0xb3])
            recording.deferred_chain(9, 5, [0xb4])
            done = script(saved(recording, pipe), fields="tid,ip")
            self.assertEqual(" ".join(line.split()[0] for line in lines_of(done.stdout)),
                             "8 a2 b1 7 a1 b2 b3 7 a3 b2 b3 9 a4 0 6 a5 0")  # 0 is [truncated]
            self.assertIn("user stack of 2 samples never came", done.stderr)

    def test_a_deferred_chain_before_its_sample(self):
        recording = Recording(Event(flags={"defer_callchain": 1}))
        recording.deferred_chain(7, 1, [0xb1])
        recording.deferred_chain(8, 1, [0xb2])
        for tid, cookie in ((7, 1), (8, 1), (7, 2)):
            recording.sample(tid, [KERNEL, 0xa1, USER_DEFERRED, cookie])
        recording.deferred_chain(7, 2, [0xb3])
        done = script(saved(recording), fields="tid,ip")
        self.assertEqual(" ".join(line.split()[0] for line in lines_of(done.stdout)), "7 a1 b1 8 a1 b2 7 a1 b3")
        self.assertNotIn("never came", done.stderr)

    def test_a_deferred_chain_has_its_own_depth_limit(self):
        for depth, is_cut in ((126, False), (127, False), (509, False), (510, True)):
            recording = with_a_process(Event(flags={"defer_callchain": 1}, sample_max_stack=127))
            recording.sample(7, [KERNEL, 0xa1, USER_DEFERRED, 1])
            recording.deferred_chain(7, 1, [0x400010] * depth)
            self.assertEqual("[truncated]" in harness.perfplug("folded", "-i", saved(recording)).stdout, is_cut, depth)

    def test_branch_counters_that_another_event_of_the_group_asked_for(self):
        kind, counters, group_section = pd.IP | pd.TID | pd.ID | pd.CALLCHAIN | pd.BRANCH_STACK | pd.WEIGHT, 1 << 19, 17
        for big_endian, pipe in FORMS:
            recording = Recording(Event("leader", kind), Event("member", kind, branch_sample_type=counters),
                                  Event("alone", kind), big_endian=big_endian)
            recording.features[group_section] = recording.pack("I", 1) + recording.string("g") + recording.pack("II", 0, 2)
            for event, counts in ((0, [99]), (1, [99]), (2, [])):
                ip, thread, chain, branch = 0x10, 7 << 32 | 7, [2, USER, 0x10], [1, 0x20, 0x30, 0]
                recording.add(pd.SAMPLE, recording.words([ip, thread, 100 + event, *chain, *branch, *counts, 5]), pd.MODE_USER)
            harness.perfplug("repair", "-i", saved(recording, pipe), "-o", repaired := harness.scratch() / "out")
            for path in (saved(recording, pipe), repaired):
                self.assertEqual(script(path, "-G", fields="weight").stdout.split(), ["5"] * 3)

    def test_the_records_of_perf_sched_stats_are_known(self):
        for kind, is_known in ((85, True), (86, True), (87, False)):
            recording = with_a_process()
            recording.add(kind, bytes(8))
            self.assertEqual("unknown" not in script(saved(recording)).stderr, is_known)

    def test_kcore_folder_brings_the_kernels_names(self):
        start, folder = 0xffffffff81000000, harness.scratch()
        recording = Recording()
        recording.kernel_mmap(start, 0x1000)
        recording.sample(0, [KERNEL, start + 0x110])
        recording.write(folder / "data")
        (folder / "kcore_dir").mkdir()
        (folder / "kcore_dir/kallsyms").write_text(
            f"{start:x} T _text\n{start + 0x100:x} T from_the_folder\n{start + 0x200:x} T _etext\n")
        self.assertIn("from_the_folder", harness.perfplug("folded", "-i", folder).stdout)

    def test_what_the_kernel_and_we_left_out_is_told(self):
        recording = with_a_process()
        recording.add_timed(pd.LOST, recording.words([100, 30]))
        recording.add_timed(pd.LOST_SAMPLES, recording.words([30]), time=0)  # perf's count of the same
        recording.add_timed(pd.LOST_SAMPLES, recording.words([4]))
        recording.add_timed(pd.THROTTLE, recording.words([0, 100, 100]))
        recording.add(pd.AUXTRACE, recording.words([400000, 0, 0, 0, 0]), payload=b"\x09" * 400000)
        recording.add(99, bytes(8))
        recording.sample(7, [USER, 0x400010])
        done = script(saved(recording), fields="ip")
        self.assertEqual(lines_of(done.stdout), ["10"])
        for words in ("kernel lost 30 samples", "hardware lost 4 samples", "throttled sampling 1 time",
                      "400000 bytes of hardware trace", "--dlfilter", "1 record of unknown type"):
            self.assertIn(words, done.stderr)

    @unittest.skipIf(os.environ.get("PERFPLUG_SANITIZED"), "the sanitizer needs all the address space")
    def test_memory_does_not_grow_with_a_recording_that_has_no_rounds(self):
        recording = with_a_process(Event(sample_type=pd.USUAL | pd.RAW))
        recording.sample(7, [USER, 0x400010], raw=bytes(60000))
        path = harness.scratch() / "start"
        path.write_bytes(recording.as_pipe())
        (more := harness.scratch() / "more").write_bytes(recording.records[-1] * 100)
        limit = 300 << 20
        with subprocess.Popen(["cat", path, *[more] * 100], stdout=subprocess.PIPE) as writer:
            done = harness.perfplug("folded", "-i", "-", stdin=writer.stdout,
                                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)))
        self.assertEqual(list(harness.folded_stacks(done.stdout).values()), [10001])
