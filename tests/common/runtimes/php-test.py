# SPDX-License-Identifier: MIT
"""Attaches to tests/data/runtimes/orders.php, whose stacks and lines are known."""
import subprocess
import time

import interpreted
from harness import DATA, need, perfplug, run, runtime, scratch
from interpreted import has_in_order
from services import is_marked, running, samples_of

SCRIPT = DATA / "runtimes/orders.php"
SERVE = ("{main}", r"Store\serve")
ORDER = (*SERVE, r"Store\Shop::handle_order")
JIT = ["-d", "opcache.enable_cli=1", "-d", "opcache.jit=tracing", "-d", "opcache.jit_buffer_size=8M",
       "-d", "opcache.file_update_protection=0"]
THROUGH_C = has_in_order("zend_execute", "execute_ex", "array_map", "zend_call_function", "execute_ex", "{closure:18}")
SUSPENDS = """function restock() { while (true) { for ($i = 0; $i < 300; $i++); Fiber::suspend(); } }
    for (($fiber = new Fiber("restock"))->start(); true; $fiber->resume()) for ($i = 0; $i < 30; $i++);"""
# Asks for the script again and again.
CLIENT = 'while cgi-fcgi -bind -connect "$0" >/dev/null; do :; done'


class Php(interpreted.Test):
    script, module = SCRIPT, "[php]"
    stacks = [(*callers, r"Store\crunch") for callers in (
        (*ORDER, r"Store\Shop::price_items", r"Store\aisles", r"Store\shelves", r"Store\items"),
        (*ORDER, r"Store\Shop::render_page", "array_map", "{closure:18}"),
        (*SERVE, r"Store\Kiosk::render_page", "array_map", "{closure:18}"),
        (*ORDER, "Fiber::resume", r"Store\Shop::restock"))]

    def own(self, sample):
        return tuple(name.replace("Fiber::start", "Fiber::resume") for name in super().own(sample))

    def check_lines(self, samples):
        self.assertEqual(self.usual_line(samples, "{closure:18}"), self.line("// calls"))
        self.assertEqual(self.usual_line(samples, r"Store\crunch"), self.line("// hot"))

    def test_the_command_line(self):
        for php in "/usr/bin/php", runtime("php8.5/bin/php"):
            with self.subTest(php), running(php, "-n", SCRIPT) as service:
                self.check_lines(self.watch(service, until=THROUGH_C))

    def test_the_jit(self):
        for php in ["/usr/bin/php", "-n", "-d", "zend_extension=opcache"], [runtime("php8.5/bin/php"), "-n"]:
            with self.subTest(php[0]), running(*php, *JIT, SCRIPT) as service:
                self.watch(service, until=has_in_order("zend_execute", "execute_ex", r"Store\crunch", "compiled PHP"))

    def test_workers_of_php_fpm_that_come_and_go_and_compile_for_each_request(self):
        need("/usr/bin/php", "cgi-fcgi")
        need(fpm := "/usr/sbin/php-fpm" + run("/usr/bin/php", "-nr", 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;').stdout)
        socket, settings = (folder := scratch()) / "socket", folder / "fpm.conf"
        settings.write_text(f"error_log = /dev/null\n[shop]\nlisten = {socket}\npm = static\npm.max_children = 1\npm.max_requests = 5\n")
        with subprocess.Popen([fpm, "-nFR", "-y", settings], stderr=subprocess.DEVNULL) as master:
            try:
                while not socket.exists() and master.poll() is None:
                    time.sleep(0.02)
                with subprocess.Popen(["sh", "-c", CLIENT, socket], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env={
                        "SCRIPT_FILENAME": SCRIPT, "REQUEST_METHOD": "GET", "PATH": "/usr/bin"}) as client:
                    try:
                        self.check_lines(self.watch(master, until=THROUGH_C))
                    finally:
                        client.kill()
            finally:
                master.terminate()

    def test_a_fiber_that_suspends_while_it_is_read_from_outside_has_its_resumer_or_a_marker(self):
        need("/usr/bin/php")
        path = scratch() / "perf.data"
        perfplug("record", "-N", "--no-bpf", "-F", "2999", "--duration", "1", "-o", path, "/usr/bin/php", "-nr", SUSPENDS)
        in_fiber = [stack for stack in samples_of(path) if "restock" in stack]
        self.assertEqual({is_marked(stack) or "{eval}" in stack for stack in in_fiber}, {True})

    def test_an_unknown_version_is_named_and_marked(self):
        need("/usr/bin/php")
        php, path = scratch() / "php", scratch() / "perf.data"
        with open("/usr/bin/php", "rb") as original:
            php.write_bytes(original.read().replace(b"X-Powered-By: PHP/8", b"X-Powered-By: PHP/7"))
        php.chmod(0o755)
        done = perfplug("record", "-N", "-o", path, php, "-nr", "while (getrusage()['ru_utime.tv_usec'] < 100000);")
        self.assertEqual(done.stderr.count("this is PHP 7."), 1, done.stderr)
        self.assertEqual({"[missing]" in stack for stack in samples_of(path) if "execute_ex" in stack[:-1]}, {True})
