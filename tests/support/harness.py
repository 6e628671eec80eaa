# SPDX-License-Identifier: MIT
"""What end-to-end tests share: where things are, and how to run, compile and record."""
import atexit
import functools
import os
import pathlib
import pty
import resource
import shutil
import signal
import subprocess
import tempfile
import unittest

import no_harm

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("PERFPLUG_BUILD_DIR", SOURCE / "build")).resolve()
DATA = SOURCE / "tests/data"
PERFPLUG = BUILD / "perfplug"
PLUGINS = BUILD / "host/.libs/perfplug/plugins-1"
DLFILTER = BUILD / "host/.libs/perfplug/dlfilter/perfplug.so"
RUNTIMES = pathlib.Path(os.environ.get("PERFPLUG_RUNTIMES", SOURCE / "build-runtimes"))
# Before a command: makes root a plain user, but for the files that it owns.
WITHOUT_PRIVILEGES = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []

# Keeps the user's build-id cache, perf configuration and debuginfod servers out of the tests.
SCRATCH = pathlib.Path(tempfile.mkdtemp(prefix="perfplug-test-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)
os.environ.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))  # where rustup's rustc finds itself
USERS_HOME = os.path.expanduser("~")
os.environ["HOME"] = str(SCRATCH)
os.environ.setdefault("GOCACHE", str(BUILD / "tests/go-cache"))  # one for all tests
os.environ.pop("DEBUGINFOD_URLS", None)
for name in "MAKEFLAGS", "MFLAGS":  # their jobserver is closed to us, of which rustc warns
    os.environ.pop(name, None)
# Under nohup or in the background, what we start would ignore these.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)


def scratch():
    """A new, empty folder."""
    return pathlib.Path(tempfile.mkdtemp(dir=SCRATCH))


def terminal(test):
    """A descriptor that is a terminal, until `test` ends."""
    ends = pty.openpty()
    for end in ends:
        test.addCleanup(os.close, end)
    return ends[1]


def disk_full_at(size):
    """A `preexec_fn` under which no file grows past `size` bytes."""
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


def run(*command, status=0, text=True, env=None, **options):
    """Runs a command and checks its exit status, unless that is None."""
    words = [str(word) for word in command]
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("timeout", 300)
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    errors = "replace" if text else None
    done = subprocess.run(words, stderr=subprocess.PIPE, env=environment, errors=errors, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{' '.join(words)}: exit {done.returncode}, not {status}\n{done.stderr}")
    return done


def perfplug(*arguments, env=None, **options):
    """Does what libtool's script PERFPLUG does, which takes longer than most runs of the program itself."""
    env = env or {}
    others = env.get("LD_LIBRARY_PATH", os.environ.get("LD_LIBRARY_PATH"))
    libraries = f"{BUILD}/host/.libs" + (f":{others}" if others else "")
    return run(BUILD / ".libs/perfplug", *arguments, env={**env, "LD_LIBRARY_PATH": libraries}, **options)


def in_perf(perf_arguments, *arguments, **options):
    """Runs perfplug's command line inside stock `perf script`."""
    need("perf")
    if not DLFILTER.exists():
        raise unittest.SkipTest("the dlfilter is not built")
    if os.environ.get("PERFPLUG_SANITIZED"):
        raise unittest.SkipTest("stock perf can't load a sanitized library")
    dlargs = [word for argument in arguments for word in ("--dlarg", argument)]
    return run("perf", "script", "--force", *perf_arguments, "--dlfilter", DLFILTER, *dlargs, **options)


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not installed")


def runtime(path):
    """A program that scripts/install-runtimes has installed."""
    need(RUNTIMES / path)
    return RUNTIMES / path


def need_plugin(name):
    if not (PLUGINS / f"{name}.so").exists():
        raise unittest.SkipTest(f"the {name} plugin is not built")


def build(output, *arguments, compiler="gcc"):
    """Compiles with frame pointers and debug information, unless `arguments` say otherwise."""
    need(compiler)
    run(compiler, "-O2", "-g", "-fno-omit-frame-pointer", "-o", output, *arguments)
    return output


@functools.cache
def installed():
    """A folder that `make install` has filled."""
    root = scratch()
    run("make", "-C", BUILD, "install", f"DESTDIR={root}", env={"MAKEFLAGS": ""})
    return root


def installed_environment():
    """In which `perfplug` is the installed one, and not libtool's script, whose shell changes what it passes on."""
    return {"PATH": f"{next(installed().glob('**/bin/perfplug')).parent}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": str(next(installed().glob("**/libperfplug.so")).parent)}


@functools.cache
def recording_options():
    """What `perf record -g` needs here, or None. Recent kernels refuse a plain user who asks for kernel chains."""
    probe = ("-g", "-N", "-B", "--no-bpf-event", "-e", "cpu-clock", "-o", SCRATCH / "probe.data", "true")
    for options in ((), ("--user-callchains",)):
        if run("perf", "record", *options, *probe, status=None).returncode == 0:
            return options
    return None


def need_recording():
    need("perf")
    if recording_options() is None:
        raise unittest.SkipTest("perf record is not permitted; see kernel.perf_event_paranoid")


def record(output, *arguments, event="cpu-clock", with_bpf=False, **options):
    """Runs `perf record`; `arguments` end with the program to record. Repair must do its chains no harm.

    perf takes a second to stop watching for BPF programs."""
    need_recording()
    run("perf", "record", "-q", *recording_options(), *(["-e", event] if event else []),
        *([] if with_bpf else ["--no-bpf-event"]), "-o", output, *arguments, **options)
    if "-g" in arguments and os.path.isfile(output) and not os.environ.get("PERFPLUG_SANITIZED"):
        no_harm.check(perfplug, "-i", output, needs_proof=False)
    return output


def folded_stacks(text):
    """{stack: weight} from the output of `folded`. Lines with the same stack add up, as in any viewer."""
    stacks = {}
    for stack, _, weight in (line.rpartition(" ") for line in text.splitlines()):
        stacks[stack] = stacks.get(stack, 0) + int(weight)
    return stacks
