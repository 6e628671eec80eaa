# SPDX-License-Identifier: MIT
"""Finding plugins, giving them options, and refusing or surviving bad ones."""
import os
import shutil
import unittest

from harness import BUILD, PLUGINS, SOURCE, build, need, perfplug, run, scratch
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

    def test_what_was_written_for_perf_script(self):
        path = library("int filter_event(void) { return 0; }")
        self.check_file(path, f"perf script -i repaired.data --dlfilter {path}")
        (script := scratch() / "count.py").write_text("def process_event(event): pass\n")
        for name in (script, script.name):
            self.check(name, f"perf script -i repaired.data -s {name}", cwd=script.parent)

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
        for hook in HOOKS:
            self.assertEqual(self.run_probe("--quit-in", hook)[0],
                             f"perfplug: the `{hook}` hook of the plugin probe ({probe()}) failed without saying why")


def with_hooks(**bodies):
    """A plugin named small. Each hook gets `host`, and returns 0 unless its body says otherwise."""
    functions = "".join(f"static int on_{hook}(const struct perfplug_host* host) {{ {body}; return 0; }}"
                        for hook, body in bodies.items())
    members = "".join(f", .{hook} = (void*)on_{hook}" for hook in bodies)
    return library(f"#include <perfplug/plugin.h>\n{functions}"
                   f'const struct perfplug_plugin perfplug_entry = {{sizeof perfplug_entry, 1, "small"{members}}};')


class Mistakes(unittest.TestCase):
    def test_a_status_that_is_not_for_the_hook_is_said_once_and_counts_as_ok(self):
        for option, allowed in (("--skip-in", ("begin", "sample", "field")), ("--find-in", ("command", "report"))):
            for hook in HOOKS:
                done = perfplug("probe", "--plugin", probe(), "-i", recording(), NO_REPAIR, "-T", option, hook,
                                status=int(option == "--find-in" and hook in allowed))
                self.assertEqual(done.stderr.count(f"`{hook}` hook of the plugin probe"), hook not in allowed, hook)

    def test_a_number_that_is_no_status(self):
        self.assertRegex(folded("--plugin", with_hooks(stack="return -1"), status=1).stderr,
                         "`stack` hook of the plugin small .* returned -1")

    def test_a_failed_service_names_its_caller_and_gives_no_frame(self):
        plugin = with_hooks(stack='unsigned first = host->derive(host, 999, 0, 0);'
                                  'printf("%x %x", first, host->frame_at(host, 0, 1, 0, 0))')
        done = folded("--plugin", plugin, status=1)
        self.assertRegex(done.stderr, "`stack` hook of the plugin small .* frame 999")
        self.assertEqual(done.stdout, "ffffffff ffffffff")

    def test_services_and_the_output_last_through_close(self):
        output = scratch() / "out"
        plugin = with_hooks(close=f'fputs(host->open_binary(host, "{probe()}")->path, host->output(host));'
                                  "host->symbol(host, 0, 0)")
        done = folded("--plugin", probe(), "--plugin", plugin, "-o", output)
        self.assertEqual(output.read_text(), f"{FOLDED}{probe()}")
        self.assertRegex(done.stderr, "warning: the `close` hook of the plugin small .* asked about a recording")


class Clashes(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.plugin = library("""#include <perfplug/plugin.h>
            static const struct perfplug_option options[] = {PERFPLUG_OPTION('c', "colour", "NAME", ""),
                PERFPLUG_OPTION(0, "focus", "NAME", ""), PERFPLUG_END_OF_OPTIONS};
            static int close(const struct perfplug_host* host) {
                return printf("%s %s", host->option(host, "colour") ?: "-", host->option(host, "focus") ?: "-"); }
            static int report() { return 0; }
            const struct perfplug_plugin perfplug_entry = {sizeof perfplug_entry, 1, "greedy",
                .options = options, .close = (void*)close, .report = report};""")

    def folded(self, *words):
        return folded("--plugin", probe(), "--plugin", self.plugin, *words)

    def test_setting_the_plugins_option_by_name_leaves_the_spelling_to_the_host(self):
        done = self.folded("--plugin", f"{self.plugin},colour=red", "-c", "two")
        self.assertEqual(done.stdout, "two;at_20;at_30 3\nred -")
        self.assertNotIn("greedy", done.stderr)

    def test_a_command_comes_before_the_host(self):
        done = perfplug("greedy", "--plugin", self.plugin, "-i", recording(), "-c", "red")
        self.assertEqual(done.stdout, "red -")
        self.assertIn("-c is taken as the plugin greedy's, and not as perfplug's --comms", done.stderr)

    def test_so_does_a_plugin_beside_another_command(self):
        done = self.folded("--focus", "near", "-c", "red")
        self.assertEqual(done.stdout, FOLDED + "red near")
        self.assertIn("--focus is taken as the plugin greedy's", done.stderr)

    def test_nothing_is_said_of_a_spelling_that_is_not_used(self):
        self.assertNotIn("greedy", self.folded("--colour", "red").stderr)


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

    def test_help_as_a_command(self):
        for words in ((), ("folded",)):
            self.assertEqual(perfplug("help", *words).stdout, perfplug(*words, "--help").stdout)

    @unittest.skipIf(os.environ.get("PERFPLUG_SANITIZED"), "valgrind can't run a sanitized program")
    def test_under_valgrind(self):
        need("valgrind")
        done = run("valgrind", "-q", "--tool=none", BUILD / ".libs/perfplug", "folded", "-i", recording(), NO_REPAIR,
                   "--plugin", probe(), env={"LD_LIBRARY_PATH": BUILD / "host/.libs"})
        self.assertEqual(done.stdout, FOLDED)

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
        shutil.copytree(PLUGINS, root / "perfplug/plugins-1", ignore=shutil.ignore_patterns("callchain.so"))
        shutil.copy(PLUGINS.parent / "libperfplug-core.so", root / "perfplug")
        moved = BUILD / ".libs/perfplug", "folded", "-i", recording()
        self.assertIn(f"warning: the default plugin callchain is not in {root}", run(*moved, env={"LD_LIBRARY_PATH": root}).stderr)
        self.assertNotIn("default plugin", run(*moved, "--no-plugin=callchain", env={"LD_LIBRARY_PATH": root}).stderr)

    def test_listing_goes_on_past_a_bad_file(self):
        bad = file_with(b"text")
        done = perfplug("plugins", "--plugin", probe(), env={"PERFPLUG_PLUGIN_PATH": bad.parent})
        self.assertIn(f"probe 4.2, a command\n  tell what each hook is shown\n  {probe()}\n  -T, --tell", done.stdout)
        self.assertIn(str(PLUGINS / "folded.so"), done.stdout)
        self.assertIn(str(bad), done.stderr)
