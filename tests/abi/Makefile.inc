# SPDX-License-Identifier: MIT
TESTS += tests/abi/abi-test.py tests/abi/index-test.py tests/abi/installed-test.py
EXTRA_DIST += tests/abi/v1 tests/abi/feeder.c tests/abi/index.c tests/abi/probe.c tests/abi/signals.c
