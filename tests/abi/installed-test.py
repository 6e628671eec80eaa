# SPDX-License-Identifier: MIT
"""The installed examples build with pkg-config alone, and work."""
import os
import shlex
import unittest

import harness
from harness import DATA, build, folded_stacks, run, scratch
from probe import NO_REPAIR, probe, recording


@unittest.skipIf(os.environ.get("PERFPLUG_SANITIZED"), "a plain program can't load a sanitized library")
class Examples(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        root, cls.work = harness.installed(), scratch()
        cls.perfplug = next(root.rglob("bin/perfplug"))
        package = next(root.rglob("perfplug.pc"))
        cls.env = {"PKG_CONFIG_PATH": package.parent, "PKG_CONFIG_SYSROOT_DIR": root, "LD_LIBRARY_PATH": package.parents[1]}
        for name in ("callers.c", "profile-child.c"):
            source = next(root.rglob(name)).read_text()
            (cls.work / name).write_text(source)
            command = next(line for line in source.splitlines() if line.startswith(" *     cc "))
            run("sh", "-c", command[2:] + " -Wall -Wextra -Werror", cwd=cls.work, env=cls.env)
        cls.spin = build(scratch() / "spin", DATA / "perf-data/spin.c")

    def here(self, program, words, **options):
        return run(program, *shlex.split(words), cwd=self.work, env=self.env, **options)

    def test_the_plugin(self):
        given = f"-i {recording()} {NO_REPAIR} --plugin {probe()} --plugin ./callers.so"
        self.assertEqual(self.here(self.perfplug, f"callers {given} --of at_10").stdout, "2 at_20\n")
        self.assertEqual(self.here(self.perfplug, f"folded {given},of=at_30").stdout, "two;at_20;at_30 3\n")
        self.assertIn("callers: name a function", self.here(self.perfplug, f"callers {given}", status=2).stderr)

    def test_the_host(self):
        harness.need_recording()
        stacks = folded_stacks(self.here("./profile-child", str(self.spin)).stdout)
        self.assertRegex(max(stacks, key=stacks.__getitem__), "^spin;.*main;outer;middle;leaf$")

    def test_the_plugin_in_the_host(self):
        harness.need_recording()
        done = self.here("./profile-child", f"callers --plugin ./callers.so,of=outer -- {self.spin}")
        self.assertRegex(done.stdout, r"^\d+ main\n")
