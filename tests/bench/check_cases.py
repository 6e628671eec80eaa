# SPDX-License-Identifier: MIT
"""Validating frame pointers."""
import os
import re
import shutil
import tempfile

from measure import FOLDER, HERE, Row, Skip, case, medians, need_peer, output_of, perfplug, speedup
from recordings import kept

OBJTOOL = "/usr/lib/linux-kbuild-6.1/tools/objtool/objtool"
LLVM = "/usr/lib/x86_64-linux-gnu/libLLVM-14.so.1"


@kept("amdgpu.ko")
def amdgpu(path):
    """From Debian's current kernel package."""
    depends = output_of("apt-cache", "depends", "linux-image-amd64") if shutil.which("apt-cache") else ""
    if not (package := re.search(r"linux-image-6\.1\.\S+", depends)):
        raise Skip(f"apt has no Linux 6.1 for amd64; put an amdgpu.ko in {FOLDER}")
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        output_of("sh", "-ec", 'cd "$0"; apt-get download "$1"; '
                  'dpkg-deb --fsys-tarfile ./*.deb | tar -xO --wildcards "*/amdgpu.ko" >"$2"', folder, package[0], path)


@kept("zydis-decode")
def zydis_decode(path):
    output_of("g++", "-O2", HERE / "zydis-decode.cpp", "-o", path, "-lZydis")


@case
def check_module():
    need_peer(OBJTOOL, "objtool 6.1")
    command = perfplug("check", "--format", "objtool", amdgpu())
    ours, alone, peer = medians(command, [*command, "-j1"],
                                [OBJTOOL, "--stackval", "--dry-run", "--module", "--link", "--no-unreachable", amdgpu()],
                                statuses=(0, 1))
    yield speedup("`check`, Debian's amdgpu.ko", ours, "`objtool --stackval`", peer, 4)
    yield speedup("the same, with `-j1`", alone, "`objtool --stackval`", peer)
    yield Row("the same, peak memory", f"{ours.peak_megabytes:.0f} MB", f"objtool: {peer.peak_megabytes:.0f} MB",
              f"{ours.peak_megabytes / peer.peak_megabytes:.0%}", "≤ 100%", ours.peak_megabytes <= peer.peak_megabytes)


@case
def check_library():
    if not os.path.exists(LLVM):
        raise Skip("libllvm14 is not installed")
    text = re.search(r" \.text +PROGBITS +\w+ (\w+) (\w+)", output_of("readelf", "-SW", LLVM))
    decode = [zydis_decode(), LLVM, f"0x{text[1]}", f"0x{text[2]}"]
    about = f"libLLVM-14.so.1 ({int(output_of(*decode)):,} instructions)"
    ours, alone, peer = medians(perfplug("check", LLVM), perfplug("check", "-j1", LLVM), decode, statuses=(0, 1))
    yield speedup(f"`check`, {about}", ours, "Zydis, only decoding", peer, 0.5)
    yield speedup("the same, with `-j1`", alone, "Zydis, only decoding", peer)
