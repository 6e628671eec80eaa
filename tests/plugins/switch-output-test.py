# SPDX-License-Identifier: MIT
"""`record --switch-output` writes files that each stand alone."""
import re
import unittest

from harness import build, folded_stacks, need_recording, perfplug, run, scratch

PROGRAM = """#include <time.h>
#include <unistd.h>
static volatile unsigned long sink;
__attribute__((noipa)) void spin(void) { while (clock() < CLOCKS_PER_SEC / 3) for (int i = 0; i < 99999; ++i) sink += i; }
int main(void) { spin(); if (fork() == 0) spin(); else wait(0); return 0; }
"""


class SwitchOutput(unittest.TestCase):
    def record(self, *options):
        need_recording()
        folder = scratch()
        (folder / "app.c").write_text(PROGRAM)
        program = build(folder / "app", "-include", "sys/wait.h", folder / "app.c")
        said = perfplug("record", "-N", "--switch-output=200ms", *options, program, cwd=folder).stderr
        return sorted(folder.glob("perf.data*")), said

    def test_each_file_names_its_samples_and_none_is_lost_between_them(self):
        files, said = self.record()
        self.assertGreaterEqual(len(files), 3)
        samples = 0
        for path in files:
            self.assertRegex(path.name, r"^perf\.data\.20\d{14}$")
            stacks = folded_stacks(perfplug("folded", "--weight", "samples", "-i", path).stdout)
            samples += sum(count for stack, count in stacks.items() if "[unsampled]" not in stack)
            ours = sum(count for stack, count in stacks.items() if re.match("app;.*;main;spin", stack))
            theirs = run("perf", "script", "-f", "--no-inline", "-F", "comm,ip,sym", "-i", path).stdout
            self.assertEqual(len(re.findall(r"(?m)^app *\n(?:\t.*\n)*?\t.* spin\n", theirs)), ours)
            self.assertTrue(ours or path in (files[0], files[-1]) or sum(stacks.values()) < 10, stacks)
        self.assertIn(f"in all files: {samples} samples", said)

    def test_only_the_latest_are_kept(self):
        files, said = self.record("--switch-max-files", "2")
        self.assertEqual(len(files), 2)
        self.assertIn(files[-1].name, said)

    def test_mistakes(self):
        for words in (["--switch-output=soon"], ["--switch-max-files=2"], ["--switch-output=1s", "-o", "-"],
                      ["--switch-output=1s", "--switch-max-files=0"], ["--switch-output=1s", "--off-cpu", "-d"]):
            self.assertIn("--switch-", perfplug("record", *words, "true", status=2, cwd=scratch()).stderr)
