# SPDX-License-Identifier: MIT
"""Where binaries and their symbols are found, and what is refused."""
import functools
import http.server
import os
import shutil
import tarfile
import threading
import unittest
import zipfile

from code_samples import (BASE, PID, build_id, frame_names, names, perf_script, program, recording_in, saved, script,
                          tree)
from harness import BUILD, DATA, SOURCE, build, need, record, run, scratch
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


class Options(unittest.TestCase):
    def test_search_path_takes_roots_plain_folders_and_caches(self):
        for place in (RECORDED, "app", by_id(""), by_id("", "/elf")):
            with self.subTest(place):
                self.assertEqual(names(recording(), "--search-path", tree({place: original()})), BOTH)
        self.assertEqual(names(recording(with_build_id=False), "--search-path", tree({"app": original()})), BOTH)

    def test_search_path_adds_to_the_usual_places(self):
        for place in (by_id("", ".debug"), "app.dbg", "part.debug"):
            with self.subTest(place):
                path = tree({"part": linked_to(debug_file(), stripped())}) / "part"
                self.assertEqual(names(recording(path)), EXPORTED_ONLY)
                self.assertEqual(names(recording(path), "--search-path", tree({place: debug_file()})), BOTH)

    def test_search_path_is_repeatable_and_passes_over_other_builds(self):
        folders = [tree({"app": file}) for file in (another_build(), original(), another_build())]
        self.assertEqual(names(recording(), *(f"--search-path={folder}" for folder in folders)), BOTH)

    def test_search_path_must_be_a_folder(self):
        self.assertIn("No such file", script(recording(), "--search-path", scratch() / "absent", status=1).stderr)
        self.assertIn("not a folder", script(recording(), "--search-path", original(), status=1).stderr)

    def test_layouts_of_symfs(self):
        flat, nested = tree({"app": original()}), tree({RECORDED: original()})
        for symfs, wanted in ((f"{flat},flat", BOTH), (flat, NEITHER), (f"{nested},hierarchy", BOTH),
                              (f"{nested},flat", NEITHER)):
            self.assertEqual(names(recording(), "--symfs", symfs), wanted, symfs)
        self.assertIn("flat or hierarchy", script(recording(), "--symfs", f"{flat},deep", status=2).stderr)
        self.assertEqual(names(recording(), "--symfs", tree({f"a,flat{RECORDED}": original()}) / "a,flat"), BOTH)

    def test_cache_is_where_perf_is_told_to_keep_it(self):
        need("perf")
        for text in ("[buildid]\n\tdir = {}\n", '# mine\r\n[ui]\r\ndir = /\r\n[BuildID]\r\n Dir="{}" ; fast\r\n'):
            for file, variable in ((".perfconfig", "UNUSED"), ("other", "PERF_CONFIG")):
                with self.subTest(text=text, file=file):
                    home = tree({"app": original()})
                    (home / file).write_bytes(text.format(home / "my cache").encode())
                    env = {"HOME": home, variable: home / file}
                    run("perf", "buildid-cache", "--add", home / "app", env=env)
                    (home / "app").unlink()
                    self.assertEqual(names(recording(), env=env), BOTH)
                    self.assertEqual(names(recording(), "--buildid-dir", home / "my cache"), BOTH)
                    self.assertEqual(names(recording(), "--buildid-dir", scratch(), env=env), NEITHER)


class Packing(unittest.TestCase):
    def test_compressed_symbol_table(self):
        need("eu-elfcompress")
        packed = scratch() / "app"
        run("eu-elfcompress", "--force", "-n", ".s[ty][rm]tab", "-o", packed, original())
        self.assertRegex(run("readelf", "-SW", packed).stdout, r"\.symtab .* C ")
        self.assertEqual(names_with({RECORDED: packed}), BOTH)

    def assert_named_inside(self, archive):
        for library, places in ((original(), BOTH), (another_build(), ["main"])):
            offset = archive.read_bytes().index(library.read_bytes())
            data = recording_in(library, places, archive, with_build_id=False, offset=offset)
            self.assertEqual(names(data), places)
            self.assertRegex(script(data, "-F", "ip,srcline").stdout, r"app\.c:\d")

    def test_libraries_in_a_zip_file(self):
        with zipfile.ZipFile(path := scratch() / "bundle.apk", "w") as archive:
            archive.writestr("decoy", b"\x7fELF" * 50)
            archive.write(original(), "lib/first.so")
            archive.write(another_build(), "lib/second.so")
        self.assert_named_inside(path)

    def test_a_library_past_four_gibibytes_of_an_archive_stays_unnamed(self):
        for offset, wanted in (1 << 20, BOTH), ((4 << 30) + 4096, NEITHER):
            with (path := scratch() / "sparse").open("wb") as archive:
                archive.seek(offset)
                archive.write(original().read_bytes())
            self.assertEqual(names(recording_in(original(), BOTH, path, with_build_id=False, offset=offset)), wanted)

    def test_libraries_in_a_tar_file(self):
        with tarfile.open(path := scratch() / "bundle.tar", "w") as archive:
            archive.add(another_build(), "second.so")
            archive.add(original(), "first.so")
        self.assert_named_inside(path)


class WithoutBuildId(unittest.TestCase):
    def setUp(self):
        self.path = tree({"app": original()}) / "app"
        self.data = recording(self.path, with_build_id=False, inode=self.path.stat().st_ino)

    def replace(self):
        os.replace(tree({"app": another_build()}) / "app", self.path)

    def make_newer(self):
        os.utime(self.path, (self.data.stat().st_mtime + 1,) * 2)

    def test_the_same_file_is_used_in_silence(self):
        self.assertEqual((names(self.data), script(self.data).stderr), (BOTH, ""))

    def test_a_newer_file_gets_a_warning(self):
        self.make_newer()
        self.assertIn(f"{self.path} has changed since the recording", script(self.data).stderr)

    def test_another_inode_gets_a_warning(self):
        self.replace()
        os.utime(self.path, (0, 0))
        self.assertIn(f"{self.path} has another inode", script(self.data).stderr)

    def test_a_program_that_was_rebuilt_here_lends_no_names(self):
        path = build(scratch() / "app", DATA / "symbols/app.c")
        self.data = record(scratch() / "perf.data", "-B", "-N", "-g", path, "100000000")
        self.path = path
        self.assertIn("hidden", names(self.data))
        kept = tree({"app": path})
        self.replace()
        self.make_newer()
        self.assertFalse({"hidden", "exported", "main"} & set(names(self.data)))
        self.assertIn(f"{path} was replaced after the recording", script(self.data).stderr)
        self.assertIn("hidden", names(self.data, "--search-path", kept))


class Refusals(unittest.TestCase):
    def test_another_build_warns_once(self):
        done = script(recording(), "--symfs", tree({RECORDED: another_build()}), "-F", "ip,sym")
        self.assertEqual(done.stdout.count("[unknown]"), 2)
        self.assertEqual(done.stderr.count(f"but {build_id(original())} was recorded"), 1)

    def test_a_file_that_is_cut_short(self):
        for size in (0, 2, 40, 100, original().stat().st_size // 2, original().stat().st_size - 1):
            for with_build_id in (True, False):
                with self.subTest(size=size, with_build_id=with_build_id):
                    os.truncate(path := tree({"app": original()}) / "app", size)
                    done = script(recording(path, with_build_id=with_build_id), "-F", "ip,sym")
                    self.assertRegex(done.stderr, f"{path}: .*cut off")
                    self.assertEqual(done.stdout.count("[unknown]"), 2)

    def test_a_debug_file_that_is_cut_short(self):
        root = tree({RECORDED: stripped(), f"/usr/lib/debug{RECORDED}": debug_file()})
        os.truncate(f"{root}/usr/lib/debug{RECORDED}", 1000)
        self.assertRegex(script(recording(), "--symfs", root).stderr, f"/usr/lib/debug{RECORDED}: .*cut off")
        self.assertEqual(names(recording(), "--symfs", root), EXPORTED_ONLY)

    def test_a_file_that_is_cut_short_while_it_is_read(self):
        path = tree({"app": program("app.c", "-static")}) / "app"
        plugin = build(scratch() / "cut.so", "-shared", "-fPIC", "-I", SOURCE / "include", DATA / "symbols/cut.c")
        done = script(recording(path, path), "--plugin", plugin, "-F", "ip,sym,srcline")
        self.assertEqual(path.stat().st_size, 0)
        self.assertIn(f"{path} was cut short or written to while it was read", done.stderr)
        self.assertEqual(done.stdout.count("[unknown]"), 2)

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

    def ask_server(self, files, symfs):
        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *_):
                pass

        root = tree({f"buildid/{build_id(original())}/{kind}": path for kind, path in files.items()})
        with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=root)) as server:
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            try:
                return script(recording(), "-F", "ip,sym", "--no-inline", "--symfs", tree(symfs), env={
                    "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "DEBUGINFOD_CACHE_PATH": scratch(),
                    "no_proxy": "127.0.0.1"})
            finally:
                server.shutdown()

    def names_from_server(self, files, symfs):
        return frame_names(self.ask_server(files, symfs).stdout)

    def test_a_failed_request_is_said(self):
        self.assertIn(f"debuginfod gave no debug file of {RECORDED}: no server",
                      self.ask_server({}, {RECORDED: stripped()}).stderr)
        self.assertEqual(self.ask_server({"debuginfo": debug_file()}, {RECORDED: stripped()}).stderr, "")

    def test_debug_file(self):
        self.assertEqual(self.names_from_server({"debuginfo": debug_file()}, {RECORDED: stripped()}), BOTH)

    def test_both_files(self):
        self.assertEqual(self.names_from_server({"debuginfo": debug_file(), "executable": stripped()}, {}), BOTH)

    def test_wrong_file_is_refused(self):
        self.assertEqual(self.names_from_server({"executable": another_build()}, {}), NEITHER)
