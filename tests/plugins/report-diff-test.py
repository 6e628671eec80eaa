# SPDX-License-Identifier: MIT
"""`perfplug report --diff`."""
import collections
import json
import random
import re
import unittest

import harness
import hot_program
import perf_data
from scene import Code, Scene, Stack

OLD = {"up": 1000, "down": 4000, "same": 4000, "gone": 999, "rare": 1}
NEW = {"up": 3000, "down": 2000, "same": 4020, "fresh": 980}


class Diff(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        names = "main", *OLD, "fresh", *(f"f{number}" for number in range(100))
        cls.scene = Scene(**{name: Code(name) for name in names}, moved=Code("same", "/old/app-1.0"),
                          stripped1=Code(None, "/lib/libz.so.1.2"), stripped2=Code(None, "/lib/libz.so.1.3"),
                          copy=Code("same.constprop.0"), cold=Code("same.cold"),
                          lambda1=Code("L$$Lambda$1/0x00007f01.run"), lambda2=Code("L$$Lambda$14/0x00007f99.run"),
                          **{f"{tree}_{part}": Code("init", f"/{tree}/src/{part}/index.js") for tree in "ab" for part in "xy"},
                          cut=Code("up", verdict="MARKED", reason="NO_FRAME_POINTER"))

    def record(self, samples, *events, **options):
        return self.scene.record([Stack(f"main {leaf}", count, **options) for leaf, count in samples.items()], *events)

    def diff(self, old, new, *arguments, **options):
        old, new = (self.record(side) if isinstance(side, dict) else side for side in (old, new))
        return self.scene.perfplug("report", "--diff", old, "-i", new, *arguments, **options)

    def trends(self, *arguments):
        return {row.get("function") or row["comm"]: row["trend"] for row in json.loads(self.diff(*arguments, "--json").stdout)["rows"]}

    def test_text(self):
        self.assertEqual([" ".join(line.split()) for line in self.diff(OLD, NEW).stdout.splitlines()[2:]
                          if line and "Binary" not in line],
                         ["The whole did not change. Below are shares of each recording's own whole.",
                          "Grew", "30.0% +20.0% 30.0% +20.0% app up",
                          "Shrank", "20.0% -20.0% 20.0% -20.0% app down",
                          "New", "9.8% +9.8% 9.8% +9.8% app fresh",
                          "Gone", "0% -10.0% 0% -10.0% app gone",
                          "Within sampling noise (~)", "40.2% ~+0.2% 40.2% ~+0.2% app same",
                          "0% ~-0.0% 0% ~-0.0% app rare", "0% ~+0.0% 100% ~+0.0% app main"])

    def test_slight_changes_are_only_counted(self):
        old, new = {"same": 20000}, {"same": 20000, "fresh": 60}
        self.assertIn("New\n1 more;", self.diff(old, new).stdout)
        self.assertIn("fresh", self.diff(old, new, "--percent-limit", "0").stdout)

    def test_threshold(self):
        self.diff(OLD, NEW, "--threshold", "20")
        said = self.diff(OLD, NEW, "--threshold", "19.9%", status=1).stderr
        self.assertIn("up grew from 10.0% to 30.0%", said)
        self.assertNotIn("fresh", said)
        self.assertIn("fresh", self.diff(OLD, NEW, "--threshold", "5", status=1).stderr)

    def test_the_threshold_goes_by_total_with_children(self):
        new = self.record({"up same": 1000})
        self.diff({"same": 1000}, new, "--threshold", "1")
        self.diff({"same": 1000}, new, "--threshold", "1", "--children", status=1)

    def test_chance_is_no_change(self):
        chance, leaves = random.Random(1), [f"f{number}" for number in range(100)]
        for sizes in ((5000, 5000), (100, 20000), (20000, 100), (30, 30)):
            old, new = (collections.Counter(chance.choices(leaves, [1 / (n + 1) for n in range(100)], k=size)) for size in sizes)
            self.assertIn("No row changed by more than sampling noise", self.diff(old, new, "--threshold", "0", status=3).stdout)

    def test_noise_goes_by_samples_and_not_by_their_periods(self):
        old, new = (self.record(side, period=10**9) for side in ({"up": 4, "down": 6}, {"up": 6, "down": 4}))
        self.assertEqual(set(self.trends(old, new).values()), {"noise"})

    def test_absolute_sees_what_slows_everything(self):
        old, new = {"up": 500, "same": 500}, {"up": 1000, "same": 1000}
        self.assertEqual(set(self.trends(old, new).values()), {"noise"})
        self.assertEqual(set(self.trends(old, new, "--absolute").values()), {"grew"})
        self.assertEqual(self.trends(old, {"up": 2000, "same": 500}, "--absolute")["same"], "noise")
        faster_clock = self.record(new, period=500)
        self.assertEqual(set(self.trends(old, faster_clock, "--absolute").values()), {"noise"})

    def test_another_build_and_other_threads_are_matched(self):
        self.assertEqual(self.trends({"moved": 500}, {"same": 500}), {"same": "noise", "main": "noise"})
        self.assertEqual(self.trends(self.record(OLD, tid=9), NEW, "--sort", "thread"), {"app": "noise"})

    def test_copies_and_generated_classes_have_stable_names(self):
        self.assertEqual(self.trends({"same": 500, "lambda1": 500}, {"copy": 300, "cold": 200, "lambda2": 500}),
                         {"same": "noise", "L$$Lambda.run": "noise", "main": "noise"})

    def test_stripped_code_is_paired_though_its_binary_was_renamed(self):
        self.diff({"stripped1": 500}, {"stripped2": 500}, "--threshold", "10")

    def test_files_of_one_name_are_paired_by_their_folders(self):
        rows = json.loads(self.diff({"a_x": 900, "a_y": 100}, {"b_x": 100, "b_y": 900}, "--json").stdout)["rows"]
        self.assertEqual({row["binary"]: row["trend"] for row in rows if row["function"] == "init"},
                         {"/b/src/x/index.js": "shrank", "/b/src/y/index.js": "grew"})

    def test_more_unsampled_time_is_inconclusive(self):
        event = perf_data.Event(is_repaired=True)
        old, new = (self.scene.record([Stack("main same", 5000), Stack("[unsampled]", count)], event) for count in (1, 500))
        self.assertIn("[unsampled] grew", self.diff(old, new, "--threshold", "2", status=3).stderr)

    def test_small_rows_dont_blunt_the_gate(self):
        crowd = {f"f{number}": 1 for number in range(100)}
        self.diff({"up": 140, "same": 760, **crowd}, {"up": 195, "same": 705, **crowd}, "--threshold", "2", status=1)

    def test_growth_that_may_be_noise_is_inconclusive_until_the_recordings_are_as_long_as_it_says(self):
        old, new = {"up": 25, "same": 75}, {"up": 32, "same": 68}
        done = self.diff(old, new, "--threshold", "2", "--json", status=3)
        self.assertEqual(json.loads(done.stdout)["gate"], "inconclusive")
        times = int(re.search(r"inconclusive: up grew from 25.0% to 32.0%.* record each (\d+) times as long", done.stderr)[1])
        for factor, status in (times, 1), (times - 1, 3):
            self.diff(*({name: count * factor for name, count in side.items()} for side in (old, new)),
                      "--threshold", "2", status=status)

    def test_several_old_runs_show_how_far_runs_differ(self):
        def gate(olds, new, status):
            first, *others = (self.record({"up": up, "same": 10000 - up}) for up in olds)
            more = [word for path in others for word in ("--diff", path)]
            return self.diff(first, {"up": new, "same": 10000 - new}, *more, "--threshold", "2", status=status).stderr

        gate([2200], 2900, 1)
        self.assertIn("within the spread between the old runs", gate([2200, 2800, 2500, 2300, 2700], 2900, 3))
        self.assertIn("up grew from 25.0% to 29.0%", gate([2480, 2530, 2500, 2460, 2530], 2900, 1))
        gate([2200, 2800, 2500], 2600, 0)

    def test_a_row_that_only_some_old_runs_have_is_one_row(self):
        done = self.diff({"same": 900}, {"same": 900}, "--diff", self.record({"same": 450, "gone": 450}),
                         "--diff", self.record({"same": 675, "gone": 225}), "--json")
        self.assertEqual([row["self"]["old"] for row in json.loads(done.stdout)["rows"] if row["function"] == "gone"], [25])

    def test_what_does_not_compare_is_said(self):
        self.assertIn("more broken stacks", self.diff({"cut": 9}, {"up": 9}).stderr)
        faults = self.record(OLD, perf_data.Event("page-faults", config=2))
        self.assertIn("no samples of cpu-clock", self.diff(faults, NEW).stderr)
        self.diff(faults, NEW, "--absolute", status=1)
        self.assertNotIn("no samples", self.diff(self.record(OLD, perf_data.Event("cpu-clock:u")), NEW).stderr)

    def test_an_empty_or_missing_recording_passes_no_gate(self):
        self.assertIn("no samples", self.diff(OLD, {}, "--threshold", "5", status=1).stderr)
        self.assertIn("--diff /absent: No such", self.diff("/absent", "/absent-too", status=1).stderr)

    def test_a_real_regression(self):
        done = harness.perfplug("report", "--diff", hot_program.recording(rounds=1000), "-i", hot_program.recording(rounds=40000),
                                "--threshold", "10", status=1)
        self.assertIn("parse grew", done.stderr)
