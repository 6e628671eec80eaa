# SPDX-License-Identifier: MIT
"""Finding plugins, giving them options, and refusing or surviving bad ones."""
import os
import shutil
import unittest

from harness import BUILD, PLUGINS, SOURCE, build, perfplug, run, scratch
from probe import FOLDED, NO_REPAIR, probe, recording

HOOKS = "open", "command", "begin", "record", "stack", "field", "frame", "sample", "finish", "report"
MACHINE_OFFSET, EM_SPARC = 18, 2


def folded(*arguments, **options):
    return perfplug("folded", "-i", recording(), NO_REPAIR, *arguments, **options)


def library(text, *flags):
    folder = scratch()
    (folder / "source.c").write_text(text)
    return build(folder / "library.so", "-fPIC", "-I", SOURCE / "include", *flags or ["-shared"], folder / "source.c")


def file_with(data):
    path = scratch() / "bad.so"
    path.write_bytes(data)
    return path


class Refused(unittest.TestCase):
    def check(self, plugin, *words, status=1, **options):
        done = folded("--plugin", plugin, status=status, **options)
        self.assertEqual(done.stdout, "")
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        for word in words:
            self.assertIn(str(word), done.stderr)

    def check_file(self, path, *words):
        self.check(path, path, *words)

    def test_missing(self):
        self.check_file(scratch() / "absent.so", "No such file")
        self.check("absent", "no plugin named absent", PLUGINS)
        self.check("", "needs a name", status=2)

    def test_the_working_directory_is_never_searched(self):
        for path in ("", ":"):
            self.check("probe", "./NAME.so", cwd=probe().parent, env={"PERFPLUG_PLUGIN_PATH": path})
        perfplug("probe", status=2, cwd=probe().parent)

    def test_no_library(self):
        os.mkfifo(fifo := scratch() / "fifo.so")
        self.check_file(fifo, "not a regular file")
        self.check_file(scratch(), "not a regular file")
        self.check_file(file_with(b"int main() {}\n"), "not an ELF file")
        self.check_file(library("int x;", "-c"), "-shared")

    def test_cut_off(self):
        self.check_file(file_with(probe().read_bytes()[:5000]), "cut off")

    def test_another_machine(self):
        data = bytearray(probe().read_bytes())
        data[MACHINE_OFFSET:MACHINE_OFFSET + 2] = EM_SPARC, 0
        self.check_file(file_with(data), "another kind of machine")

    def test_a_library_that_is_no_plugin_is_not_run(self):
        path = library("#include <stdlib.h>\n__attribute__((constructor)) void run(void) { abort(); }")
        self.check_file(path, "not a perfplug plugin", "perfplug_entry")

    def test_a_symbol_of_the_host(self):
        self.check_file(library("extern int absent; int* perfplug_entry = &absent;"), "undefined symbol: absent")

    def test_wrong_abi(self):
        for abi in (0, 99):
            self.check_file(probe("probe", f"-DABI={abi}"), f"ABI {abi},", "ABI 1 to")

    def test_no_size_or_name(self):
        for members in ('.name = "x"', ".size = sizeof perfplug_entry"):
            self.check_file(library("#include <perfplug/plugin.h>\n"
                                    f"const struct perfplug_plugin perfplug_entry = {{.abi = 1, {members}}};"),
                            "lacks a size or a name")

    def test_a_longer_entry_only_if_its_tail_is_zero(self):
        source = ("const struct { unsigned size, abi; const char* words[99]; } perfplug_entry = "
                  '{sizeof perfplug_entry, 1, {"long", [98] = %s}};')
        self.check_file(library(source % '"hook"'), "newer perfplug")
        self.assertIn("one;", folded("--plugin", library(source % "0")).stdout)

    def test_a_capability_of_the_future(self):
        self.check(probe("probe", "-DNEEDS=1024"), "probe needs something newer")

    def test_bad_options(self):
        self.check(f"{probe()},colour=red", "probe has no option colour", "tell, word", status=2)
        self.check(f"{probe()},tell=yes", "takes no value", status=2)
        self.check(f"{probe()},word", "needs a value", status=2)
        self.assertIn("unknown option --colour", folded("--plugin", probe(), "--colour", status=2).stderr)

    def test_two_files_of_one_name(self):
        twin = shutil.copy(probe(), scratch())
        self.assertIn("both named probe", folded("--plugin", probe(), "--plugin", twin, status=2).stderr)

    def test_no_plugin(self):
        self.assertIn("no such plugin", folded("--no-plugin", "absent", status=2).stderr)
        self.assertIn("no command to run", folded("--no-plugin", "folded", status=2).stderr)

    def test_a_spoilt_chain(self):
        self.check(f"{probe()},spoil", probe(), "frame that doesn't exist")


class FailsMidway(unittest.TestCase):
    def run_probe(self, *options):
        output = scratch() / "out"
        output.write_text("before")
        done = perfplug("probe", "--plugin", probe(), "-i", recording(), NO_REPAIR, "--symfs", scratch(),
                        "-T", "-o", output, *options, status=1)
        self.assertEqual([(path.name, path.read_text()) for path in output.parent.iterdir()], [("out", "before")])
        return [line for line in done.stderr.splitlines() if "/absent/app" not in line]

    def test_in_each_hook(self):
        for hook in HOOKS:
            with self.subTest(hook):
                self.assertEqual(self.run_probe("--fail-in", hook),
                                 [f"perfplug: probe: {hook} broke", *["probe close"] * (hook != "open")])

    def test_without_a_message(self):
        self.assertIn(f"probe ({probe()}) failed without saying why", self.run_probe("--quit-in", "sample")[0])


class Found(unittest.TestCase):
    def test_by_path_and_by_name(self):
        self.assertEqual(folded("--plugin", "./probe.so", cwd=probe().parent).stdout, FOLDED)
        self.assertEqual(folded("--plugin=probe", env={"PERFPLUG_PLUGIN_PATH": f"/absent:{probe().parent}"}).stdout, FOLDED)

    def test_a_plugin_on_the_path_adds_a_command(self):
        where = {"PERFPLUG_PLUGIN_PATH": probe().parent}
        self.assertIn("probe report", perfplug("probe", "-T", "-i", recording(), env=where).stdout)
        self.assertRegex(perfplug("--help", env=where).stdout, "probe +tell what each hook is shown")
        self.assertRegex(perfplug("probe", "--help", env=where).stdout,
                         r"(?s)usage: perfplug probe .* \[RECORDING\.\.\.\].*-w, --word TEXT +a word for")

    def test_the_path_comes_before_the_installed_folder(self):
        done = folded("-T", env={"PERFPLUG_PLUGIN_PATH": probe("folded").parent})
        self.assertIn("folded report", done.stdout)

    def test_every_way_to_give_an_option(self):
        for words in ([f"{probe()}, tell ,word= a,word=b=c"], [probe(), "--tell", "--word", "a", "--wo=b=c"],
                      [probe(), "-Twa", "-w", "b=c"], [f"{probe()},word=a", "--plugin", f"{probe()},tell,word=b=c"]):
            self.assertEqual(folded("--plugin", *words).stdout.splitlines()[0], "probe open a b=c", words)

    def test_the_order_of_plugins(self):
        words = [word for name in ("probe", "zulu", "alpha", "unwind") for word in ("--plugin", f"{probe(name)},tell")]
        lines = perfplug(*words, "probe", "-i", recording()).stdout.splitlines()
        self.assertEqual([line.split()[0] for line in lines if " open " in line], ["unwind", "zulu", "alpha", "probe"])

    def test_no_plugin_leaves_one_out(self):
        self.assertNotIn("at_10", folded("--plugin", probe(), "--no-plugin", "probe").stdout)

    def test_a_missing_default_plugin_is_warned_of(self):
        root = scratch()
        shutil.copy(BUILD / "host/.libs/libperfplug.so.0", root)
        shutil.copytree(PLUGINS, root / "perfplug/plugins", ignore=shutil.ignore_patterns("callchain.so"))
        moved = BUILD / ".libs/perfplug", "folded", "-i", recording()
        self.assertIn(f"warning: the default plugin callchain is not in {root}", run(*moved, env={"LD_LIBRARY_PATH": root}).stderr)
        self.assertNotIn("default plugin", run(*moved, "--no-plugin=callchain", env={"LD_LIBRARY_PATH": root}).stderr)

    def test_listing_goes_on_past_a_bad_file(self):
        bad = file_with(b"text")
        done = perfplug("plugins", "--plugin", probe(), env={"PERFPLUG_PLUGIN_PATH": bad.parent})
        self.assertIn(f"probe 4.2, a command\n  tell what each hook is shown\n  {probe()}\n  -T, --tell", done.stdout)
        self.assertIn(str(PLUGINS / "folded.so"), done.stdout)
        self.assertIn(str(bad), done.stderr)
