# SPDX-License-Identifier: MIT
"""Runs the commands that README.md and docs/ show; docs/contributing.md gives the rules."""
import dataclasses
import functools
import os
import re
import shutil
import unittest

import call_graph
import harness
from harness import DATA, SOURCE, run, scratch

PAGES = [*SOURCE.glob("README.md"), *sorted(SOURCE.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(?:<!-- *(?P<note>[^\n]*?) *-->\n+)?```(?P<language>\w*)\n(?P<body>.*?)^```$", re.M | re.S)
# These need privileges, or would build and test the tree again.
NEVER_RUN = re.compile(r"\b(sudo|scripts/|\.ci/|make\b|autoreconf|git clone|dpkg-buildpackage)")


@dataclasses.dataclass
class Command:
    text: str
    output: list[str]


def commands_in(block):
    commands = []
    for line in re.split(r"(?<!\\)\n", block["body"]):
        if block["language"] == "sh" or line.startswith("$ "):
            commands.append(Command(line.removeprefix("$ "), []))
        elif commands and line.strip():
            commands[-1].output.append(line)
    return [command for command in commands if command.text.strip()]


def pattern_of(shown_lines):
    """A line of ... stands for any lines, and ... in a line for any text. Blanks are folded."""
    return "".join(r"(?:.*\n)*?" if line.strip() == "..." else
                   ".*".join(map(re.escape, " ".join(line.split()).split("..."))) + r"\n" for line in shown_lines)


@functools.cache
def fixtures():
    """The folder that each page starts with a copy of, and the environment of an installed perfplug."""
    root, folder = harness.installed(), scratch()
    package = next(root.rglob("perfplug.pc"))
    for name in ("examples", "scripts"):
        (folder / name).symlink_to(SOURCE / name)
    (folder / "tests/data").mkdir(parents=True)
    for path in (*SOURCE.glob("tests/*"), *DATA.iterdir()):
        if path != DATA:
            (folder / path.relative_to(SOURCE)).symlink_to(call_graph.SERVER if path == DATA / "server" else path)
    for path in (*SOURCE.glob("examples/*.c"), *root.rglob("dlfilter/perfplug.so")):
        shutil.copy(path, folder)
    shutil.copyfile(DATA / "perf-data/spin.c", folder / "app.c")
    harness.build(folder / "app", folder / "app.c")
    for name in ("perf.data", "perf.data.old"):
        harness.record(folder / name, "-g", folder / "app")
    return folder, {"PATH": f"{next(root.rglob('bin/perfplug')).parent}:{os.environ['PATH']}",
                    "PKG_CONFIG_PATH": package.parent, "PKG_CONFIG_SYSROOT_DIR": root,
                    "LD_LIBRARY_PATH": str(package.parents[1])}


@unittest.skipIf(os.environ.get("PERFPLUG_SANITIZED"), "plain programs can't load a sanitized library")
class Docs(unittest.TestCase):
    def shell(self, text):
        text = text.replace("perf record", " ".join(["perf record", *harness.recording_options()]))
        return run("bash", "-o", "pipefail", "-c", f"exec 2>&1; {text}", cwd=self.folder, env=self.env, status=None)

    def check_unrun(self, command):
        """Its scripts must exist, and perfplug must know its options."""
        for path in re.findall(r"(?:scripts|\.ci)/[\w/-]+", command.text):
            self.assertTrue(path.startswith(".ci") or (SOURCE / path).exists(), f"no {path}")
        if found := re.match(r"(?:sudo )?(perfplug (?:'[^']*'|[^|<>#'])*)", command.text):
            done = self.shell(f"{found[1].partition(' -- ')[0]} --help")
            self.assertEqual(done.returncode, 0, done.stdout)

    def check_run(self, command, compares):
        wanted = re.search(r"# exit (\d+)", command.text)
        done = self.shell(command.text)
        cut_short = done.returncode == 141 and "| head" in command.text
        self.assertEqual(0 if cut_short else done.returncode, int(wanted[1]) if wanted else 0, done.stdout[-2000:])
        if compares:
            got = "".join(" ".join(line.split()) + "\n" for line in done.stdout.splitlines() if line.strip())
            self.assertTrue(re.fullmatch(pattern_of(command.output), got), f"it prints:\n{done.stdout[:4000]}")

    def check_block(self, block):
        note, commands = block["note"] or "", commands_in(block)
        if note.startswith("save as "):
            (self.folder / note.removeprefix("save as ")).write_text(block["body"])
        elif not block["language"]:
            self.assertNotRegex(block["body"], r"(?m)^(\$ |sudo |perf(plug)? [a-z]|cc )", "say ```sh or ```console")
        elif block["language"] in ("sh", "console"):
            is_run = not note.startswith("not run") and not any(NEVER_RUN.search(each.text) for each in commands)
            for command in commands:
                with self.subTest(command.text):
                    self.check_run(command, note == "exact") if is_run else self.check_unrun(command)

    def check_page(self, page):
        for name in ("bpf", "tracepoint", "pprof", "top"):
            harness.need_plugin(name)
        harness.need("go", "pkg-config")
        if not harness.DLFILTER.exists():
            self.skipTest("the dlfilter is not built")
        if "opt/demo/server" in page.read_text():
            call_graph.program("ppc64le")
        fixture_folder, self.env = fixtures()
        self.folder = shutil.copytree(fixture_folder, scratch() / "work", symlinks=True)
        for block in BLOCK.finditer(page.read_text()):
            self.check_block(block)


for page in PAGES:
    setattr(Docs, f"test_{page.stem}", functools.partialmethod(Docs.check_page, page))
