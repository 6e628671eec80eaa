# SPDX-License-Identifier: MIT
"""Names of kernel, module and vDSO code."""
import gzip
import lzma
import os
import pathlib
import re
import shutil
import unittest

from code_samples import BASE, PID, build_id, frame_names, names, perf_script, program, saved, script, symbols
from harness import need, run, scratch
from perf_data import KERNEL, MODE_GUEST_KERNEL, MODE_KERNEL, USER, Recording

TEXT, MODULE, SLIDE = 0xffffffff81000000, 0xffffffffc0000000, 0x2400000
MODULE_PATH = "/lib/modules/6.1.0/kernel/snd-pcm.ko"
KALLSYMS = f"""\
0000000000000000 A fixed_percpu_data
{TEXT:x} T startup
{TEXT:x} T _text
{TEXT + 0x100:x} T first_alias
{TEXT + 0x100:x} t last_alias
{TEXT + 0x200:x} W weak
{TEXT + 0x280:x} r read_only
{TEXT + 0x300:x} T _etext
{MODULE + 0x40:x} t pcm_write\t[snd_pcm]
{MODULE:x} T pcm_open\t[snd_pcm]
"""
OFFSETS, NAMES = (0x10, 0x110, 0x290), ["_text+0x10", "last_alias+0x10", "weak+0x90"]


def recording(addresses, text=TEXT, identity=None, module=MODULE_PATH, **options):
    made = Recording(**options)
    if identity:
        made.build_id("[kernel.kallsyms]", identity, MODE_KERNEL)
    made.kernel_mmap(text, 0x4000000)
    made.kernel_mmap(MODULE, 0x4000, module)
    for address in addresses:
        made.sample(PID, [KERNEL, address])
    return saved(made)


def core_recording(text=TEXT, **options):
    return recording([text + offset for offset in OFFSETS], text, **options)


def kallsyms(text=KALLSYMS, name="kallsyms", root=None):
    path = (root or scratch()) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def places(data, *arguments, **options):
    return names(data, "-F", "+symoff", *arguments, **options)


class Kallsyms(unittest.TestCase):
    def test_kernel_and_modules_as_perf(self):
        data = recording([TEXT + offset for offset in OFFSETS] + [MODULE + 4, MODULE + 0x48])
        self.assertEqual(places(data, "--kallsyms", kallsyms()), NAMES + ["pcm_open+0x4", "pcm_write+0x8"])
        self.assertEqual(script(data, "--kallsyms", kallsyms()).stdout, perf_script(data, "--kallsyms", kallsyms()).stdout)

    def test_another_boot_names_the_kernel_but_no_modules(self):
        self.assertEqual(places(core_recording(TEXT + SLIDE), "--kallsyms", kallsyms()), NAMES)
        self.assertEqual(places(recording([MODULE + 4], TEXT + SLIDE), "--kallsyms", kallsyms()), ["[unknown]"])

    def test_as_people_save_it(self):
        text = "\ufeff" + "".join(f"  0x{line[:16].upper()}  {line[16:]} \r\n\r\n" for line in KALLSYMS.splitlines())
        done = script(core_recording(), "--kallsyms", kallsyms(text.rstrip()), "-F", "ip,sym,symoff")
        self.assertEqual((frame_names(done.stdout), done.stderr), (NAMES, ""))

    def test_from_a_pipe(self):
        self.assertEqual(places(core_recording(), "--kallsyms", "/dev/stdin", input=KALLSYMS), NAMES)

    def test_hidden_addresses(self):
        done = script(core_recording(), "--kallsyms", kallsyms(re.sub(r"(?m)^\w+", "0" * 16, KALLSYMS)))
        self.assertIn("kptr_restrict", done.stderr)
        self.assertEqual(done.stdout.count("[unknown]"), len(OFFSETS))

    def test_bad_files(self):
        self.assertIn("skipped 1 line", script(core_recording(), "--kallsyms", kallsyms(KALLSYMS + "junk\n")).stderr)
        self.assertIn("holds no kernel symbols", script(core_recording(), "--kallsyms", kallsyms("junk"), status=1).stderr)
        self.assertIn("No such file", script(core_recording(), "--kallsyms", scratch() / "absent", status=1).stderr)

    def test_build_id_cache(self):
        home, identity = scratch(), "12" * 20
        kallsyms(name=f".debug/.build-id/12/{identity[2:]}/kallsyms", root=home)
        self.assertEqual(places(core_recording(TEXT + SLIDE, identity=identity), env={"HOME": home}), NAMES)


class RunningKernel(unittest.TestCase):
    def setUp(self):
        need("perf")
        self.identity = run("perf", "buildid-list", "--kernel", status=None).stdout.strip()
        self.machine = {"arch": os.uname().machine, "release": os.uname().release}

    def schedule(self, *arguments, **options):
        found = dict(re.findall(r"(\w+) T (_text|schedule)\n", pathlib.Path("/proc/kallsyms").read_text()))
        if len(found) < 2 or not self.identity:
            self.skipTest("the kernel hides its addresses")
        addresses = {name: int(address, 16) for address, name in found.items()}
        return names(recording([addresses["schedule"] + 1], addresses["_text"], **{**self.machine, **options}), *arguments)

    def test_kallsyms_only_of_the_recorded_kernel(self):
        self.assertEqual(self.schedule(identity=self.identity), ["schedule"])
        self.assertEqual(self.schedule(), ["schedule"])
        self.assertEqual(self.schedule(identity="12" * 20), ["[unknown]"])
        self.assertEqual(self.schedule("--kallsyms", "/proc/kallsyms", identity="12" * 20), ["[unknown]"])
        self.assertEqual(self.schedule(release="0.99"), ["[unknown]"])

    def test_a_killed_recorders_kernel_is_known_by_its_addresses(self):
        found = {name: int(address, 16) for address, name in
                 re.findall(r"(\w+) \w (_text|_etext|schedule)\n", pathlib.Path("/proc/kallsyms").read_text())}
        if len(found) < 3 or not found["_text"]:
            self.skipTest("the kernel hides its addresses")
        for slide, growth, wanted in ((0, 0, "schedule"), (0, 16, "[unknown]"), (SLIDE, 0, "[unknown]")):
            made = Recording()
            made.kernel_mmap(found["_text"] + slide, found["_etext"] - found["_text"] + growth)
            made.sample(PID, [KERNEL, found["schedule"] + slide + 1])
            made.features.clear()
            self.assertEqual(names(saved(made)), [wanted])

    def vdso_names(self, identity, home=None, **options):
        made = Recording(**{**self.machine, **options})
        if identity:
            made.build_id("[vdso]", identity)
        made.mmap(PID, BASE << 16, 0x4000, "[vdso]")
        for offset in range(0, 0x2000, 16):
            made.sample(PID, [USER, (BASE << 16) + offset])
        return " ".join(set(names(saved(made), env={"HOME": home or scratch()})))

    def test_the_vdso_has_addresses_in_place_of_source_lines(self):
        made = Recording(**self.machine)
        made.mmap(PID, BASE << 16, 0x4000, "[vdso]")
        for offset in range(0x800, 0x1000, 16):
            made.sample(PID, [USER, (BASE << 16) + offset])
        self.assertEqual(script(saved(made), "-F", "ip,sym,srcline").stdout.count("\n  [vdso]["), 128)

    def test_vdso_only_of_the_recorded_kernel(self):
        start, end = (int(address, 16) for address in
                      re.search(r"(\w+)-(\w+) .*\[vdso\]", pathlib.Path("/proc/self/maps").read_text()).groups())
        own, home = scratch() / "vdso", scratch()
        with open("/proc/self/mem", "rb", buffering=0) as memory:
            memory.seek(start)
            own.write_bytes(memory.read(end - start))
        self.assertIn("clock_getres", self.vdso_names(build_id(own)))
        self.assertIn("clock_getres", self.vdso_names(None))
        self.assertEqual(self.vdso_names("12" * 20), "[unknown]")
        self.assertEqual(self.vdso_names(None, release="0.99"), "[unknown]")

        other = program("app.c")
        entry = home / ".debug/.build-id" / build_id(other)[:2] / build_id(other)[2:]
        entry.mkdir(parents=True)
        shutil.copy(other, entry / "vdso")
        self.assertIn("exported", self.vdso_names(build_id(other), home))


class KernelFiles(unittest.TestCase):
    def vmlinux(self):
        return program("freestanding.c", "-nostdlib", "-static", "-fno-pie", "-mcmodel=kernel", "-Wl,--build-id",
                       f"-Wl,-Ttext={TEXT:#x},--defsym=_text={TEXT:#x},-e,caller", "--target=x86_64-linux",
                       "-fuse-ld=lld", compiler="clang")

    def test_vmlinux_of_a_moved_kernel(self):
        path = self.vmlinux()
        data = recording([symbols(path)["callee"][0] + SLIDE + 1], TEXT + SLIDE, build_id(path))
        self.assertRegex(script(data, "-k", path, "-F", "ip,sym,symoff,srcline").stdout, r"callee\+0x1\n  freestanding.c:\d")
        root = scratch()
        (root / "usr/lib/debug/boot").mkdir(parents=True)
        shutil.copy(path, root / "usr/lib/debug/boot/vmlinux-6.1.0")
        self.assertEqual(places(data, "--symfs", root), ["callee+0x1"])

    def test_vmlinux_of_another_build(self):
        done = script(core_recording(identity="12" * 20), "-k", self.vmlinux())
        self.assertIn(f"but {'12' * 20} was recorded", done.stderr)
        self.assertEqual(done.stdout.count("[unknown]"), len(OFFSETS))

    def test_module_files(self):
        path = program("freestanding.c", "-c", "--target=x86_64-linux", compiler="clang")
        packers = {"": bytes, ".xz": lzma.compress, ".gz": gzip.compress}
        if shutil.which("zstd"):
            packers[".zst"] = lambda data: run("zstd", input=data, text=False).stdout
        for suffix, pack in packers.items():
            with self.subTest(suffix):
                root = scratch()
                (root / f"own.ko{suffix}").write_bytes(pack(path.read_bytes()))
                data = recording([MODULE + symbols(path)["callee"][0] + 2], module=f"/own.ko{suffix}")
                self.assertEqual(places(data, "--symfs", root), ["callee+0x2"])

    def test_a_packed_module_in_the_cache(self):
        path = scratch() / "own.ko"
        run("ld.lld", "-r", "--build-id=sha1", "-o", path,
            program("freestanding.c", "-c", "--target=x86_64-linux", compiler="clang"))
        home, identity = scratch(), build_id(path)
        (entry := home / f".debug/.build-id/{identity[:2]}/{identity[2:]}").mkdir(parents=True)
        (entry / "elf").write_bytes(lzma.compress(path.read_bytes()))
        made = Recording()
        made.build_id("/absent/own.ko.xz", identity, MODE_KERNEL)
        made.kernel_mmap(MODULE, 0x4000, "/absent/own.ko.xz")
        made.sample(PID, [KERNEL, MODULE + symbols(path)["callee"][0] + 2])
        self.assertEqual(places(saved(made), env={"HOME": home}), ["callee+0x2"])

        need("zstd")
        run("sh", "-c", 'head -c 513M /dev/zero | zstd -1 >"$0"', entry / "elf")
        self.assertIn("limit of 512 MiB", script(saved(made), "-v", env={"HOME": home}).stderr)


class Guest(unittest.TestCase):
    def setUp(self):
        made = Recording()
        made.kernel_mmap(TEXT, 0x4000000)
        made.sample(PID, [KERNEL, TEXT + 0x110])
        for address in (TEXT + 0x110, MODULE + 0x48):
            made.sample(PID, [], ip=address, mode=MODE_GUEST_KERNEL)
        self.data = saved(made)
        self.host = "--kallsyms", kallsyms()

    def leaves(self, *arguments):
        return [line.split()[1] for line in script(self.data, "-G", "-F", "ip,sym,symoff", *arguments).stdout.splitlines()]

    def test_its_own_kallsyms_names_it(self):
        guest = kallsyms(KALLSYMS.replace("last_alias", "in_guest"))
        self.assertEqual(self.leaves(*self.host, "--guestkallsyms", guest),
                         ["last_alias+0x10", "in_guest+0x10", "pcm_write+0x8"])

    def test_the_hosts_does_not(self):
        self.assertEqual(self.leaves(*self.host), ["last_alias+0x10", "[unknown]", "[unknown]"])
        self.assertIn("--guestkallsyms", script(self.data, *self.host).stderr)
