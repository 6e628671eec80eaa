# SPDX-License-Identifier: MIT
"""The table and the trees of `perfplug report`."""
import collections
import json
import lzma
import os
import re
import unittest

import harness
import hot_program
from call_graph import program as stored_program
from hot_program import as_json
from scene import Code, Scene, Stack, two_events


class AgainstPerf(unittest.TestCase):
    def perf_rows(self, data, key, *options):
        """{name: (self samples, total percent)}"""
        text = harness.run("perf", "report", "--force", "-i", data, "--stdio", "--children", "--no-inline", "-g", "none",
                           "-n", "-t", ";", "-s", key, *options).stdout
        rows = re.findall(r"(?m)^ *([\d.]+)%? *; *[\d.]+%? *; *(\d+) *;(?:\[.\] )?([^;\n]*)", text)
        return {name.strip(): (int(samples), float(total)) for total, samples, name in rows}

    def check_functions(self, data, *options):
        theirs, ours = self.perf_rows(data, "sym", *options), as_json("report", "-i", data, *options)
        counts = collections.Counter(row["function"] for row in ours["rows"])
        # perf has a row for each address without a name, and in libc misnames a caller whose call never returns.
        rows = [row for row in ours["rows"] if re.fullmatch(r"\w+", row["function"]) and counts[row["function"]] == 1
                and ".so" not in row["binary"]]
        self.assertGreater(sum(row["self"] for row in rows), 0.9 * ours["weight"])
        binaries = ",".join({os.path.basename(row["binary"]) for row in rows})
        named = {name for name in self.perf_rows(data, "sym", "--dsos", binaries, *options) if re.fullmatch(r"[a-z]\w*", name)}
        self.assertLessEqual(named, counts.keys())
        for row in rows:
            samples, total = theirs[row["function"]]
            self.assertEqual(row["self_samples"], samples, row)
            self.assertAlmostEqual(100 * row["total"] / ours["weight"], total, delta=0.0051, msg=row)

    def test_functions_of_repaired_files(self):
        for call_graph in ("fp", "dwarf,1024"):
            with self.subTest(call_graph):
                self.check_functions(hot_program.repaired(call_graph))

    def test_other_architectures_with_their_kernels(self):
        for arch in ("ppc64le", "arm64"):
            folder, work = stored_program(arch).parents[2], harness.scratch()
            (work / "perf.data").write_bytes(lzma.decompress((folder / "perf.data.xz").read_bytes()))
            options = "--symfs", folder, "--kallsyms", folder / "kallsyms"
            harness.perfplug("repair", "-i", work / "perf.data", "-o", work / "repaired.data", *options)
            with self.subTest(arch):
                self.check_functions(work / "repaired.data", *options)

    def test_a_recording_gives_what_its_repaired_file_gives(self):
        self.assertEqual(as_json("report", "-i", hot_program.recording())["rows"],
                         as_json("report", "-i", hot_program.repaired())["rows"])

    def test_lines(self):
        theirs = self.perf_rows(hot_program.repaired(), "srcline", "--no-children", "-F", "overhead,overhead_us,sample,srcline")
        ours = as_json("report", "-i", hot_program.repaired(), "--sort", "line")["rows"]
        self.assertEqual({f"hot.c:{row['line']}": row["self_samples"] for row in ours
                          if row["file"] == str(hot_program.SOURCE) and row["self"]},
                         {line: samples for line, (samples, _) in theirs.items() if line.startswith("hot.c:")})

    def test_inlined_code_has_rows_only_if_asked(self):
        plain, split = ({row["function"]: row for row in as_json("report", "-i", hot_program.recording(), *options)["rows"]}
                        for options in ((), ("--inline",)))
        self.assertNotIn("mix", plain)
        self.assertTrue(split["mix"]["inlined"] and split["mix"]["self"])
        self.assertEqual(split["parse"]["self"] + split["mix"]["self"], plain["parse"]["self"])
        tree = as_json("report", "-i", hot_program.recording(), "--callees", "parse")["callees"]
        self.assertEqual({row["function"]: row["self"] for row in tree},
                         {"parse": plain["parse"]["self"], "mix": split["mix"]["self"], "hash": tree[0]["total"] - tree[0]["self"]})

    def test_inside_perf(self):
        inside = harness.in_perf(["-i", hot_program.recording()], "report", "--json")
        self.assertEqual(*([(row["function"], row["total"]) for row in table["rows"][:3]]
                           for table in (json.loads(inside.stdout), as_json("report", "-i", hot_program.recording()))))


class Staged(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scene = Scene(main=Code("main", line=1), walk=Code("walk", line=5), visit=Code("Tree<int>::visit", line=9),
                          visit2=Code("Tree<long>::visit", line=9), copy=Code("memcpy", "/lib/libc.so.6"),
                          cold=Code("walk.cold"), size=Code("Tree<int>::size"), size2=Code("List::size"),
                          cut=Code("cut", verdict="MARKED", reason="NO_FRAME_POINTER"))
        cls.data = cls.scene.record([
            Stack("main walk walk walk", 100), Stack("main walk visit walk copy", 400),
            Stack("main walk visit2", 194), Stack("main walk size", 3), Stack("main walk size2", 3),
            Stack("main copy", 100, period=2000, comm="io", tid=8), Stack("main cut", 100)])

    def report(self, *arguments, data=None, **options):
        return self.scene.perfplug("report", "-i", data or self.data, *arguments, **options)

    def rows(self, *arguments):
        return [" ".join(line.split()) for line in self.report(*arguments).stdout.splitlines()[3:]]

    def test_table(self):
        self.assertEqual(self.report().stdout, """\
900 samples of cpu-clock, 1.0 ms; 88.9% of stacks trusted (see perfplug health)

 Self  Total  Binary     Function
60.0%  60.0%  libc.so.6  memcpy
19.4%  19.4%  app        Tree<long>::visit
10.0%  70.0%  app        walk
10.0%  10.0%  app        cut
 0.3%   0.3%  app        List::size
 0.3%   0.3%  app        Tree<int>::size
   0%  90.0%  app        main
   0%  40.0%  app        Tree<int>::visit
   0%  10.0%             [truncated]
""")

    def test_order_and_limit(self):
        self.assertEqual(self.rows("--children", "--percent-limit", " 65% "),
                         ["0% 90.0% app main", "10.0% 70.0% app walk", "7 more; --percent-limit 0 shows all"])

    def test_keys(self):
        self.assertEqual(self.rows("--sort", "binary"), ["60.0% 60.0% libc.so.6", "40.0% 100% app", "0% 10.0% [truncated]"])
        self.assertEqual(self.rows("--sort", " DSO "), self.rows("--sort", "binary"))
        self.assertEqual(self.rows("--sort", "thread"), ["80.0% 80.0% app 7", "20.0% 20.0% io 8"])
        self.assertEqual(self.rows("--sort", "process"), ["100% 100% app 7"])
        self.assertIn("29.4% 90.0% scene.c", self.rows("--sort", "file"))
        self.assertEqual(self.rows("--sort", "line")[:2], ["60.0% 60.0% memcpy (no line)", "19.4% 59.4% scene.c:9"])
        self.assertEqual(self.rows("-s", "comm,sym")[:2], ["40.0% 40.0% app libc.so.6 memcpy", "20.0% 20.0% io libc.so.6 memcpy"])

    def test_every_rows_binary_is_text_in_json(self):
        binaries = {row["function"]: row["binary"] for row in json.loads(self.report("--json").stdout)["rows"]}
        self.assertEqual((binaries["memcpy"], binaries["[truncated]"]), ("/lib/libc.so.6", ""))

    def test_paths_that_end_alike_are_told_apart(self):
        scene = Scene(a=Code("f", "/opt/a/lib/libz.so"), b=Code("f", "/opt/b/lib/libz.so"))
        text = scene.perfplug("report", "-i", scene.record([Stack("a", 3), Stack("b")])).stdout
        self.assertEqual([line.split()[2] for line in text.splitlines()[3:]], ["a/lib/libz.so", "b/lib/libz.so"])

    def test_callers(self):
        self.assertEqual(self.report("--callers", "memcpy").stdout.split("\n", 2)[2], """\
 Self  Total  Binary     Function, then its callers
60.0%  60.0%  libc.so.6  memcpy
40.0%  40.0%  app        |- walk
40.0%  40.0%  app        |  Tree<int>::visit
40.0%  40.0%  app        |  walk
40.0%  40.0%  app        |  main
20.0%  20.0%  app        `- main
""")

    def test_recursion_counts_once_in_trees(self):
        self.assertEqual(self.rows("--callers", "walk"), ["10.0% 70.0% app walk", "10.0% 70.0% app main"])
        self.assertEqual(self.rows("--callees", "walk"), ["10.0% 70.0% app walk", "40.0% 40.0% libc.so.6 |- memcpy",
                                                          "19.4% 19.4% app `- Tree<long>::visit"])

    def test_small_branches_are_folded(self):
        self.assertEqual(self.rows("--callees", "walk", "--percent-limit", "0.5")[-1], "0.6% 0.6% `- (2 smaller)")
        tree = json.loads(self.report("--callees", "walk", "--percent-limit", "0", "--json").stdout)["callees"]
        self.assertEqual([(row["depth"], row["total_samples"]) for row in tree], [(0, 700), (1, 400), (1, 194), (1, 3), (1, 3)])

    def test_names_as_people_type_them(self):
        for name in ("visit", "Tree::visit", "Tree<...>::visit", " VISIT ", "visit()"):
            self.assertEqual(self.rows("--callers", name)[0], "19.4% 59.4% app Tree<int>::visit, Tree<long>::visit", name)
        for name in ("Tree<long>::visit", "Tr...ong>::visit"):
            self.assertEqual(self.rows("--callers", name)[0], "19.4% 19.4% app Tree<long>::visit", name)
        data = self.scene.record([Stack("main walk"), Stack("main cold")])
        self.assertRegex(self.report("--callers", "walk", data=data).stdout, r"100% +100% +app +walk, walk.cold")

    def test_a_wrong_name_gets_the_nearest(self):
        for name, said in (("memcopy", "the nearest are memcpy\n"), ("vistt", "the nearest are Tree::visit\n"),
                           ("mian", "the nearest are main\n"), ("zzzzzz", "the hottest are memcpy, "), ("size", "could be List::size, Tree::size;")):
            self.assertIn(said, self.report("--callees", name, status=1).stderr)

    def test_one_event_at_a_time(self):
        data = self.scene.record([Stack("main walk", 2), Stack("main cut", 3, event=1)], *two_events())
        done = self.report(data=data)
        self.assertIn("-e picks another: page-faults", done.stderr)
        self.assertRegex(done.stdout, r"^2 samples of cpu-clock, .*; 100% of stacks trusted\n")
        self.assertIn("3 samples of page-faults, 3000 in all; 0% of", self.report("-e", "page-faults", data=data).stdout)

    def test_no_samples(self):
        self.assertIn("There are no samples", self.report("--comms", "absent").stdout)
        self.assertEqual(json.loads(self.report("--comms", "absent", "--json").stdout)["rows"], [])

    def test_mistakes(self):
        for words in (("--sort", "size"), ("--sort", ""), ("--percent-limit", "x"), ("--threshold", "1"), ("--callers", " "),
                      ("--sort", "line", "--callers", "main")):
            self.assertIn(words[0], self.report(*words, status=2).stderr)
