# SPDX-License-Identifier: MIT
"""Where binaries and their symbols are found, and what is refused."""
import functools
import http.server
import os
import shutil
import threading
import unittest

from code_samples import BASE, PID, build_id, names, perf_script, program, recording_in, saved, script
from harness import BUILD, need, run, scratch
from perf_data import USER, Recording

RECORDED = "/opt/my app/app"
BOTH, EXPORTED_ONLY, NEITHER = ["hidden", "exported"], ["[unknown]", "exported"], ["[unknown]"] * 2


def original():
    return program("app.c", "-rdynamic")


def another_build():
    return program("app.c", "-rdynamic", "-O1")


@functools.cache
def part(option, whole):
    path = scratch() / "part"
    run("objcopy", option, whole, path)
    return path


def stripped(whole=None):
    return part("--strip-all", whole or original())


def debug_file(whole=None):
    return part("--only-keep-debug", whole or original())


def by_id(folder, suffix=""):
    identity = build_id(original())
    return f"{folder}/.build-id/{identity[:2]}/{identity[2:]}{suffix}"


def tree(files):
    """A folder with copies of files, by their paths in it."""
    root = scratch()
    for name, source in files.items():
        path = root / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, path)
    return root


def changed(path, *options):
    result = scratch() / "changed"
    run("objcopy", *options, path, result)
    return result


def linked_to(debug, code):
    return changed(code, f"--add-gnu-debuglink={tree({'app.dbg': debug}) / 'app.dbg'}")


def recording(recorded_as=RECORDED, whole=None, **options):
    return recording_in(whole or original(), BOTH, recorded_as, **options)


def names_with(files, data=None):
    return names(data or recording(), "--symfs", tree(files))


class Places(unittest.TestCase):
    def test_symtab_and_dynsym(self):
        self.assertEqual(names_with({RECORDED: original()}), BOTH)
        self.assertEqual(names_with({RECORDED: stripped()}), EXPORTED_ONLY)

    def test_debug_folders(self):
        data = recording()
        for place in (by_id("/usr/lib/debug", ".debug"), f"/usr/lib/debug{RECORDED}.debug", f"/usr/lib/debug{RECORDED}",
                      "/opt/my app/.debug/app", by_id("/.debug", "/debug")):
            with self.subTest(place):
                root = tree({RECORDED: stripped(), place: debug_file()})
                self.assertEqual(names(data, "--symfs", root), BOTH)
                self.assertEqual(names(data, "--symfs", root, tool=perf_script), BOTH)

    def test_debuglink(self):
        code = linked_to(debug_file(), stripped())
        for folder in ("/opt/my app", "/opt/my app/.debug", "/usr/lib/debug/opt/my app"):
            with self.subTest(folder):
                self.assertEqual(names_with({RECORDED: code, f"{folder}/app.dbg": debug_file()}), BOTH)
        self.assertEqual(names_with({RECORDED: code, "/opt/my app/app.dbg": debug_file(another_build())}), EXPORTED_ONLY)

    def test_debuglink_without_a_build_id_goes_by_its_checksum(self):
        whole = program("app.c", "-rdynamic", "-Wl,--build-id=none")
        code, data = linked_to(debug_file(whole), stripped(whole)), recording(whole=whole)
        self.assertEqual(names_with({RECORDED: code, "/opt/my app/app.dbg": debug_file(whole)}, data), BOTH)
        self.assertEqual(names_with({RECORDED: code, "/opt/my app/app.dbg": whole}, data), EXPORTED_ONLY)

    def test_mini_debug_info(self):
        need("xz")
        packed = scratch() / "mini.xz"
        packed.write_bytes(run("xz", "-c", changed(debug_file(), "-S", "--keep-symbol=hidden"), text=False).stdout)
        self.assertEqual(names_with({RECORDED: changed(stripped(), f"--add-section=.gnu_debugdata={packed}")}), BOTH)
        packed.write_bytes(packed.read_bytes()[:100])
        root = tree({RECORDED: changed(stripped(), f"--add-section=.gnu_debugdata={packed}")})
        self.assertIn("damaged compressed data", script(recording(), "--symfs", root).stderr)
        self.assertEqual(names(recording(), "--symfs", root), EXPORTED_ONLY)

    def test_cache_that_perf_made(self):
        need("perf")
        home = tree({"app": original()})
        data = recording(home / "app")
        run("perf", "buildid-cache", "--add", home / "app", env={"HOME": home})
        shutil.copy(another_build(), home / "new")
        os.replace(home / "new", home / "app")
        self.assertEqual(names(data, env={"HOME": home}), BOTH)
        self.assertEqual(names(data, env={"PERF_BUILDID_DIR": home / ".debug"}), BOTH)
        self.assertEqual(names(data, "--symfs", scratch(), env={"HOME": home}), NEITHER)

    def test_a_stripped_copy_does_not_hide_a_better_one(self):
        cached = by_id("/.debug", "/elf")
        self.assertEqual(names_with({RECORDED: stripped(), cached: original()}), BOTH)
        self.assertEqual(names_with({RECORDED: original(), cached: stripped()}), BOTH)
        self.assertEqual(names_with({RECORDED: stripped(), cached: stripped(), by_id("/.debug", "/debug"): stripped(),
                                     f"/usr/lib/debug{RECORDED}": debug_file()}), BOTH)

    def test_deleted_file_needs_its_build_id(self):
        name = RECORDED + " (deleted)"
        self.assertEqual(names_with({RECORDED: original()}, recording(name)), BOTH)
        self.assertEqual(names_with({RECORDED: original()}, recording(name, with_build_id=False)), NEITHER)

    def test_build_ids_of_other_lengths(self):
        for style in ("md5", "0x" + "ab" * 32):
            with self.subTest(style):
                whole = program("app.c", f"-Wl,--build-id={style}")
                self.assertEqual(names_with({RECORDED: whole}, recording(whole=whole)), BOTH)


class Refusals(unittest.TestCase):
    def test_another_build_warns_once(self):
        done = script(recording(), "--symfs", tree({RECORDED: another_build()}), "-F", "ip,sym")
        self.assertEqual(done.stdout.count("[unknown]"), 2)
        self.assertEqual(done.stderr.count(f"but {build_id(original())} was recorded"), 1)

    def test_another_architecture(self):
        self.assertEqual(names_with({RECORDED: original()}, recording(with_build_id=False, arch="s390x")), NEITHER)

    def test_fifo_device_folder_and_huge_file(self):
        root = scratch()
        os.mkfifo(root / "fifo")
        with open(root / "huge", "wb") as file:
            file.truncate(1 << 36)
        for path in (root / "fifo", "/dev/null", root, root / "huge"):
            with self.subTest(path):
                done = script(recording(path), timeout=60)
                self.assertRegex(done.stderr, "not a regular file|not an ELF file")
                self.assertEqual(done.stdout.count("[unknown]"), 2)

    def test_a_mapped_file_that_holds_no_code_makes_no_warning(self):
        made = Recording()
        made.mmap(PID, BASE, 0x1000, __file__)
        made.sample(PID, [USER, BASE])
        self.assertEqual(script(saved(made)).stderr, "")
        self.assertIn("not an ELF file", script(saved(made), "-v").stderr)

    def test_many_absent_files_make_few_warnings(self):
        made = Recording()
        for index in range(50):
            made.mmap(PID, BASE + index * 0x1000, 0x1000, f"/absent/{index}.so")
            made.sample(PID, [USER, BASE + index * 0x1000])
        data = saved(made)
        said = script(data).stderr
        self.assertIn("--symfs", said)
        self.assertLess(len(said.splitlines()), 10)
        self.assertIn("/absent/49.so", script(data, "-v").stderr)


class Debuginfod(unittest.TestCase):
    def setUp(self):
        if "#define HAVE_LIBDEBUGINFOD" not in (BUILD / "config.h").read_text():
            self.skipTest("built without debuginfod")

    def names_from_server(self, files, symfs):
        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                pass

        root = tree({f"buildid/{build_id(original())}/{kind}": path for kind, path in files.items()})
        with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=root)) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                return names(recording(), "--symfs", tree(symfs), env={
                    "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "DEBUGINFOD_CACHE_PATH": scratch(),
                    "no_proxy": "127.0.0.1"})
            finally:
                server.shutdown()

    def test_debug_file(self):
        self.assertEqual(self.names_from_server({"debuginfo": debug_file()}, {RECORDED: stripped()}), BOTH)

    def test_both_files(self):
        self.assertEqual(self.names_from_server({"debuginfo": debug_file(), "executable": stripped()}, {}), BOTH)

    def test_wrong_file_is_refused(self):
        self.assertEqual(self.names_from_server({"executable": another_build()}, {}), NEITHER)
