# SPDX-License-Identifier: MIT
core_parts += common/libprofile.la
common_libprofile_la_SOURCES = \
	common/profile/breakdown.cpp common/profile/breakdown.h common/profile/cost.h \
	common/profile/name-search.cpp common/profile/name-search.h \
	common/profile/prefix-tree.cpp common/profile/prefix-tree.h \
	common/profile/summary.cpp common/profile/summary.h \
	common/profile/coverage.cpp common/profile/coverage.h \
	common/profile/language-view.cpp common/profile/language-view.h \
	common/profile/waits.cpp common/profile/waits.h common/profile/wait-names.h \
	common/profile/wait-view.cpp common/profile/wait-view.h \
	common/profile/time-split.cpp common/profile/time-split.h \
	common/profile/labels.cpp common/profile/labels.h \
	common/profile/stack-health.cpp common/profile/stack-health.h
