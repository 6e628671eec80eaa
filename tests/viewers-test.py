# SPDX-License-Identifier: MIT
"""Other people's viewers must show our repaired stacks, as docs/viewers.md says. scripts/test-viewers runs this."""
import collections
import functools
import json
import re
import unittest
import urllib.parse
import urllib.request

import call_graph
import harness
import launchers
from browser import Browser
from call_graph import SERVER, judge, percent_right

RECORDING_OPTIONS = ["-g"], ["--call-graph", "dwarf"]


@functools.cache
def recording(*options):
    folder = harness.scratch()
    # The dynamic linker has no frame pointers, so a sample in the binding of an import would be marked.
    server = harness.build(folder / "server", SERVER / "server.c", "-Wl,-z,now")
    # samply can't name the kernel's frames, so they would pass for false callees.
    return harness.record(folder / "perf.data", *options, "-F", "20000", server, event="cpu-clock:u")


def has_plain_callers(data):
    """For each sample: whether no caller is a marker or a function's first address, which samply can't name."""
    samples = harness.run("perf", "script", "--no-inline", "-F", "ip,sym,symoff", "-i", data).stdout.strip().split("\n\n")
    return [not re.search(r"(?m)^\s*[ef]\w\w \[unknown\]$|\+0x0$", sample.strip().partition("\n")[2]) for sample in samples]


def fetch(url, body=None):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, body and json.dumps(body).encode()) as reply:
        return json.load(reply)


class Samply(unittest.TestCase):
    """The Firefox Profiler is a web site, and in no package. These tests ask samply what that site would."""

    def frame_names(self, server, libraries, thread):
        frames, resources = thread["frameTable"], thread["funcTable"]["resource"]
        places = {frame: [thread["resourceTable"]["lib"][resources[func]], address]
                  for frame, (func, address) in enumerate(zip(frames["func"], frames["address"])) if resources[func] >= 0}
        job = {"memoryMap": [[each["debugName"], each["breakpadId"]] for each in libraries], "stacks": [list(places.values())]}
        symbols = fetch(f"{server}/symbolicate/v5", job)["results"][0]["stacks"][0]
        # samply drops the first underscore of a name, which shows once the C library's debug file is installed.
        return {frame: re.sub("^(?=_libc_|_restore_rt|start$)", "_", symbol.get("function", "[unknown]"))
                for frame, symbol in zip(places, symbols)}

    def timeline(self, data):
        """The milliseconds and the folded stack of each sample."""
        command = ["samply", "import", "--no-open", "-o", str(harness.scratch() / "profile.json"), str(data)]
        with launchers.announcing(command, r"symbolServer=(\S+)\n") as quoted:
            server = urllib.parse.unquote(quoted)
            profile = fetch(f"{server}/profile.json")
            thread = max(profile["threads"], key=lambda thread: thread["samples"]["length"])
            names = self.frame_names(server, profile["libs"], thread)
        stacks = {None: "server"}
        for stack, (caller, frame) in enumerate(zip(thread["stackTable"]["prefix"], thread["stackTable"]["frame"])):
            stacks[stack] = f"{stacks[caller]};{names.get(frame, '[unknown]')}"
        return [(time, stacks[stack]) for time, stack in zip(thread["samples"]["time"], thread["samples"]["stack"])]

    @staticmethod
    def verdicts(timeline, data):
        # The PLT has no symbol, so samply names all its stubs by its address. The judge takes this name below any caller.
        plt = re.search(r" \.plt +PROGBITS +0*(\w+)", harness.run("readelf", "-SW", data.parent / "server").stdout)[1]
        counts = collections.Counter(stack.replace(f";fun_{plt}", ";_dl_runtime_resolve@plt") for _, stack in timeline)
        return judge("".join(f"{stack} {count}\n" for stack, count in counts.items()), "-i", data)

    def test_repaired_file_has_the_known_call_graph_and_perfs_times(self):
        for options in RECORDING_OPTIONS:
            with self.subTest(options):
                data, mended = recording(*options), harness.scratch() / "mended.data"
                harness.perfplug("repair", "-i", data, "-o", mended)
                timeline = self.timeline(mended)
                plain = [sample for sample, is_plain in zip(timeline, has_plain_callers(mended), strict=True) if is_plain]
                self.assertEqual(self.verdicts(plain, data)["wrong"], {})
                # Only a signal costs a caller its name.
                self.assertEqual([stack for _, stack in set(timeline) - set(plain) if ";handle_request" in stack], [])
                self.assertLessEqual({"next_token", "count_bits", "escape_text"}, {stack.rpartition(";")[2] for _, stack in plain})
                times = [float(time.strip(":")) for time in harness.run("perf", "script", "-F", "time", "-i", data).stdout.split()]
                self.assertEqual(len(timeline), len(times))
                self.assertAlmostEqual(timeline[-1][0] - timeline[0][0], 1000 * (times[-1] - times[0]), delta=0.01)

    def test_repair_is_what_makes_them_right(self):
        self.assertLess(percent_right(self.verdicts(self.timeline(recording("-g")), recording("-g"))), 70)


class Speedscope(unittest.TestCase):
    def total_shares(self, browser, text):
        """By function, in the table of its Sandwich view."""
        opens_nothing = {"BROWSER": "true", "DISPLAY": "", "TMPDIR": harness.scratch()}
        said = harness.run("speedscope", "-", input=text, env=opens_nothing).stdout
        browser.open(re.search(r"Opening (\S+)", said)[1], height=2000)
        browser.wait_for("document.title.includes(' - speedscope')")
        browser.press("3")
        browser.wait_for("document.querySelector('tr td')")
        rows = browser.evaluate("[...document.querySelectorAll('tr')].map(row => [...row.cells].map(cell => cell.textContent))")
        return {row[2].strip(): float(share[1]) for row in rows if (share := re.search(r"([\d.]+)%", row[0]))}

    def test_script_and_folded_give_the_shares_of_perf_on_the_repaired_file(self):
        # It weighs a sample by the time to its neighbours, so a recording made now would depend on the load.
        stored, mended = call_graph.recording("ppc64le"), harness.scratch() / "mended.data"
        harness.perfplug("repair", *stored, "-o", mended)
        by_perf = harness.run("perf", "script", "-F", "ip,sym", "--no-inline", "--symfs", SERVER / "ppc64le", "-i", mended)
        samples = by_perf.stdout.strip().split("\n\n")
        with launchers.chromium() as connection:
            browser = Browser(connection)
            for command in (["folded"], ["script", "-F", "+pid"]):
                shares = self.total_shares(browser, harness.perfplug(*command, *stored).stdout)
                for name in ("handle_request", "parse_request", "deflate_body"):
                    share = 100 * sum(name in sample.split() for sample in samples) / len(samples)
                    self.assertAlmostEqual(shares[name], share, delta=1, msg=f"{command}: {name}")
