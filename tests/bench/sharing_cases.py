# SPDX-License-Identifier: MIT
"""What a recording's names cost, and how often the gate of `report --diff` is right."""
import collections
import random
import struct
import subprocess

from measure import FOLDER, Row, case, output_of, perfplug
from record_cases import RECORD, RECORDING, build, program

BASELINES, SAME_RUNS, SLOWER_RUNS, COMPARISONS = 5, 12, 20, 50
ROUNDS = 2500
# `quarter` has a quarter of the time if its argument is 100. The loop's work can't be folded away.
LOOP = "{{ for ({number} i = 0; i < n; i++) x = (x ^ x >> 3) * {factor} + i & 0xfffff; return x; }}"
FUNCTIONS = {"quarter": 31, "parse": 37, "render": 41}
CALLS = "x = render(parse(quarter(x, 1000 * percent), 200000), 100000);"


def functions(head, number):
    return "\n".join(head.format(name) + LOOP.format(number=number, factor=factor) for name, factor in FUNCTIONS.items())


def c_command():
    (FOLDER / "gate.c").write_text(
        "#include <stdlib.h>\n" + functions("__attribute__((noipa)) int {}(int x, int n)", "int") +
        f"int main(int, char** words) {{ int x = 1, percent = atoi(words[1]); for (int r = 0; r < {ROUNDS}; r++) {CALLS} return x < 0; }}")
    output_of("gcc", "-O2", "-o", "gate", "gate.c")
    return ["./gate"]


def java_command():
    (FOLDER / "Gate.java").write_text(
        "class Gate {" + functions("static int {}(int x, int n)", "int") + "public static void main(String[] words) {"
        f"int x = 1, percent = Integer.parseInt(words[0]); for (int r = 0; r < {ROUNDS}; r++) {CALLS} System.out.println(x); }} }}")
    output_of(program("javac"), "Gate.java")
    return [program("java"), "Gate"]


def node_command():
    (FOLDER / "gate.js").write_text(
        functions("function {}(x, n)", "let") +
        f"let x = 1, percent = +process.argv[2]; for (let r = 0; r < {ROUNDS}; r++) {CALLS} console.log(x);")
    return ["node", "gate.js"]


def verdicts(comparisons):
    statuses = collections.Counter()
    for new, olds in comparisons:
        command = perfplug("report", "-i", new, "--threshold", "2", *(f"--diff={old}" for old in olds))
        statuses[subprocess.run(command, cwd=FOLDER, capture_output=True, check=False).returncode] += 1
    return statuses


def gate_rows(language, command):
    def recordings(count, percent):
        paths = [f"gate-{percent}-{run}.data" for run in range(count)]
        for path in paths:
            output_of(*perfplug("record", "-N", "-F", "4999", "-o", path, "--", *command, str(percent)))
        return paths

    chance, same, slower = random.Random(1), recordings(SAME_RUNS, 100), recordings(SLOWER_RUNS, 120)
    drawn = (chance.sample(same, 1 + BASELINES) for _ in range(COMPARISONS))
    alarms = verdicts((new, olds) for new, *olds in drawn)
    catches = verdicts((new, chance.sample(same, BASELINES)) for new in slower)
    yield Row(f"the gate on {language}: the same work", f"{alarms[3]} inconclusive", "",
              f"{alarms[1]} false alarms in {COMPARISONS}", "≤ 1", alarms[1] <= 1)
    yield Row(f"the gate on {language}: 20% more in a quarter", f"{catches[3]} inconclusive", "",
              f"{catches[1]} of {SLOWER_RUNS} caught", "≥ 19", catches[1] >= 19)


@case
def gate():
    for language, command in ("C", c_command), ("Java", java_command), ("Node", node_command):
        yield from gate_rows(language, command())


@case
def stored_names():
    output_of(*RECORD, "--", *build())
    data = (FOLDER / RECORDING).read_bytes()
    # The names are the last section of the file's table, which follows the data.
    start, size = struct.unpack_from("=QQ", data, 40)
    sections = int.from_bytes(data[72:104], "little").bit_count()
    _, names = struct.unpack_from("=QQ", data, start + size + 16 * (sections - 1))
    share = names / (len(data) - names)
    yield Row("the names in a recording of `make -j2`", f"{names / 1e3:.0f} kB", f"the rest: {(len(data) - names) / 1e6:.1f} MB",
              f"{share:+.1%}", "< 25%", share < 0.25)
