# SPDX-License-Identifier: MIT
"""What is mapped where as time goes on. Unless a test says why not, perf must agree."""
import random
import re
import unittest

from code_samples import perf_script, saved, script
from harness import perfplug, scratch
from perf_data import IDENTIFIER, KERNEL, MODE_KERNEL, USER, USUAL, Event, Recording

LOW, HIGH, TEXT, MODULES = 0x400000, 0x7f0000000000, 0xffffffff81000000, 0xffffffffc0000000


def started():
    made = Recording()
    made.kernel_mmap(TEXT, 0x1000000)
    made.comm(1, "parent")
    made.mmap(1, LOW, 0x4000, "/parent")
    return made


class Case(unittest.TestCase):
    def expect(self, made, wanted, fields="comm,ip,dso", as_perf=True):
        data, nothing = saved(made), scratch()
        for tool in (script, perf_script)[:1 + as_perf]:
            text = tool(data, "-F", fields, "--symfs", nothing).stdout
            self.assertEqual([re.sub(r"\s+", " ", sample).strip() for sample in text.split("\n\n") if sample], wanted, tool)


class Processes(Case):
    def test_a_child_gets_a_copy_and_a_thread_shares(self):
        made = started()
        made.fork(2, 1)
        made.fork(1, 1, tid=3)
        made.mmap(1, HIGH, 0x1000, "/later")
        made.mmap(2, LOW, 0x1000, "/childs")
        for pid, tid in ((1, 1), (1, 3), (2, 2)):
            made.sample(pid, [USER, HIGH + 1, LOW + 2, LOW + 0x1003], tid=tid)
        self.expect(made, ["parent 1 (/later) 2 (/parent) 1003 (/parent)"] * 2
                    + [f"parent {HIGH + 1:x} ([unknown]) 2 (/childs) 1003 (/parent)"])

    def test_a_name_holds_from_its_time_and_for_its_thread(self):
        made = started()
        made.fork(1, 1, tid=3)
        made.sample(1, [USER, LOW], tid=3)
        made.comm(1, "worker", tid=3)
        made.sample(1, [USER, LOW], tid=3)
        made.sample(1, [USER, LOW])
        made.sample(1, [USER, LOW], tid=4)
        self.expect(made, [f"{comm} 0 (/parent)" for comm in ("parent", "worker", "parent", ":4")])

    def test_the_idle_thread_keeps_its_name_under_any_pid(self):
        made = started()
        for pid in (0, 1, 5, 0):
            made.sample(pid, [KERNEL, TEXT], tid=0)
        self.expect(made, [f"swapper {TEXT:x} ([kernel.kallsyms])"] * 4)

    def test_exec_keeps_the_old_program_while_the_kernel_works(self):
        made = started()
        made.comm(1, "new", is_exec=True)
        made.sample(1, [KERNEL, TEXT, USER, LOW + 0x2000])
        made.mmap(1, LOW, 0x1000, "/new")
        made.sample(1, [USER, LOW + 5])
        self.expect(made, [f"new {TEXT:x} ([kernel.kallsyms]) 2000 (/parent)", "new 5 (/new)"])

    def test_exec_ends_the_old_program(self):
        made = started()
        made.comm(1, "new", is_exec=True)
        made.mmap(1, LOW, 0x1000, "/new")
        made.sample(1, [USER, LOW + 5, LOW + 0x2000])
        self.expect(made, [f"new 5 (/new) {LOW + 0x2000:x} ([unknown])"], as_perf=False)  # perf keeps /parent

    def test_a_reused_pid_starts_afresh(self):
        made = started()
        made.fork(2, 1)
        made.comm(2, "old")
        made.mmap(2, HIGH, 0x1000, "/old")
        made.sample(2, [USER, HIGH])
        made.exit(2)
        made.fork(2, 1)
        made.sample(2, [USER, HIGH, LOW])
        self.expect(made, ["old 0 (/old)", f"parent {HIGH:x} ([unknown]) 0 (/parent)"])

    def test_a_tid_that_moves_to_another_process_leaves_earlier_samples_alone(self):
        made = started()
        for pid in 1, 1, 1, 2:
            made.sample(pid, [USER, LOW], tid=1)
        self.expect(made, ["0 (/parent)"] * 3 + [f"{LOW:x} ([unknown])"], "ip,dso", as_perf=False)  # perf keeps the old process

    def test_events_with_the_same_callers_keep_their_own_leaves(self):
        made = Recording(*(Event(name, USUAL | IDENTIFIER) for name in ("a", "b", "c")))
        made.mmap(1, LOW, 0x4000, "/parent")
        leaves = [(event, leaf) for event in range(3) for leaf in range(8)]
        for event, leaf in leaves:
            made.sample(1, [USER, LOW + leaf, LOW + 0x100], event=event)
        perfplug("repair", "-i", saved(made), "-o", repaired := scratch() / "repaired.data")
        for done in perf_script(repaired, "-F", "event,ip"), script(saved(made), "-F", "event,ip", "--ignore", "nothing"):
            self.assertEqual(re.findall(r"(\w): +\n\s+(\w+)", done.stdout), [("abc"[event], str(leaf)) for event, leaf in leaves])

    def test_a_thread_is_known_after_its_exit(self):
        made = started()
        made.exit(1)
        made.sample(1, [USER, LOW])
        self.expect(made, ["parent 0 (/parent)"], as_perf=False)  # perf has forgotten it

    def test_records_apply_in_time_order(self):
        made = started()
        made.sample(1, [USER, HIGH], time=3 * 10**9)
        made.sample(1, [USER, HIGH], time=15 * 10**8)
        made.mmap(1, HIGH, 0x1000, "/plugin", time=2 * 10**9)
        self.expect(made, [f"parent {HIGH:x} ([unknown])", "parent 0 (/plugin)"])


class Maps(Case):
    def test_a_map_splits_the_one_below_it(self):
        made = started()
        chain = [USER, LOW + 0xfff, LOW + 0x1000, LOW + 0x1fff, LOW + 0x2000]
        made.sample(1, chain)
        made.mmap(1, LOW + 0x1000, 0x1000, "/over", offset=0x9000)
        made.sample(1, chain)
        made.mmap(1, LOW - 0x1000, 0x8000, "/all")
        made.sample(1, chain)
        self.expect(made, ["parent fff (/parent) 1000 (/parent) 1fff (/parent) 2000 (/parent)",
                           "parent fff (/parent) 9000 (/over) 9fff (/over) 2000 (/parent)",
                           "parent 1fff (/all) 2000 (/all) 2fff (/all) 3000 (/all)"])

    def test_memory_without_a_file(self):
        made = started()
        made.mmap(1, HIGH, 0x1000, "//anon")
        made.mmap(1, HIGH + 0x1000, 0x1000, "[vdso]", offset=0x5000)
        made.sample(1, [USER, HIGH + 1, HIGH + 0x1002])
        self.expect(made, [f"parent {HIGH + 1:x} (/tmp/perf-1.map) 2 ([vdso])"])

    def test_random_maps_and_forks(self):
        made, chance = started(), random.Random(1)
        pages = {1: {page: f"{page * 0x1000:x} (/parent)" for page in range(4)}}
        wanted = []
        for step in range(2000):
            pid, first, count = chance.choice(list(pages)), chance.randrange(200), chance.randint(1, 12)
            if step % 100 == 99:
                made.fork(step, pid)
                pages[step] = dict(pages[pid])
            made.mmap(pid, LOW + first * 0x1000, count * 0x1000, f"/{step}")
            pages[pid].update({first + page: f"{page * 0x1000:x} (/{step})" for page in range(count)})
            pid = chance.choice(list(pages))
            page = chance.choice(list(pages[pid]))
            made.sample(pid, [USER, LOW + page * 0x1000])
            wanted.append(pages[pid][page])
        self.expect(made, wanted, "ip,dso")


class RemappedText(Case):
    """perf takes all of this for JIT code."""
    HUGE = 2 << 20

    def expect_frame(self, made, address, wanted):
        made.sample(1, [USER, address])
        self.expect(made, [wanted], "ip,dso", as_perf=False)

    def test_a_copy_over_the_program(self):
        for memory in ("//anon", "/anon_hugepage (deleted)", "/dev/hugepages/text (deleted)", "/memfd:text (deleted)"):
            made = started()
            made.mmap(1, LOW + 0x1000, 0x2000, memory)
            self.expect_frame(made, LOW + 0x1005, "1005 (/parent)")

    def test_huge_pages_over_a_library(self):
        made = started()
        made.mmap(1, HIGH - 0x1000, 3 * self.HUGE, "/library")
        made.mmap(1, HIGH, 2 * self.HUGE, "//anon")
        self.expect_frame(made, HIGH + 5, "1005 (/library)")

    def test_a_process_that_was_attached_to(self):
        made = started()
        made.mmap(1, HIGH - 0x1000, 0x1000, "/library", offset=0x4000)
        made.mmap(1, HIGH, self.HUGE, "//anon")
        made.mmap(1, HIGH + self.HUGE, 0x1000, "/library", offset=0x5000 + self.HUGE)
        self.expect_frame(made, HIGH + 5, "5005 (/library)")

    def test_jit_code_in_the_place_of_an_unloaded_library(self):
        made = started()
        made.mmap(1, HIGH, 0x4000, "/library")
        made.mmap(1, HIGH + 0x1000, 0x1000, "//anon")
        self.expect_frame(made, HIGH + 0x1005, f"{HIGH + 0x1005:x} (/tmp/perf-1.map)")


class Kernel(Case):
    def test_modules(self):
        made = started()
        made.kernel_mmap(MODULES, 0x1000, path := "/lib/modules/6.1.0/kernel/snd-pcm.ko.xz")
        made.kernel_mmap(MODULES + 0x1000, 0x1000, "[xfs]")
        made.sample(1, [KERNEL, MODULES + 1, MODULES + 0x1001, MODULES + 0x2001])
        others = f"{MODULES + 0x1001:x} ([xfs]) {MODULES + 0x2001:x} ([unknown])"
        self.expect(made, [f"{MODULES + 1:x} ([snd_pcm]) {others}"], "ip,dso")
        made.build_id(path, "ab" * 20, MODE_KERNEL)
        self.expect(made, [f"{MODULES + 1:x} ({path}) {others}"], "ip,dso")
        self.assertIn(path, script(saved(made), "--dsos", "[snd_pcm]").stdout)

    def test_generated_code_comes_and_goes(self):
        made = started()
        for name in ("bpf_prog_1_first", "bpf_prog_2_second"):
            made.ksymbol(MODULES, 0x100, name)
            made.sample(1, [KERNEL, MODULES + 4])
            made.ksymbol(MODULES, 0x100, name, is_removal=True)
        made.sample(1, [KERNEL, MODULES + 4])
        self.expect(made, [f"{MODULES + 4:x} bpf_prog_1_first+0x4", f"{MODULES + 4:x} bpf_prog_2_second+0x4",
                           f"{MODULES + 4:x} [unknown]"], "ip,sym,symoff")
