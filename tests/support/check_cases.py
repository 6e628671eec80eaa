# SPDX-License-Identifier: MIT
"""Builds the cases of tests/data/check, and reads the verdicts that they state (see cases.h)."""
import functools
import json
import re

from harness import DATA, build, perfplug, scratch

CASES = DATA / "check"


@functools.cache
def built(source, *flags, compiler="gcc", name="case.o"):
    """An object file, unless `flags` have -shared. Copy it before changing it."""
    step = [] if "-shared" in flags else ["-c"]
    return build(scratch() / name, CASES / source, *step, *flags, compiler=compiler)


def from_text(name, text, *flags, compiler="gcc"):
    """Builds source code that a test has written."""
    source = scratch() / name
    source.write_text(text)
    return build(source.with_suffix(".o" if "-c" in flags else ""), source, *flags, compiler=compiler)


def stated_findings(source, is_planted=False):
    """{(line, kind)}"""
    lines = list(enumerate((CASES / source).read_text().splitlines(), 1))
    findings = {(number, found[1]) for number, line in lines if (found := re.search(r"// finds: (\S+)", line))}
    return findings | {(number, "no-frame") for number, line in lines if is_planted and "PLANTED" in line}


def stated_omissions(source):
    """{(function, reason)}"""
    return set(re.findall(r"FUNCTION\((\w+)\).*// omits: (\S+)", (CASES / source).read_text()))


def check(*arguments, status=None, **options):
    return perfplug("check", *arguments, status=status, **options)


def report(*arguments, **options):
    done = check("--format", "json", *arguments, **options)
    result = json.loads(done.stdout)
    fails = result["findings"] or result["summary"]["files_unreadable"] or "nothing was checked" in done.stderr
    assert done.returncode == bool(fails), done.stderr
    return result


def functions_in(result):
    return [finding["function"] for finding in result["findings"]]
