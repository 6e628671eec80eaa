# SPDX-License-Identifier: MIT
"""What only a process that still runs can give: its container's files, and those that are gone."""
import os
import subprocess
import unittest

from code_samples import BASE, names, program, recording_in, saved, script, tree
from harness import need, run, scratch
from perf_data import USER, Recording

CONTAINER = "unshare", "--map-root-user", "--mount"


def waiting():
    return program("waiting.c")


class Case(unittest.TestCase):
    def start(self, *command, **options):
        """The pid of a command that ends up running waiting.c."""
        process = self.enterContext(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options))
        self.assertEqual(process.stdout.readline(), b"ready\n")
        return process.pid

    def recordings(self, pid, path):
        """One that knows the program by its build id, and one by its inode."""
        inode = os.stat(f"/proc/{pid}/exe").st_ino
        return [recording_in(waiting(), ["main"], path, with_build_id=by_id, pid=pid, inode=0 if by_id else inode)
                for by_id in (True, False)]

    def assert_named(self, pid, path):
        for data in self.recordings(pid, path):
            self.assertEqual((names(data), script(data).stderr), (["main"], ""))


class GoneFiles(Case):
    def test_a_deleted_program(self):
        pid = self.start(path := tree({"app": waiting()}) / "app")
        path.unlink()
        self.assert_named(pid, path)
        self.assert_named(pid, f"{path} (deleted)")

    def test_a_program_that_was_rebuilt(self):
        pid = self.start(path := tree({"app": waiting()}) / "app")
        os.replace(tree({"app": program("app.c")}) / "app", path)
        self.assert_named(pid, path)

    def test_a_program_in_a_memfd_is_no_jit_code(self):
        with open(os.memfd_create("app"), "wb") as file:
            file.write(waiting().read_bytes())
            file.flush()
            pid = self.start(f"/proc/self/fd/{file.fileno()}", pass_fds=[file.fileno()])
        self.assertEqual(names(self.recordings(pid, "/memfd:app (deleted)")[1]), ["main"])

    def test_another_process_with_the_pid_lends_nothing(self):
        pid = self.start(path := tree({"app": waiting()}) / "app")
        data = recording_in(waiting(), ["main"], path, with_build_id=False, pid=pid, inode=path.stat().st_ino + 1)
        path.unlink()
        self.assertEqual(names(data), ["[unknown]"])


class Containers(Case):
    def setUp(self):
        need("unshare")
        if run(*CONTAINER, "true", status=None).returncode != 0:
            self.skipTest("namespaces are not permitted")

    def start_inside(self, files, folder):
        """`files` take the place of `folder` for that process alone."""
        return self.start(*CONTAINER, "sh", "-c", 'mount --bind "$0" "$1" && exec "$1/app"', tree(files), folder)

    def test_a_program_that_the_host_lacks(self):
        folder = scratch()
        self.assert_named(self.start_inside({"app": waiting()}, folder), folder / "app")

    def test_a_program_of_which_the_host_has_another(self):
        folder = tree({"app": program("app.c")})
        self.assert_named(self.start_inside({"app": waiting()}, folder), folder / "app")

    def test_its_debug_file(self):
        run("strip", "-o", stripped := scratch() / "app", waiting())
        folder = scratch()
        self.assert_named(self.start_inside({"app": stripped, ".debug/app": waiting()}, folder), folder / "app")

    def test_its_perf_map_has_the_inner_pid(self):
        private = tree({"app": waiting()})
        (private / "perf-1.map").write_text(f"{BASE:x} 10 generated\n")
        outer = self.start(*CONTAINER, "--pid", "--fork", "sh", "-c", 'mount --bind "$0" /tmp && exec /tmp/app', private)
        pid = int(run("pgrep", "-P", outer).stdout)
        made = Recording()
        made.mmap(pid, BASE, 0x1000, "//anon")
        made.sample(pid, [USER, BASE + 8])
        self.assertEqual(names(saved(made)), ["generated"])
