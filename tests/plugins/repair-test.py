# SPDX-License-Identifier: MIT
"""`perfplug repair`, with stock perf as the reader of what it writes."""
import collections
import json
import random
import stat
import struct
import unittest

import call_graph
import harness
import perf_data as pd
from perf_data import KERNEL, USER, USER_DEFERRED, Event, Recording
from perf_oracle import by_perf, by_perfplug, record_spin

ATTRS_OFFSET = 24  # in the file's header
SAMPLE_TYPE_OFFSET, WAKEUP_EVENTS_OFFSET = 24, 48  # in an attr
REPAIRED_MARK = 0x70667231


def repaired(path, *options):
    output = harness.scratch() / "repaired.data"
    harness.perfplug("repair", "-i", path, "-o", output, *options)
    return output


def repaired_in_a_pipe(path):
    output = harness.scratch() / "repaired.pipe"
    output.write_bytes(harness.perfplug("repair", "-i", "-", input=path.read_bytes(), text=False).stdout)
    return output


def saved(recording, pipe=False):
    return recording.write(harness.scratch() / "perf.data", pipe)


def contents(path):
    return pd.take_apart(path.read_bytes())


def callers_of_leaf(path):
    """How often stock perf sees each row of three callers."""
    text = harness.run("perf", "script", "--force", "-i", path, "--no-inline", "-F", "ip,sym").stdout
    stacks = ([line.split()[1] for line in block.strip().splitlines()] for block in text.split("\n\n"))
    return collections.Counter(tuple(stack[1:4]) for stack in stacks if stack[:1] == ["leaf"])


def random_recording(seed):
    chance = random.Random(seed)
    sample_type = pd.USUAL | pd.IDENTIFIER | chance.choice([0, pd.RAW | pd.WEIGHT, pd.REGS_USER | pd.DATA_SRC])
    recording = Recording(Event("a", sample_type, sample_regs_user=1),
                          Event("b", sample_type & ~pd.CALLCHAIN, sample_regs_user=1),
                          big_endian=seed % 2, arch=chance.choice(["x86_64", "ppc64", "aarch64"]))
    recording.mmap(7, 0x400000, 0x1000, "/absent")
    for _ in range(200):
        user = [USER, *(0x400000 + chance.randrange(0x1000) for _ in range(chance.randrange(1, 6)))]
        chain = chance.choice([user, user, [KERNEL, 0xffffffff81000010, *user], []])
        recording.sample(7, chain, event=chance.randrange(2), period=chance.randrange(1, 99), registers=[5],
                         time=recording.tick(None) + chance.randrange(9000), raw=b"x" * 9, weight=3)
        if chance.random() < 0.1:
            recording.comm(7, f"name{chance.randrange(9)}")
        if chance.random() < 0.1:
            recording.finish_round()
    return recording


class RealRecordings(unittest.TestCase):
    def check_whole_in_perf(self, path):
        callers = callers_of_leaf(path)
        self.assertGreater(callers.total(), 20)
        self.assertEqual(list(callers), [("middle", "outer", "main")])

    def test_perf_sees_the_caller_of_a_frameless_leaf(self):
        harness.need_plugin("callchain")
        source = record_spin("-g")
        for path in (repaired(source), repaired_in_a_pipe(source)):
            self.check_whole_in_perf(path)
            self.assertEqual(harness.perfplug("folded", "-i", path).stdout,
                             harness.perfplug("folded", "-i", source).stdout)
            report = harness.run("perf", "report", "--force", "--stdio", "--no-inline", "-g", "folded,caller",
                                 "-i", path)
            self.assertIn("main;outer;middle;leaf", report.stdout)

    def test_dwarf_samples_become_small_plain_chains(self):
        harness.need_plugin("unwind")
        source = record_spin("--call-graph", "dwarf", "-F", "2000")
        path = repaired(source)
        self.check_whole_in_perf(path)
        self.assertLess(path.stat().st_size * 20, source.stat().st_size)
        self.assertEqual(repaired(path).read_bytes(), path.read_bytes())

    def test_verdicts_and_reasons_survive_so_that_twice_is_the_same_as_once(self):
        def faults(*arguments):
            samples = collections.Counter()
            for cause in json.loads(harness.perfplug("health", "--json", *arguments).stdout)["causes"]:
                samples[cause["verdict"], cause["reason"]] += cause["samples"]
            return samples

        for arch in ("ppc64le", "arm64"):
            for name in ("perf.data", "dwarf.data"):
                _, source, *names = call_graph.recording(arch, name)
                once = repaired(source, *names)
                self.assertEqual(faults("-i", once, *names), faults("-i", source, *names))
                self.assertEqual(repaired(once, *names).read_bytes(), once.read_bytes())

    def test_every_kind_of_input_keeps_its_samples(self):
        for options, pipe in ((["-z"], False), (["--threads"], False), ([], True)):
            source = record_spin("-g", *options, pipe=pipe)
            path = repaired(source)
            self.assertEqual(by_perf(path, "-G"), by_perf(source, "-G"))
            self.assertEqual(repaired(path).read_bytes(), path.read_bytes())

    def test_group_reads_keep_their_weights(self):
        source = record_spin("-g", "--no-inherit", event="{cpu-clock,task-clock,page-faults}:S")
        self.assertEqual(by_perf(repaired(source), "-G"), by_perf(source, "-G"))

    def test_other_records_and_sections_survive(self):
        source = record_spin("-g")
        before, after = contents(source), contents(repaired(source))
        others = [sorted(record for record in side.records if record[0] != pd.SAMPLE) for side in (before, after)]
        self.assertEqual(others[0], others[1])
        self.assertEqual(len(before.sections.pop(pd.FEATURE_EVENT_DESC)), len(after.sections.pop(pd.FEATURE_EVENT_DESC)))
        del after.sections[pd.FEATURE_CODE_NAMES]
        self.assertEqual(before.sections, after.sections)


class BuiltRecordings(unittest.TestCase):
    def test_twice_is_the_same_as_once_and_no_weight_is_lost(self):
        for seed in range(8):
            source = saved(random_recording(seed), pipe=seed & 2)
            wanted = by_perfplug(source, "-G")
            self.assertEqual(len(wanted), 200)
            for repair in (repaired, repaired_in_a_pipe):
                once = repair(source)
                self.assertEqual(repair(once).read_bytes(), once.read_bytes(), f"seed {seed}")
                self.assertEqual(by_perfplug(once, "-G"), wanted)
                self.assertEqual(by_perfplug(once), by_perfplug(source))

    def test_chains_that_differ_only_in_their_verdict_stay_apart(self):
        recording = Recording(Event("a", pd.USUAL | pd.REGS_USER, sample_regs_user=1))
        for verdict in ([], [USER, KERNEL, USER]):
            recording.sample(7, [USER, USER, 0x400010, *verdict], registers=[5])
        path = saved(recording)
        data = bytearray(path.read_bytes())
        (attr,) = struct.unpack_from("<Q", data, ATTRS_OFFSET)
        struct.pack_into("<I", data, attr + WAKEUP_EVENTS_OFFSET, REPAIRED_MARK)
        path.write_bytes(data)
        health = json.loads(harness.perfplug("health", "--json", "-i", path).stdout)
        self.assertEqual((health["whole"], health["marked"]), (1, 1))

    def test_perf_prints_nothing_for_the_extra_words(self):
        recording = Recording(arch="ppc64le")
        recording.mmap(7, 0x400000, 0x1000, "/absent")
        recording.sample(7, [USER, 0x400010, 0x400020])
        source = saved(recording)
        path = repaired(source)
        self.assertIn(recording.words([USER, USER, 0x400010]), path.read_bytes())
        self.assertEqual(by_perf(path), by_perf(source))

    def test_registers_stay_unless_perf_would_make_a_frame_of_them(self):
        sample_type = pd.USUAL | pd.REGS_USER
        for arch, wanted in (("x86_64", sample_type), ("aarch64", pd.USUAL), (None, pd.USUAL)):
            recording = Recording(Event(sample_type=sample_type, sample_regs_user=1 << 30), arch=arch)
            recording.sample(7, [USER, 0x400010], registers=[0x400020])
            attr = contents(repaired(saved(recording))).attrs[0]
            self.assertEqual(struct.unpack_from("<Q", attr, SAMPLE_TYPE_OFFSET), (wanted,))

    def test_deferred_chains_are_joined_for_a_perf_that_knows_none(self):
        recording = Recording(Event(flags={"defer_callchain": 1, "defer_output": 1}))
        recording.sample(7, [KERNEL, 0xa1, USER_DEFERRED, 5])
        recording.deferred_chain(7, 5, [0xb1, 0xb2])
        recording.add(84, bytes(8))
        self.assertEqual(by_perf(repaired(saved(recording)), fields="event,ip"), ["cpu-clock:", "a1", "b1", "b2"])

    def test_a_pipe_keeps_the_end_mark_of_its_perf_and_a_file_gains_none(self):
        for numbers, pipe in (([32], True), ([34], True), ([], False)):
            recording = Recording()
            for number in numbers:
                recording.add(pd.FEATURE, recording.words([number]))
            recording.sample(7, [USER, 0x400010])
            piped = repaired_in_a_pipe(saved(recording, pipe)).read_bytes()
            self.assertEqual([number for number in range(256) if recording.record(pd.FEATURE, recording.words([number])) in piped],
                             numbers)

    def test_the_sections_of_perf_7_2_cause_no_warning(self):
        recording = Recording()
        newer = {pd.FEATURE_E_MACHINE: recording.pack("II", 62, 5), pd.FEATURE_CLN_SIZE: recording.pack("I4x", 128)}
        recording.features.update(newer)
        recording.sample(7, [USER, 0x400010])
        for pipe in False, True:
            path = saved(recording, pipe)
            self.assertIn("# e_machine : 62\n#   e_flags : 5\n# cacheline size: 128\n",
                          harness.perfplug("script", "--header", "-i", path).stdout)
            self.assertLessEqual(newer.items(), contents(repaired(path)).sections.items())
            done = harness.perfplug("repair", "-i", path, text=False)
            self.assertNotIn(b"section", done.stderr)
            for number, section in newer.items():
                self.assertEqual(recording.record(pd.FEATURE, recording.words([number]) + section) in done.stdout, pipe)

    def test_an_older_perf_reports_on_the_pipe_made_of_a_newer_perfs_file(self):
        recording = Recording()
        recording.features.update({pd.FEATURE_E_MACHINE: recording.pack("II", 62, 0), 40: b"whatever"})
        recording.sample(7, [USER, 0x400010])
        done = harness.perfplug("repair", "-i", saved(recording), text=False)
        self.assertIn(b"left out header section 40", done.stderr)
        harness.need("perf")
        self.assertIn(b"100.00%", harness.run("perf", "report", "--stdio", "-i", "-", input=done.stdout, text=False).stdout)

    def test_the_longer_attrs_of_a_newer_perf_are_trimmed_for_an_older(self):
        recording = Recording(Event(size=144))
        recording.sample(7, [USER, 0x400010])
        path = repaired(saved(recording))
        self.assertEqual((len(contents(path).attrs[0]), by_perf(path, fields="tid")), (128, ["7"]))

    def test_the_index_of_hardware_traces_follows_them(self):
        recording = Recording()
        recording.sample(7, [USER, 0x400010])
        recording.finish_round()
        recording.add(pd.AUXTRACE, recording.words([8, 0, 0, 0, 0]), payload=b"my trace")
        recording.features[pd.FEATURE_AUXTRACE] = recording.words([1, 12345, 48])
        path = repaired(saved(recording))
        count, offset, size = struct.unpack("<3Q", contents(path).sections[pd.FEATURE_AUXTRACE])
        self.assertEqual((count, path.read_bytes()[offset:offset + size + 8]), (1, recording.records[-1]))

    def test_build_ids_and_late_events_pass_between_pipe_and_file(self):
        recording = Recording(Event("early", pd.USUAL | pd.ID), Event("late", pd.USUAL | pd.ID, config=1))
        recording.build_id("/absent", "ab" * 20)
        recording.sample(7, [USER, 0x400010])
        recording.sample(7, [USER, 0x400020], event=1)
        first, second = recording.records
        late = recording.events.pop()
        recording.records = [first, recording.record(pd.FINISHED_ROUND),
                             recording.record(pd.ATTR, recording.attr(late) + recording.words(late.ids)), second]
        path = repaired(repaired_in_a_pipe(saved(recording, pipe=True)))
        self.assertEqual(by_perf(path, "-G", fields="event"), ["early:", "task-clock:HG:"])
        self.assertEqual(contents(path).sections[pd.FEATURE_BUILD_ID], recording.features[pd.FEATURE_BUILD_ID])

    def test_a_chain_that_outgrows_its_record_is_cut_and_marked(self):
        recording = Recording(Event(sample_type=pd.USUAL | pd.RAW))
        chain = [USER, *range(0x400001, 0x400065)]
        recording.sample(7, chain, raw=bytes(65528 - 52 - 8 * len(chain)))
        frames = by_perf(repaired(saved(recording)), fields="ip")
        self.assertEqual((frames[:2], frames[-1]), (["400001", "400002"], "f05"))

    def test_filters_drop_samples(self):
        recording = Recording()
        for pid in (7, 8):
            recording.sample(pid, [USER, 0x400010])
        self.assertEqual(by_perf(repaired(saved(recording), "--pid", "8"), fields="tid"), ["8"])


class TheOutputFile(unittest.TestCase):
    def setUp(self):
        self.source = saved(random_recording(0))

    def test_it_has_the_permissions_of_the_input(self):
        for mode in (0o600, 0o664, 0o400):
            self.source.chmod(mode)
            self.assertEqual(stat.S_IMODE(repaired(self.source).stat().st_mode), mode)

    def test_it_is_never_the_input(self):
        before, link = self.source.read_bytes(), self.source.with_name("link")
        link.symlink_to(self.source)
        for output in (self.source, link):
            self.assertNotEqual(harness.perfplug("repair", "-i", self.source, "-o", output, status=None).returncode, 0)
        self.assertEqual(self.source.read_bytes(), before)

    def test_it_is_never_a_terminal(self):
        terminal = harness.terminal(self)
        self.assertIn("-o FILE", harness.perfplug("repair", "-i", self.source, stdout=terminal, status=2).stderr)

    def test_none_is_left_after_a_failure(self):
        folder = harness.scratch()
        done = harness.perfplug("repair", "-i", self.source, "-o", folder / "out", status=1,
                                preexec_fn=harness.disk_full_at(4096))
        self.assertIn("File too large", done.stderr)
        self.assertEqual(list(folder.iterdir()), [])
