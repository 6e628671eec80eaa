# SPDX-License-Identifier: MIT
"""perfplug.so inside stock `perf script`."""
import os
import shutil
import unittest

import perf_data as pd
from code_samples import frame_names, program, recording_in, saved
from harness import DLFILTER, SOURCE, build, folded_stacks, in_perf, perfplug, run, scratch
from perf_oracle import record_spin
from probe import FOLDED, NO_REPAIR, START, probe, recording, three_samples


def with_probe(perf_arguments, *arguments, **options):
    return in_perf(perf_arguments, f"--plugin={probe()}", NO_REPAIR, *arguments, **options)


def weight(*perf_arguments, data=None):
    return sum(folded_stacks(with_probe(["-i", data or recording(), *perf_arguments], "folded").stdout).values())


class Samples(unittest.TestCase):
    def test_both_hosts_print_the_same(self):
        path = record_spin("-g", event="cpu-clock:u")
        for command in (["folded"], ["script"], ["script", "-F", "pid,ip,sym,srcline"], ["health", "--json"]):
            with self.subTest(command):
                wanted = perfplug(*command, "-i", path).stdout
                self.assertGreater(len(wanted), 20)
                self.assertEqual(in_perf(["-i", path], *command).stdout, wanted)

    def test_perfs_filters_apply(self):
        self.assertEqual(weight(), 1 + 2 + 3)
        self.assertEqual(weight("--time", "1.5,3.5"), 2 + 3)
        self.assertEqual(weight("--comms", "one"), 1 + 2)
        self.assertEqual(weight("-C", "1,3"), 1 + 3)

    def test_samples_that_perf_makes_of_a_group(self):
        kind = pd.USUAL | pd.ID | pd.READ
        made = pd.Recording(*(pd.Event(name, kind, config=config, read_format=pd.FORMAT_GROUP | pd.FORMAT_ID)
                              for config, name in enumerate(["cpu-clock", "task-clock"])))
        for counts in (((100, 10), (101, 3)), ((100, 30), (101, 8))):
            made.sample(7, [pd.USER, START], counts=counts)
        done = with_probe(["-i", saved(made)], "script", "-F", "period,event")
        self.assertEqual(done.stdout.split(), "10 cpu-clock: 3 task-clock: 20 cpu-clock: 5 task-clock:".split())

    def test_a_changed_map_is_noticed_in_a_file_and_in_a_pipe(self):
        made = three_samples()
        made.mmap(7, START, 0x1000, "/absent/other", offset=0x1000, time=4 * 10**9)
        made.sample(7, [pd.USER, START + 0x10, START + 0x20], time=5 * 10**9)
        wanted = "one;at_1020;at_1010 1\n" + FOLDED
        self.assertEqual(with_probe(["-i", saved(made)], "folded").stdout, wanted)
        self.assertEqual(with_probe(["-i", "-"], "folded", input=made.as_pipe(), text=False).stdout.decode(), wanted)

    def test_kernel_names_come_from_perf(self):
        text, kallsyms = 0xffffffff81000000, scratch() / "kallsyms"
        kallsyms.write_text(f"{text:x} T _text\n{text + 0x100:x} T schedule\n{text + 0x200:x} T _etext\n")
        made = pd.Recording()
        made.kernel_mmap(text, 0x200)
        made.sample(7, [pd.KERNEL, text + 0x110])
        self.assertEqual(with_probe(["-i", saved(made), "--kallsyms", kallsyms], "folded").stdout, ":7;schedule 1\n")

    def test_plugins_get_the_files_header_and_records(self):
        told = with_probe(["-i", recording()], "probe", "-T").stdout
        self.assertEqual(told, perfplug("probe", "-T", "--plugin", probe(), NO_REPAIR, "-i", recording()).stdout)
        self.assertIn("cpu-clock host\nprobe record 7\n", told)


class PerfsOptions(unittest.TestCase):
    def test_every_spelling_of_the_input(self):
        path = recording()
        for words in (["-i", path], [f"-i{path}"], ["-fi", path], [f"--input={path}"], ["--inp", path],
                      ["-i", path, "-F", "-period"], ["-i", path, "--fields", "-time"]):
            self.assertIn("cpu-clock host", with_probe(words, "probe", "-T").stdout, words)
        self.assertIn("cpu-clock host", with_probe([], "probe", "-T", "-w", "-ix", cwd=path.parent).stdout)

    def test_symfs(self):
        root, path = scratch(), program("app.c", "-gdwarf-4")
        shutil.copy(path, root / "moved")
        data = recording_in(path, ["main"], recorded_as="/moved")
        done = in_perf(["-i", data, "--symfs", root], "script", NO_REPAIR, "-F", "ip,sym,srcline")
        self.assertEqual(frame_names(done.stdout)[0], "main")
        self.assertIn("app.c:", done.stdout)

    def test_the_input_is_perfs_to_name(self):
        self.assertIn("-i has no use here", with_probe(["-i", recording()], "folded", "-ix", status=2).stderr)


class Output(unittest.TestCase):
    def test_with_a_command_perf_is_silent(self):
        done = with_probe(["-i", recording()], "folded")
        self.assertEqual(done.stdout, FOLDED)
        self.assertNotIn("unrepaired", done.stderr)

    def test_without_one_plugins_filter_and_perf_prints(self):
        done = with_probe(["-i", recording()], "--drop=one", "--add-root")
        self.assertEqual(done.stdout, run("perf", "script", "-f", "-i", recording(), "--comms", "two").stdout)
        self.assertIn("two", done.stdout)
        self.assertEqual(done.stderr.count("unrepaired"), 1)

    def test_help_and_the_list_of_plugins(self):
        self.assertIn("usage: perfplug", in_perf(["-i", recording()], "--help").stdout)
        self.assertIn("folded.so", in_perf(["-i", recording()], "plugins").stdout)

    def test_a_failure_at_any_time_ends_perf_with_it(self):
        for hook in ("open", "begin", "sample", "finish", "report"):
            with self.subTest(hook):
                output = scratch() / "out"
                done = with_probe(["-i", recording()], "probe", "--fail-in", hook, "-o", output, status=1)
                self.assertEqual(done.stderr.count(f"{hook} broke"), 1)
                self.assertEqual(list(output.parent.iterdir()), [])

    def test_a_full_disk(self):
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", with_probe(["-i", recording()], "folded", stdout=full, status=1).stderr)

    def test_loader_and_usage_errors(self):
        self.assertIn("no plugin named absent", in_perf(["-i", recording()], "--plugin=absent", status=1).stderr)
        self.assertIn("unknown option --colour", in_perf(["-i", recording()], "folded", "--colour", status=2).stderr)

    def test_a_slip_that_a_plugin_throws_for(self):
        self.assertIn("bogus", in_perf(["-i", recording()], "script", "--fields=bogus", status=2).stderr)
        self.assertIn("/absent", in_perf(["-i", recording()], "check", "/absent", status=1).stderr)

    def test_exceptions_in_a_third_partys_plugin_and_its_library(self):
        folder = scratch()
        (folder / "library.cpp").write_text("""#include <stdexcept>
            void raise_error(const char* text) { std::string held(text); throw std::runtime_error(held + held); }""")
        (folder / "plugin.cpp").write_text("""#include <perfplug/plugin.h>
            #include <string>
            void raise_error(const char*);
            const perfplug_plugin perfplug_entry = {.size = sizeof perfplug_entry, .abi = 1, .name = "thrower",
                .open = [](const perfplug_host* host, void**) {
                    std::string held(host->option(host, "weight"));
                    raise_error(held.c_str());
                    return 0; }};""")
        for binding in ("-Wl,-z,lazy", "-Wl,-z,now,-z,relro"):
            flags = "-std=c++20", "-shared", "-fPIC", binding, "-I", SOURCE / "include"
            library = build(folder / "library.so", *flags, folder / "library.cpp", compiler="g++")
            plugin = build(folder / "plugin.so", *flags, folder / "plugin.cpp", library, compiler="g++")
            done = in_perf(["-i", recording()], "folded", f"--plugin={plugin}", "--weight=ha", status=1)
            self.assertRegex(done.stderr, "`open` hook of the plugin thrower .* let an exception out: haha")

    def test_a_plugin_that_needs_more_says_so(self):
        done = in_perf(["-i", recording()], "repair", "-o", scratch() / "out", status=1)
        self.assertIn("repair needs the registers", done.stderr)
        done = in_perf(["-i", "-"], f"--plugin={probe('probe', '-DNEEDS=PERFPLUG_RECORDS')}",
                       input=three_samples().as_pipe(), text=False, status=1)
        self.assertIn(b"probe needs the records", done.stderr)


@unittest.skipIf(os.environ.get("PERFPLUG_SANITIZED") or not DLFILTER.exists(), "there is no plain dlfilter")
class Versions(unittest.TestCase):
    def test_both_versions_of_the_dlfilter_abi(self):
        mock = build(scratch() / "mock-perf", SOURCE / "tests/host/mock-perf.c", "-ldl")
        for version in ("old", "new"):
            self.assertEqual(run(mock, "-i", "-", version, DLFILTER, "folded", NO_REPAIR).stdout, "mock;main;leaf 15\n")
