# SPDX-License-Identifier: MIT
"""What -o refuses and keeps, and what an interrupted or killed run leaves."""
import os
import shutil
import signal
import subprocess
import time
import unittest

import harness
import perf_data as pd
from harness import PERFPLUG, SOURCE, build, perfplug, run, scratch
from probe import FOLDED, NO_REPAIR, START, probe, recording, three_samples


class InAFolder(unittest.TestCase):
    def setUp(self):
        self.folder = scratch()
        self.words = ["folded", "-i", recording(), NO_REPAIR, "--plugin", probe()]

    def folded(self, *more, **options):
        return perfplug(*self.words, *more, cwd=self.folder, **options)

    def shell(self, ending, **options):
        return run("bash", "-c", f'"$@" {ending}', "-", PERFPLUG, *self.words, cwd=self.folder, **options)

    def file(self, name, content=b"earlier\n"):
        (self.folder / name).write_bytes(content)
        return self.folder / name


class Refusals(InAFolder):
    def check_kept(self, path, cause, *words, yields_to_force=True):
        before = path.read_bytes()
        self.assertIn(f"{path} is {cause}", self.folded(*words, "-o", path, status=2).stderr)
        self.assertEqual(path.read_bytes(), before)
        self.folded(*words, "-fo", path, status=0 if yields_to_force else 2)
        self.assertEqual(path.read_bytes() != before, yields_to_force)

    def test_an_ordinary_file_is_replaced_and_keeps_its_mode(self):
        (path := self.file("out")).chmod(0o640)
        self.folded("-o", "out")
        self.assertEqual((path.read_text(), path.stat().st_mode & 0o777), (FOLDED, 0o640))

    def test_another_recording(self):
        made = three_samples()
        for content in (made.as_file(), made.as_pipe(), b"2ELIFREP, cut off"):
            self.check_kept(self.file("other", content), "a recording")
        self.check_kept(self.file("perf.data.gz", b"\x1f\x8b"), "a recording")

    def test_a_repaired_file_gives_way_only_to_a_recording(self):
        path = self.folder / "repaired"
        for _ in range(2):
            perfplug("repair", "-i", recording(), "-o", path)
        self.check_kept(path, "a recording")
        perfplug("repair", "-i", recording(), "-o", shutil.copy(recording(), path), status=2)

    def test_the_recording_by_any_name(self):
        path = self.file("perf.data", recording().read_bytes())
        os.link(path, self.folder / "twin")
        for name in ("perf.data", "twin", "."):
            self.check_kept(path, "an input too", "-i", name, yields_to_force=False)
        with open(path) as stdin:
            self.folded("-i", "-", "-fo", path, stdin=stdin, status=2)

    def test_the_parts_of_a_recording_in_a_folder(self):
        self.file("data", recording().read_bytes())
        (self.folder / "kcore_dir").mkdir()
        for part, name in (("data.0", "."), ("data.0", "data"), ("kcore_dir/kallsyms", ".")):
            self.check_kept(self.file(part), "an input too", "-i", name, yields_to_force=False)

    def test_a_program_or_library(self):
        for content in (probe().read_bytes(), b"!<arch>\n"):
            self.check_kept(self.file("app", content), "a program or library", yields_to_force=False)

    def test_files_that_options_name(self):
        self.check_kept(self.file("names"), "an input too", "-S", "main,file://names")
        self.check_kept(self.file("symbols", b"1000 T _text\n"), "an input too", "--kallsyms", "symbols")
        self.words = ["check", probe("probe", "-fno-stack-protector")]
        self.check_kept(self.file("accepted", b"*\n"), "an input too", "--suppress", "accepted")

    def test_a_source_file_that_annotate_shows(self):
        source = self.file("spin.c", (harness.DATA / "perf-data/spin.c").read_bytes())
        data = harness.record(self.folder / "perf.data", "-N", "-g", build(self.folder / "spin", source))
        self.words = ["annotate", "leaf", "-i", data]
        self.check_kept(source, "an input too")

    def test_what_a_jit_wrote(self):
        for name in ("perf-7.map", "jit-7.dump"):
            self.check_kept(self.file(name), "a JIT's list")

    def test_a_read_only_file(self):
        (path := self.file("out")).chmod(0o444)
        as_user = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        self.assertIn("out is read-only", run(*as_user, PERFPLUG, *self.words, "-o", path, status=2).stderr)
        self.assertEqual(path.read_text(), "earlier\n")
        run(*as_user, PERFPLUG, *self.words, "-fo", path)
        self.assertEqual(path.read_text(), FOLDED)


class Names(InAFolder):
    def test_a_descriptor_is_written_to_where_it_stands(self):
        (self.folder / "link").symlink_to("/dev/fd/3")
        for ending in ("-o /dev/stdout >>log", "-o /proc/self/fd/3 3>>log", "-o link 3>>log", "-o log >>log"):
            log = self.file("log")
            self.shell(ending)
            self.assertEqual(log.read_text(), "earlier\n" + FOLDED, ending)

    def test_a_link_is_followed_even_if_it_dangles(self):
        (link := self.folder / "link").symlink_to("target")
        self.folded("-o", "link")
        self.assertEqual((link.is_symlink(), (self.folder / "target").read_text()), (True, FOLDED))

    def test_a_fifo_is_written_to_and_stays(self):
        os.mkfifo(fifo := self.folder / "fifo")
        with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)) as reader:
            self.folded("-o", fifo)
            self.assertEqual((reader.read(), fifo.is_fifo()), (FOLDED, True))

    def test_closed_descriptors_mix_nothing(self):
        for closed in ("2>&-", "<&- 2>&-", ">&- 2>&-", "<&- >&- 2>&-", ">&-"):
            self.shell(f"-v -o out {closed}")
            self.assertEqual((self.folder / "out").read_text(), FOLDED, closed)
        self.assertIn("cannot write standard output", self.shell(">&-", status=1).stderr)

    def test_a_folder_stands_for_its_perf_data(self):
        self.assertEqual(self.folded("-i", recording().parent).stdout, FOLDED)
        self.assertIn("neither data nor perf.data", self.folded("-i", ".", status=1).stderr)


class Signals(InAFolder):
    def raiser(self, number):
        """A plugin that sends the signal at the second sample, and says so."""
        (source := scratch() / "raiser.c").write_text(
            "#include <perfplug/plugin.h>\n#include <signal.h>\n"
            "static int sample(const struct perfplug_host* host, void* state, struct perfplug_sample* taken) {"
            f'if (taken->period == 2) raise({int(number)}), fputs("sent\\n", stderr); return 0; }}'
            'const struct perfplug_plugin perfplug_entry = {sizeof perfplug_entry, 1, "raiser", .sample = sample};')
        return f"--plugin={build(source.with_suffix('.so'), '-shared', '-fPIC', '-I', SOURCE / 'include', source)}"

    def check_untouched(self):
        self.assertEqual([(path.name, path.read_text()) for path in self.folder.iterdir()], [("out", "earlier\n")])

    def test_a_run_on_a_file_ends_and_leaves_nothing(self):
        self.file("out")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
            self.folded(self.raiser(number), "-o", "out", status=-number)
            self.check_untouched()

    def test_inside_perf_too(self):
        self.file("out")
        for output in ("out", "-"):
            done = harness.in_perf(["-i", recording()], "folded", self.raiser(signal.SIGINT), "-o", output,
                                   cwd=self.folder, status=-signal.SIGINT)
            self.assertEqual(done.stdout, "")
            self.check_untouched()

    def test_without_unnamed_files_only_kill_leaves_a_hidden_one(self):
        (source := scratch() / "nfs.c").write_text("""#define _GNU_SOURCE
            #include <errno.h>
            #include <linux/fcntl.h>
            #include <sys/syscall.h>
            #include <unistd.h>
            int open(const char* path, int flags, int mode) {
                if ((flags & O_TMPFILE) != O_TMPFILE) return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
                errno = EOPNOTSUPP;
                return -1; }
            int open64(const char*, int, int) __attribute__((alias("open")));""")
        nfs = {"LD_PRELOAD": build(source.with_suffix(".so"), "-shared", "-fPIC", source)}
        out = self.file("out")
        self.folded("--fail-in", "sample", "-o", "out", env=nfs, status=1)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            self.folded(self.raiser(number), "-o", "out", env=nfs, status=-number)
        self.check_untouched()
        self.folded("-o", "out", env=nfs)
        self.folded(self.raiser(signal.SIGKILL), "-o", "out", env=nfs, status=-signal.SIGKILL)
        self.assertEqual((out.read_text(), len(list(self.folder.glob(".perfplug-*")))), (FOLDED, 1))

    def interrupted_pipe(self):
        """A run that has had its Ctrl-C, and whose input stays open."""
        made = three_samples()
        for _ in range(2):
            made.finish_round()
        words = [PERFPLUG, *self.words, "-i", "-", self.raiser(signal.SIGINT), "-o", "out"]
        process = self.enterContext(subprocess.Popen(words, cwd=self.folder, bufsize=0, stdin=subprocess.PIPE,
                                                     stderr=subprocess.PIPE))
        process.stdin.write(made.as_pipe())
        self.assertEqual(process.stderr.readline(), b"sent\n")
        return process

    def test_a_quiet_pipe_gives_its_result_so_far(self):
        process = self.interrupted_pipe()
        self.assertEqual(process.wait(timeout=100), 0)
        self.assertIn(b"interrupted: the result covers", process.stderr.read())
        self.assertEqual((self.folder / "out").read_text(), FOLDED)

    def test_a_busy_pipe_is_read_on_but_not_forever(self):
        late = pd.Recording(*three_samples().events)
        late.sample(7, [pd.USER, START + 0x40], time=10**10)
        process, deadline = self.interrupted_pipe(), time.monotonic() + 100
        with self.assertRaises(BrokenPipeError):
            while time.monotonic() < deadline:
                process.stdin.write(late.records[0])
                time.sleep(0.02)
        self.assertEqual(process.wait(), 0)
        self.assertIn("one;at_40 ", (self.folder / "out").read_text())

    def test_a_second_ctrl_c_ends_a_pipe_without_a_result(self):
        self.file("out")
        process = self.interrupted_pipe()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(timeout=100), -signal.SIGINT)
        self.check_untouched()

    def test_a_pipe_into_perf_too(self):
        made = three_samples()
        done = harness.in_perf(["-i", "-"], "folded", f"--plugin={probe()}", NO_REPAIR, self.raiser(signal.SIGINT),
                               input=made.as_pipe(), text=False)
        self.assertIn(b"one;at_20;at_10 3\n", done.stdout)
