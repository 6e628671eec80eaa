# SPDX-License-Identifier: MIT
"""What bash offers after a part of a command line."""
import unittest

from harness import PERFPLUG, SOURCE, run

SCRIPT = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _perfplug "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """


def offered(line):
    return run("bash", "-c", SCRIPT, SOURCE / "host/cli/completion/perfplug", PERFPLUG, *line.split(" ")).stdout.split()


class Completion(unittest.TestCase):
    def test_commands(self):
        self.assertEqual(offered("f"), ["flamegraph", "folded"])
        self.assertEqual(offered("-v -i x fo"), ["folded"])

    def test_options_are_the_commands_own_and_the_common_ones(self):
        self.assertEqual(offered("flamegraph --ti"), ["--title", "--tid", "--time"])
        self.assertEqual(offered("folded --ti"), ["--tid", "--time"])

    def test_values(self):
        self.assertEqual(offered("flamegraph --format "), ["html", "svg"])
        self.assertEqual(offered("flamegraph --format = s"), ["svg"])
        self.assertEqual(offered("folded --no-plugin call"), ["callchain"])

    def test_files_are_left_to_bash(self):
        for line in ("-i f", "folded --symfs ", "check f"):
            self.assertEqual(offered(line), [], line)
