# SPDX-License-Identifier: MIT
EXTRA_DIST += .clang-format .clang-tidy $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/, \
	scripts/* debian/*.install debian/*.symbols debian/*.lintian-overrides debian/changelog debian/control debian/copyright \
	debian/not-installed debian/rules debian/source rpm/*.spec)))
