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
            samples += (taken := sum(count for stack, count in stacks.items() if "[unsampled]" not in stack))
            ours = sum(count for stack, count in stacks.items() if re.match("app;.*;main;spin", stack))
            theirs = run("perf", "script", "-f", "--no-inline", "-F", "comm,ip,sym", "-i", path).stdout
            self.assertEqual(len(re.findall(r"(?m)^app *\n(?:\t.*\n)*?\t.* spin\n", theirs)), ours)
            self.assertTrue(ours or path in (files[0], files[-1]) or taken < 10, stacks)
        self.assertIn(f"in all files: {samples} samples", said)

    def test_only_the_latest_are_kept(self):
        files, said = self.record("--switch-max-files", "2")
        self.assertEqual(len(files), 2)
        self.assertIn(files[-1].name, said)

    def test_programs_that_have_gone_take_no_memory_and_no_disk(self):
        need_recording()
        folder = scratch()
        ballast = "".join(f".type f{i},%function\nf{i}: nop\n.size f{i},.-f{i}\n" for i in range(40_000))
        (folder / "ballast.s").write_text(f'.text\n{ballast}.section .note.GNU-stack,""\n')
        (folder / "app.c").write_text(PROGRAM.replace("/ 3", "/ 30").replace("if (fork() == 0) spin(); else wait(0);", ""))
        build(folder / "app", folder / "app.c", folder / "ballast.s")
        # Their symbols take 2 MB each. Each is deleted when the recorder has it open. One that is catching up
        # may open and close it between two looks, so then it runs again.
        deploy = """for i in $(seq 60); do
            cp app release-$i && ./release-$i; looks=0
            until ls -l /proc/$PPID/fd | grep -q release-$i$; do
                sleep 0.02; kill -0 $PPID || exit
                test $((looks += 1)) -lt 50 || { ./release-$i; looks=0; }
            done 2>/dev/null
            rm release-$i
        done
        ls -l /proc/$PPID/fd | grep -c release-; grep -o 'release-[0-9]*' /proc/$PPID/maps | sort -u | wc -l"""
        done = perfplug("record", "-N", "--switch-output=200ms", "--max-memory", 64, "sh", "-c", deploy, cwd=folder)
        for still_open in done.stdout.split():
            self.assertLess(int(still_open), 40)
        named = {stack.partition(";")[0] for path in folder.glob("perf.data*")
                 for stack in folded_stacks(perfplug("folded", "-i", path).stdout) if ";main;spin" in stack}
        self.assertGreater(len(named), 55, named)

    def test_mistakes(self):
        for words in (["--switch-output=soon"], ["--switch-max-files=2"], ["--switch-output=1s", "-o", "-"],
                      ["--switch-output=1s", "--switch-max-files=0"], ["--switch-output=1s", "--off-cpu", "-d"]):
            self.assertIn("--switch-", perfplug("record", *words, "true", status=2, cwd=scratch()).stderr)
