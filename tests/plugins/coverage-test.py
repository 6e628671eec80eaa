# SPDX-License-Identifier: MIT
"""What a profile lacks, in all that people keep and share: lost samples, damage and unsampled time."""
import gzip
import json
import struct
import unittest

import harness
import perf_data
from scene import Code, Scene, Stack

REPAIRED = perf_data.Event(is_repaired=True, flags={"freq": 1})


class CoverageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scene = Scene(main=Code("main"), leaf=Code("leaf", verdict="MARKED", reason="FRAMELESS"))

    def perfplug(self, data, *arguments, **options):
        return self.scene.perfplug(*arguments, "-i", data, **options)

    def json(self, data, *arguments):
        return json.loads(self.perfplug(data, *arguments, "--json").stdout)

    def repaired(self, data, *filters):
        self.perfplug(data, "repair", "-o", copy := harness.scratch() / "repaired.data", *filters)
        return copy

    def assert_all_say(self, data, words):
        for command in ["report"], ["report", "--callers", "main"], ["health"], ["flamegraph"], ["flamegraph", "--format=svg"]:
            self.assertIn(words, self.perfplug(data, *command).stdout.lower(), command)


class LostSamples(CoverageTest):
    def setUp(self):
        self.stacks = [Stack("main", 50), Stack("main", 25, comm="other", tid=8)]
        self.data = self.scene.record(self.stacks, lost=25)

    def test_every_result_has_the_share(self):
        self.assert_all_say(self.data, "25.0% of the samples were lost")
        for command in "report", "health":
            report = self.json(self.data, command)
            self.assertEqual([report[key] for key in ("samples", "lost_samples", "lost_percent")], [75, 25, 25])

    def test_no_loss_no_word(self):
        for command in "report", "health":
            self.assertNotIn("lost", self.perfplug(self.scene.record(self.stacks), command).stdout)

    def test_they_count_against_the_gate(self):
        for filters in (), ("--comms", "other"):
            self.perfplug(self.data, "health", "--min-whole", "75", *filters)
            said = self.perfplug(self.data, "health", "--min-whole", "75.1", *filters, status=1).stderr
            self.assertIn("25.0% of the samples were lost, which leaves 75.0%", said)

    def test_filters_and_repair_keep_the_share(self):
        self.assertEqual(self.json(self.data, "report", "--comms", "other")["lost_percent"], 25)
        for filters in (), ("--comms", "other"):
            self.assertEqual(self.json(self.repaired(self.data, *filters), "health")["lost_percent"], 25)

    def test_each_side_of_a_diff_has_its_own(self):
        new = self.scene.record(self.stacks)
        report = self.json(new, "report", "--diff", self.data)
        self.assertEqual((report["old"]["lost_percent"], report["new"]["lost_percent"]), (25, 0))
        self.assertIn("Old: 25.0% of the samples were lost", self.perfplug(new, "report", "--diff", self.data).stdout)
        self.assertIn("base: 25.0% of the samples were lost", self.perfplug(new, "flamegraph", "--format=svg", "--diff", self.data).stdout)

    def test_inside_perf(self):
        done = harness.in_perf(["-i", self.data, "--comms", "other"], "health", "--json")
        self.assertEqual(json.loads(done.stdout)["lost_percent"], 25)

    def test_the_advice_suits_the_events(self):
        switches = perf_data.Event("context-switches", config=3)
        for event, advice in ((REPAIRED, "-m or a lower -F"), (perf_data.Event(period=1000), "-m or a larger -c"),
                              (switches, "-m, or fewer threads"), (perf_data.Event("offcpu-time"), "-m, or fewer threads")):
            said = self.perfplug(self.scene.record(self.stacks, event, lost=3), "folded").stderr
            self.assertIn(f"the kernel lost 3 samples to full buffers; record with a larger {advice}", said)

    def test_absurd_counts_make_no_small_share(self):
        self.assertGreater(self.json(self.scene.record(self.stacks, lost=2**64 - 1), "health")["lost_percent"], 99)


class Damage(CoverageTest):
    DATA_SECTION = 40  # in the file's header: an offset and a size

    def setUp(self):
        self.whole = self.scene.record([Stack("main", 2000)]).read_bytes()
        self.start, self.size = struct.unpack_from("<2Q", self.whole, self.DATA_SECTION)

    def file_of(self, contents):
        (path := harness.scratch() / "damaged.data").write_bytes(contents)
        return path

    def assert_estimate(self, data):
        report = self.json(data, "health")
        self.assertLess(report["samples"], 1900)
        self.assertAlmostEqual(report["lost_to_damage"], 2000 - report["samples"], delta=40)
        self.assertFalse(report["is_cut_off"])
        self.perfplug(data, "health", "--min-whole", "95", status=1)
        self.perfplug(data, "health", "--min-whole", "30")

    def test_a_cut_file(self):
        data = self.file_of(self.whole[:self.start + self.size // 2])
        self.assert_estimate(data)
        self.assert_all_say(data, "% of the samples were lost to damage")
        copy = self.repaired(data)
        self.assert_estimate(copy)
        self.assertIn("repaired from a damaged recording", self.perfplug(copy, "folded").stderr)
        self.assertEqual(self.repaired(copy).read_bytes(), copy.read_bytes())

    def test_an_overwritten_stretch(self):
        at, length = self.start + self.size // 2, self.size // 4
        self.assert_estimate(self.file_of(self.whole[:at] + bytes(length) + self.whole[at + length:]))

    def test_a_damaged_chunk_takes_the_later_ones(self):
        recording = perf_data.Recording(REPAIRED)
        for _ in range(2000):
            recording.sample(7, [perf_data.USER, 0x400008])
        recording.compress()
        middle = len(recording.records) // 2
        recording.records[middle] = recording.records[middle][:8] + b"\xff" * 3 + recording.records[middle][11:]
        self.assert_estimate(self.file_of(recording.as_file()))

    def test_the_gate_cannot_tell_what_a_killed_recorder_lost(self):
        size_at = self.DATA_SECTION + 8
        data = self.file_of(self.whole[:size_at] + bytes(8) + self.whole[size_at + 8:self.start + self.size])
        for each in data, self.repaired(data):
            self.assert_all_say(each, "the recording breaks off")
            self.assertIn("can't tell", self.perfplug(each, "health", "--min-whole", "50", status=3).stderr)
        self.perfplug(data, "health")

    def test_a_pipe_that_ends_within_a_record_breaks_off(self):
        pipe = self.perfplug(self.file_of(self.whole), "repair", text=False).stdout
        self.assertFalse(self.json(self.file_of(pipe), "health")["is_cut_off"])
        self.assertTrue(self.json(self.file_of(pipe[:-4]), "health")["is_cut_off"])


class UnsampledTime(CoverageTest):
    def setUp(self):
        self.data = self.scene.record([Stack("main", 18), Stack("main leaf", 2),
                                       Stack("[unsampled]", 15, period=2000, comm="true", tid=8)], REPAIRED, lost=5)

    def test_it_has_its_weight(self):
        self.assertEqual(harness.folded_stacks(self.perfplug(self.data, "folded").stdout)["true;[unsampled]"], 30000)
        report = self.json(self.data, "report")
        self.assertEqual((report["weight"], report["rows"][0]["function"], report["rows"][0]["self"]), (50000, "[unsampled]", 30000))
        self.assertIn("[unsampled] (60.0%)", self.perfplug(self.data, "flamegraph", "--format=svg").stdout)
        self.assertIn(b"\x09unsampled", gzip.decompress(self.perfplug(self.data, "pprof", text=False).stdout))

    def test_it_is_no_stack(self):
        for command in "report", "health":
            report = self.json(self.data, command)
            self.assertEqual([report[key] for key in ("samples", "lost_percent", "unsampled_percent")], [20, 20, 60])
            self.assertIn("60.0% of the time is [unsampled]", self.perfplug(self.data, command).stdout)
        self.assertEqual((report["marked"], len(report["causes"]), report["runtimes"][0]["samples"]), (2, 1, 20))
        self.assertRegex(self.perfplug(self.data, "report").stdout, "^20 samples of .*; 90.0% of stacks trusted")
        self.assertIn("90.0% of 20 samples", self.perfplug(self.data, "flamegraph", "--format=svg").stdout)
        self.assertIn("of 20 stacks, 2 marked", self.perfplug(self.data, "folded").stderr)
        self.perfplug(self.data, "health", "--min-whole", "72")

    def test_it_is_not_the_hottest_function(self):
        self.assertEqual(self.json(self.data, "annotate")["function"], "main")

    def test_a_profile_of_nothing_else(self):
        for command in "report", "health":
            self.assertIn("100% of the time is [unsampled]", self.perfplug(self.data, command, "--comms", "true").stdout)
        self.assertIn("no samples", self.perfplug(self.data, "annotate", "--comms", "true", status=1).stderr)
