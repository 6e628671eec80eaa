# SPDX-License-Identifier: MIT
"""Usage: tap.py TEST_FILE [PATTERN]. Runs a file's unittest cases, and reports them as TAP."""
import difflib
import importlib.util
import sys
import unittest

# For two long outputs, unittest's own way to show a difference can take hours.
difflib.ndiff = difflib.unified_diff


class TapResult(unittest.TestResult):
    reported = 0

    def report(self, verdict, test, directive="", detail=""):
        self.reported += 1
        print(f"{verdict} {self.reported} - {test.id().removeprefix('tests.')}{directive}")
        for line in detail.splitlines():
            print("#", line)

    def addSuccess(self, test):
        self.report("ok", test)

    def addSkip(self, test, reason):
        self.report("ok", test, f" # SKIP {reason}")

    def addError(self, test, err):
        super().addError(test, err)
        self.report("not ok", test, detail=self.errors[-1][1])

    addFailure = addError

    def addSubTest(self, test, subtest, err):
        if err:
            self.addError(subtest, err)


def main(path, pattern=""):
    spec = importlib.util.spec_from_file_location("tests", path)
    module = sys.modules["tests"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    loader, result = unittest.TestLoader(), TapResult()
    loader.testNamePatterns = [f"*{pattern}*"]
    loader.loadTestsFromModule(module).run(result)
    print(f"1..{result.reported}")
    sys.exit(not result.wasSuccessful())


if __name__ == "__main__":
    main(*sys.argv[1:])
