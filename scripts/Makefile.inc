# SPDX-License-Identifier: MIT
EXTRA_DIST += $(filter-out %/Makefile.inc,$(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/scripts/*))) \
	debian/control .clang-format .clang-tidy
