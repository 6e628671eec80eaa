# SPDX-License-Identifier: MIT
"""Attaches to tests/data/runtimes/orders.rb, whose stacks and lines are known."""
import os

import interpreted
from harness import DATA, perfplug, run, runtime, scratch
from interpreted import has_in_order
from services import running, samples_of

SCRIPT = DATA / "runtimes/orders.rb"
ORDER = ("<main>", "Object#serve", "Shop#handle_order")
INNER_BLOCK = "block (2 levels) in Rendering#render_page"


class Ruby(interpreted.Test):
    script, module = SCRIPT, "[ruby]"
    stacks = [(*callers, "Pricing.crunch") for callers in (
        (*ORDER, "Shop#price_items", "Array#sum", "block in Shop#price_items", "block in Shop#initialize"),
        (*ORDER, "Rendering#render_page", "Array#each", "block in Rendering#render_page", "Array#each", INNER_BLOCK),
        (*ORDER, "Shop#audit"),
        ("block in Shop#initialize", "Shop#restock", "Kernel#loop", "block in Shop#restock"),
        ("block in Shop#handle_order", "Shop#ship", "Integer#times", "block in Shop#ship"))]

    def check(self, *command, until, env=None):
        with running(command[0], "--disable-gems", *command[1:], env=env) as service:
            samples = self.watch(service, until=until)
        self.assertEqual(self.usual_line(samples, INNER_BLOCK), self.line("# calls"))
        self.assertEqual(self.usual_line(samples, "Shop#audit"), "audit.rb:202")
        return samples

    def test_debians_has_its_frames_between_those_in_c(self):
        samples = self.check("/usr/bin/ruby", SCRIPT, until=has_in_order(
            "ruby_run_node", "rb_vm_exec", "Array#sum", "rb_yield", "rb_vm_exec", "block in Shop#price_items"))
        self.assertEqual(self.usual_line(samples, "Pricing.crunch"), self.line("# hot"))

    def test_a_forked_worker_and_its_threads(self):
        self.check("/usr/bin/ruby", SCRIPT, "fork", until=has_in_order("rb_vm_invoke_proc", "Shop#ship"))

    def test_the_newest_when_stripped(self):
        ruby, library = runtime("ruby4.0/bin/ruby"), scratch() / "libruby.so.4.0"
        run("strip", "-o", library, ruby.parents[1] / "lib" / library.name)
        samples = self.check(ruby, SCRIPT, env={**os.environ, "LD_PRELOAD": library},
                             until=has_in_order("ruby_run_node", "Array#sum", "rb_yield", "block in Shop#price_items"))
        self.assertEqual(self.usual_line(samples, "Pricing.crunch"), self.line("# hot"))

    def test_the_newest_with_yjit(self):
        self.check(runtime("ruby4.0/bin/ruby"), "--yjit-call-threshold=1", SCRIPT,
                   until=has_in_order("ruby_run_node", "Pricing.crunch", "compiled Ruby"))

    def test_an_unknown_version_is_named_and_marked(self):
        ruby, library = runtime("ruby4.0/bin/ruby"), scratch() / "libruby.so.4.0"
        version = run(ruby, "--disable-gems", "-e", "print RUBY_VERSION").stdout.encode()
        library.write_bytes((ruby.parents[1] / "lib" / library.name).read_bytes().replace(
            b"\0" + version + b"\0", b"\x009" + version[1:] + b"\0"))
        path = scratch() / "perf.data"
        done = perfplug("record", "-N", "-o", path, "env", f"LD_PRELOAD={library}", ruby, "--disable-gems", "-e",
                        "1 while Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < 0.15")
        self.assertEqual(done.stderr.count("this is Ruby 9.0."), 1, done.stderr)
        self.assertEqual({"[missing]" in stack for stack in samples_of(path) if "rb_vm_exec" in stack[:-1]}, {True})
