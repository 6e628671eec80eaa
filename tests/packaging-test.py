# SPDX-License-Identifier: MIT
"""What a distribution relies on: the tarball, configure's checks and the installed layout."""
import functools
import lzma
import re
import shutil
import unittest

import harness
from harness import BUILD, DATA, SOURCE, need, run, scratch
from probe import probe


# What only the repository needs, and the programs that `make check` builds again.
NOT_SHIPPED = re.compile(r"\.ci/.*|\.gitignore|tests/data/server/\w+/opt/.*|tests/data/workload/.*")


def is_program(path):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


@functools.cache
def distributed():
    tree = scratch() / "tree"
    run("make", "-C", BUILD, "distdir", f"distdir={tree}", env={"MAKEFLAGS": ""})
    return tree


class Tarball(unittest.TestCase):
    def test_it_holds_every_file_of_the_repository(self):
        if not (SOURCE / ".git").exists():
            self.skipTest("only the repository knows its files")
        need("git")
        tracked = run("git", "-c", "safe.directory=*", "-C", SOURCE, "ls-files", "-z").stdout.split("\0")[:-1]
        self.assertIn("configure.ac", tracked)
        self.assertEqual([name for name in tracked if not NOT_SHIPPED.fullmatch(name) and not (distributed() / name).exists()],
                         [], "list these in a Makefile.inc")

    def test_it_holds_no_compiled_program(self):
        tree = distributed()
        self.assertTrue((tree / "tests/data/server/s390x/perf.data.xz").exists())
        self.assertEqual([path for path in tree.rglob("*")
                          if path.is_file() and is_program(path)], [])

    def test_the_recipe_gives_the_recorded_code(self):
        stored = list(DATA.glob("server/*/opt/demo/server"))
        if not stored:
            self.skipTest("only the repository has the recorded programs")
        need(*(f"{machine}-linux-gnu-gcc" for machine in ("powerpc64le", "aarch64", "i686", "s390x")), "eu-readelf")
        if "Debian 12." not in run("s390x-linux-gnu-gcc", "--version").stdout:
            self.skipTest("it takes Debian 12's compilers")
        copy = scratch()
        run(DATA / "server/rebuild", copy)
        for program in stored:
            ours, theirs = (run("eu-readelf", "-n", "-x", ".text", "-x", ".eh_frame", path).stdout
                            for path in (copy / program.relative_to(DATA / "server"), program))
            self.assertEqual(ours, theirs)

    def test_the_packages_have_its_version(self):
        version = re.search(r"AC_INIT\(\[perfplug\], \[(.*?)\]", (SOURCE / "configure.ac").read_text())[1]
        self.assertRegex((SOURCE / "rpm/perfplug.spec").read_text(), rf"Version: +{version}\n")
        self.assertIn(f"perfplug ({version}-", (SOURCE / "debian/changelog").read_text())


class Configure(unittest.TestCase):
    def test_an_old_library_is_refused_with_both_versions(self):
        folder = scratch()
        (folder / "libdw.pc").write_text("Name: libdw\nDescription: old\nVersion: 0.170\n")
        if (SOURCE / "config.status").exists():
            self.skipTest("the source folder is configured")
        done = run(SOURCE / "configure", cwd=folder, env={"PKG_CONFIG_PATH": folder}, status=1)
        self.assertIn("libdw 0.170 is too old. Install 0.188 or later", done.stderr)


class Installed(unittest.TestCase):
    def test_every_link_of_the_manual_leads_to_a_file(self):
        links = [(page, target) for page in harness.installed().rglob("*.md")
                 for target in re.findall(r"\]\((?!\w+:)([^)#]+)", page.read_text())]
        self.assertIn("../include/perfplug/plugin.h", [target for _, target in links])
        self.assertEqual([link for link in links if not (link[0].parent / link[1]).exists()], [])

    def test_plugins_are_found_in_the_folder_that_pkg_config_names(self):
        root = shutil.copytree(harness.installed(), scratch() / "root", symlinks=True)
        package = next(root.rglob("perfplug.pc"))
        libraries = package.parents[1]
        self.assertIn("plugindir=${libdir}/perfplug/plugins-1\n", package.read_text())
        shutil.copy(probe(), libraries / "perfplug/plugins-1/probe.so")
        listing = run(next(root.rglob("bin/perfplug")), "plugins", env={"LD_LIBRARY_PATH": libraries}).stdout
        self.assertIn("/perfplug/plugins-1/probe.so", listing)

    def test_only_the_core_library_holds_what_plugins_share(self):
        need("eu-readelf")
        holders = [path.name for path in harness.installed().rglob("*.so")
                   if not path.is_symlink() and "rust_demangle_callback" in run("eu-readelf", "-s", path).stdout]
        self.assertEqual(holders, ["libperfplug-core.so"])
