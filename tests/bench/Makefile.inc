# SPDX-License-Identifier: MIT
EXTRA_DIST += $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/tests/bench/*.,py c cpp java)))
# Not tests/data/workload: the tarball holds no compiled program.

# make bench [CASES='folded script'] [RUNS=3] [BENCH_DIR=bench-data]
.PHONY: bench
bench: all
	@PERFPLUG_BUILD_DIR=$(abs_builddir) python3 -B $(srcdir)/tests/bench/bench.py $(CASES)
