# SPDX-License-Identifier: MIT
"""Width, colour, the pager and hostile names, in `report` and `annotate`."""
import contextlib
import fcntl
import json
import os
import pty
import re
import struct
import termios
import threading
import unicodedata
import unittest

from scene import Code, Scene, Stack

LONG = "store::Table<std::map<std::string, std::vector<std::pair<int, std::string>>>, store::Hasher>::insert_or_assign"
HOSTILE = "evil\x1b[2J\u202egnp.exe\n\x9b"


def columns(text):
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in text)


class Terminal(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.scene = Scene(main=Code("main"), long=Code(LONG, line=3, text="x = y; " * 30), wide=Code("火" * 70, "/lib/" + "水" * 40),
                          evil=Code(HOSTILE, "/lib/" + HOSTILE, line=2, text=HOSTILE))
        cls.data = cls.scene.record([Stack("main long", 5), Stack("main " + "wide long " * 30 + "evil", 3, comm="a\x1b[2J\u202e", tid=8),
                                     *(Stack("main " + "wide long " * depth) for depth in range(30))])
        cls.commands = [("report",), ("report", "-s", "thread,line,function"), ("report", "--callees", "main"),
                        ("report", "--callers", HOSTILE), ("report", "--diff", cls.data),
                        ("annotate", "insert_or_assign"), ("annotate", HOSTILE), ("annotate", HOSTILE, "--disassemble")]

    def on_terminal(self, *arguments, size=(1000, 80), status=0, **variables):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))
        pieces = []

        def drain():
            with contextlib.suppress(OSError):
                while piece := os.read(ours, 1 << 16):
                    pieces.append(piece)

        reader = threading.Thread(target=drain)
        reader.start()
        try:
            self.scene.perfplug(*arguments, "-i", self.data, stdout=theirs, status=status,
                                env={"TERM": "xterm", "COLUMNS": "", "NO_COLOR": "", "PERF_PAGER": "sed s/^/paged:/", **variables})
        finally:
            os.close(theirs)
            reader.join()
            os.close(ours)
        return b"".join(pieces).decode().replace("\r\n", "\n")

    def piped(self, *arguments, **options):
        return self.scene.perfplug(*arguments, "-i", self.data, env={"COLUMNS": "", "PERF_PAGER": "false"}, **options)

    def test_every_view_fits(self):
        for command in self.commands:
            for width in (50, 80, 132):
                with self.subTest(command=command, width=width):
                    text = self.on_terminal(*command, size=(1000, width), NO_COLOR=1)
                    self.assertLessEqual(max(map(columns, text.splitlines())), width)

    def test_template_arguments_go_first_and_a_pipe_gets_whole_names(self):
        self.assertIn("store::Table<...>::insert_or_assign\n", self.on_terminal("report", size=(1000, 70)))
        self.assertIn("store::Table<std::map<...>, store::Hasher>::insert_or_assign\n", self.on_terminal("report", COLUMNS=105))
        self.assertIn(LONG, self.piped("report").stdout)

    def test_colour_changes_nothing_else(self):
        for command in self.commands:
            coloured, plain = self.on_terminal(*command), self.on_terminal(*command, NO_COLOR=1)
            self.assertNotEqual(coloured, plain)
            self.assertEqual(re.sub(r"\x1b\[\d*m", "", coloured), plain)
        self.assertNotIn("\x1b", self.on_terminal("report", TERM="dumb"))

    def test_the_pager_gets_what_is_taller_than_the_terminal(self):
        self.assertEqual(self.on_terminal("report", size=(5, 80)).count("paged:"), 7)
        self.assertNotIn("paged:", self.on_terminal("report"))
        for arguments, variables in ((["--no-pager"], {}), ([], {"PERF_PAGER": ""}), ([], {"PERF_PAGER": "absent-pager"})):
            self.assertEqual(self.on_terminal("report", *arguments, size=(5, 80), **variables), self.on_terminal("report"))
        self.assertEqual(self.on_terminal("report", size=(5, 80), PERF_PAGER="true"), "")

    def test_names_stay_text(self):
        for command in self.commands:
            with self.subTest(command):
                for done in (self.piped(*command), as_json := self.piped(*command, "--json")):
                    self.assertNotRegex(done.stdout + done.stderr, "[\x1b\u202e\x9b]")
                json.loads(as_json.stdout)
        self.assertIn(r"evil\x1b[2J\xe2\x80\xaegnp.exe\x0a\xc2\x9b", self.piped("report").stdout)
        self.assertIn(HOSTILE, [row["function"] for row in json.loads(self.piped("report", "--json").stdout)["rows"]])
        self.assertNotRegex(self.piped("annotate", "evl", status=1).stderr, "[\x1b\u202e\x9b]")
