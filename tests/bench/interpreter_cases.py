# SPDX-License-Identifier: MIT
"""Ruby's stacks from rdoc against rbspy's, and PHP's from PHP-Parser against Excimer's, each in the same run."""
import collections
import glob
import json
import pathlib
import re
import subprocess

from attach_cases import PHP_PARSER
from measure import FOLDER, Row, Skip, case, cost_of, need_peer, output_of, perfplug
from record_cases import RECORD, RECORDING, program

PARSE = """require "%s/autoload.php";
$parser = (new PhpParser\\ParserFactory)->create(PhpParser\\ParserFactory::PREFER_PHP7);
$traverser = new PhpParser\\NodeTraverser;
$traverser->addVisitor(new PhpParser\\NodeVisitor\\NameResolver);
$printer = new PhpParser\\PrettyPrinter\\Standard;
for ($round = 0; $round < 3; $round++)
    foreach (glob("%s/{*,*/*,*/*/*}.php", GLOB_BRACE) as $file)
        $printer->prettyPrintFile($traverser->traverse($parser->parse(file_get_contents($file))));
""" % (PHP_PARSER, PHP_PARSER)
EXCIMER = """$peer = new ExcimerProfiler;
$peer->setEventType(EXCIMER_CPU);
$peer->setPeriod(0.001);
$peer->start();
%s
$peer->stop();
file_put_contents("peer.folded", $peer->getLog()->formatCollapsed());
"""


def stacks_in(folded, name_of):
    """{names, the root first: samples}, without the frames for which `name_of` gives nothing."""
    stacks = collections.Counter()
    for line in folded.splitlines():
        stack, count = line.rsplit(" ", 1)
        if names := tuple(filter(None, map(name_of, stack.split(";")))):
            stacks[names] += int(count)
    return stacks


def our_stacks(name_of):
    return stacks_in(output_of(*perfplug("folded", "--weight", "samples", "-i", RECORDING)), name_of)


def hottest_row(what, peer_name, theirs, ours):
    def total_share(stacks, name):
        return sum(count for stack, count in stacks.items() if name in stack) / stacks.total()

    leaves = collections.Counter()
    for stack, count in theirs.items():
        leaves[stack[-1]] += count
    difference = max(abs(total_share(ours, name) - total_share(theirs, name)) for name, _ in leaves.most_common(10))
    return Row(f"{what}, the ten hottest functions", f"{ours.total():,} samples", f"{peer_name}: {theirs.total():,}",
               f"within {100 * difference:.1f} points", "≤ 5", difference <= 0.05)


def cost_rows(what, command):
    # The shell gives the program's own CPU time, apart from the recorder's.
    timed = ["bash", "-c", 'TIMEFORMAT="%U %S"; { time "$@" 2>/dev/null; } 2>own.time', "-", *command]
    recorded = cost_of([*RECORD, "--", *timed])
    own = sum(map(float, (FOLDER / "own.time").read_text().split()))
    health = json.loads(output_of(*perfplug("health", "--json", "-i", RECORDING)))
    whole = (health["whole"] + health["mended"]) / health["samples"]
    yield Row(f"{what}, stacks", f"{health['samples']:,} samples", "", f"{whole:.1%} whole and named", "≥ 97%", whole >= 0.97)
    yield Row(f"{what}, the recorder", f"{recorded.cpu_seconds - own:.3g} s of CPU", "", f"{recorded.peak_megabytes:.0f} MB",
              "< 250 MB", recorded.peak_megabytes < 250)


def ruby_method(frame):
    """Without its class or its blocks, which rbspy tells only in some versions."""
    return re.split(r"[#.]| in ", frame.split(" - ")[0].removesuffix(" [c function]"))[-1]


@case
def language_ruby():
    need_peer("rbspy")
    ruby = program("ruby")
    library = output_of(ruby, "-e", "print RbConfig::CONFIG['rubylibdir']")
    rdoc = [ruby, program("rdoc"), "--quiet", "--dry-run", "--op", "no-docs", *sorted(glob.glob(f"{library}/net/http/*.rb")),
            f"{library}/optparse.rb", f"{library}/set.rb"]
    with subprocess.Popen(rdoc, cwd=FOLDER, stderr=subprocess.DEVNULL) as process:
        with subprocess.Popen(["rbspy", "record", "--silent", "--rate", "199", "--format", "collapsed", "--file", "peer.folded",
                               "--raw-file", "peer.raw", "--pid", str(process.pid)], cwd=FOLDER, stderr=subprocess.DEVNULL):
            output_of(*RECORD, "-p", str(process.pid))
            process.wait()
    theirs = stacks_in((FOLDER / "peer.folded").read_text(), lambda frame: "(unknown)" not in frame and ruby_method(frame))
    known = {name for stack in theirs for name in stack}
    ours = our_stacks(lambda frame: ruby_method(frame) in known and ruby_method(frame))
    # The two attach at different moments of its start-up.
    at_work = [collections.Counter({stack: count for stack, count in stacks.items() if "generate" in stack})
               for stacks in (theirs, ours)]
    yield hottest_row("rdoc", "rbspy", *at_work)
    yield from cost_rows("rdoc", rdoc)


@case
def language_php():
    need_peer(php := program("php"))
    if not pathlib.Path(PHP_PARSER).exists() or "excimer" not in output_of(php, "-m"):
        raise Skip("php-parser or php-excimer is not installed")

    def method(frame):
        return frame.startswith("PhpParser\\") and "{closure" not in frame and frame

    output_of(*RECORD, "--", php, "-r", EXCIMER % PARSE)
    yield hottest_row("PHP-Parser", "Excimer", stacks_in((FOLDER / "peer.folded").read_text(), method), our_stacks(method))
    yield from cost_rows("PHP-Parser", [php, "-r", PARSE])
