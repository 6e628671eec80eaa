# SPDX-License-Identifier: MIT
"""Each helper that compares our output with an oracle's must fail when that output is damaged.

A test that uses the helper is run as it is, and then once for each damage. scorers-test.py has the scorers of stacks.
"""
import functools
import importlib.util
import json
import re
import subprocess
import sys
import unittest
from unittest import mock

import damage
import no_harm
from harness import SOURCE, scratch

IN_ORDER = tuple(damage.TO_LINES)
IN_ANY_ORDER = tuple(name for name in IN_ORDER if name != "swap")

# The helper: a test that uses it, the commands to damage, and how.
COMPARERS = {
    "check_as_perf": ("common/perf-data/kinds:Recorded.test_file", "/perfplug script", IN_ORDER),
    "expect": ("host/address-space:Processes.test_a_child_gets_a_copy_and_a_thread_shares", "/perfplug script", IN_ORDER),
    "same": ("plugins/script:AsPerf.test_header_of_a_pipe", "/perfplug script", IN_ORDER),
    "assert_as_cxxfilt": ("common/symbols/names:Demangling.test_d", "/perfplug script", IN_ORDER),
    "assert_as_perf": ("common/symbols/names:Names.test_aliases_sizes_and_mangling_schemes", "/perfplug script", IN_ORDER),
    "source_lines": ("common/symbols/source-lines:SourceLines.test_cpp", "/perfplug script", IN_ORDER),
    "check_functions": ("plugins/report:AgainstPerf.test_functions_of_repaired_files", "/perfplug report", IN_ANY_ORDER),
    "lines_by_addr2line": ("plugins/annotate:Recorded.test_lines_are_addr2lines", "/perfplug annotate", IN_ANY_ORDER),
    "assert_as_stated": ("plugins/check-verdicts:Assembly.test_each_kind_of_finding", "/perfplug check", IN_ANY_ORDER),
    "check_whole_in_perf": ("plugins/repair:RealRecordings.test_dwarf_samples_become_small_plain_chains", "^perf script",
                            ("drop", "add", "swap", "drop everything")),
    "check_lines": ("plugins/bpf-kernel:Loaded.test_a_program_that_comes_and_goes_during_the_recording", "/perfplug bpf",
                    ("drop", "drop everything")),
    "assert_hot_frames_as_perf": ("common/symbols/jit:Jit.test_node_map", "/perfplug script .*ip,sym", ("drop", "add")),
    "pprof": ("plugins/pprof:Recorded.test_frame_pointers_in_a_fixed_executable", "/perfplug folded", ("add", "drop a caller")),
    "assert_stacks": ("plugins/roots:Recorded.test_coroutine", "/perfplug folded",
                      ("drop a caller", "drop the leaf", "add a caller", "mark everything", "drop everything")),
    "same_for_any_jobs": ("host/jobs:SameOutput.test_a_file", "/perfplug script .* -j 2", ("swap", "truncate")),
    "some_for_any_jobs": ("host/jobs:SameOutput.test_a_file", "/perfplug script", ["drop everything"]),
    "same_when_apart": ("host/sharing:Sharing.test_stored_recordings", "/perfplug (folded|script)", ["drop everything"]),
}


@functools.cache
def module(path):
    spec = importlib.util.spec_from_file_location(path, SOURCE / "tests" / f"{path}.py")
    loaded = sys.modules[path] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded


def result_of(test, commands="$^", change=None):
    def damaging(words, run=subprocess.run, **options):
        done = run(words, **options)
        if re.search(commands, " ".join(map(str, words))):
            is_text = isinstance(done.stdout, str)
            done.stdout = damage.apply(change, done.stdout) if is_text else damage.apply(change, done.stdout.decode()).encode()
        return done

    path, _, name = test.partition(":")
    result = unittest.TestResult()
    result.failfast = True
    # The invariant of repair would see the damage before the helper does.
    with mock.patch("subprocess.run", damaging), mock.patch.object(no_harm, "check"):
        unittest.TestLoader().loadTestsFromName(name, module(f"{path}-test")).run(result)
    return result


class Helpers(unittest.TestCase):
    def check(self, test, commands, changes):
        result = result_of(test)
        for _, reason in result.skipped:
            self.skipTest(reason)
        self.assertEqual(result.failures + result.errors, [])
        self.assertEqual([change for change in changes if result_of(test, commands, change).wasSuccessful()], [])

    def test_shown_output_of_the_docs(self):
        shown = ["a 1", "b ... 2", "c 3", "d 4"]
        pattern, printed = module("docs-test").pattern_of(shown), ["a 1\n", "b x 2\n", "c 3\n", "d 4\n"]
        self.assertTrue(re.fullmatch(pattern, "".join(printed)))
        for name, change in damage.TO_LINES.items():
            self.assertFalse(re.fullmatch(pattern, "".join(change(printed))), name)

    def test_the_benchmarks_share_of_whole_stacks_in_samply(self):
        def share(stacks):
            thread = {"samples": {"stack": stacks}, "stackTable": {"prefix": [None, 0, None], "frame": [0, 1, 1]},
                      "frameTable": {"func": [0, 0], "address": [0x1010, 0x2000]}, "funcTable": {"resource": [0]},
                      "resourceTable": {"lib": [0]}}
            (folder / "profile.json").write_text(json.dumps({"libs": [{"path": str(folder / "app")}], "threads": [thread]}))
            return cases.whole_share_of_samply(folder / "profile.json")

        with mock.patch("sys.path", [*sys.path, str(SOURCE / "tests/bench")]):
            cases, folder = module("bench/record_cases"), scratch()
        subprocess.run(["gcc", "-nostdlib", "-static-pie", "-Wl,-e,0x1000", "-o", folder / "app", "-xc", "/dev/null"], check=True)
        self.assertEqual([share([1, 1]), share([1, 2]), share([1, None])], [1, 0.5, 0.5])


for helper, how in COMPARERS.items():
    setattr(Helpers, f"test_{helper}", functools.partialmethod(Helpers.check, *how))
