# SPDX-License-Identifier: MIT
# Installed as source. tests/abi/installed-test.py builds and runs them.
examplesdir = $(docdir)/examples
dist_examples_DATA = examples/callers.c examples/profile-child.c
