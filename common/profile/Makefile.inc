# SPDX-License-Identifier: MIT
noinst_LTLIBRARIES += common/libprofile.la
common_libprofile_la_SOURCES = \
	common/profile/breakdown.cpp common/profile/breakdown.h common/profile/cost.h \
	common/profile/name-search.cpp common/profile/name-search.h \
	common/profile/subjects.cpp common/profile/subjects.h \
	common/profile/summary.cpp common/profile/summary.h

# What commands need that print no shares.
noinst_LTLIBRARIES += common/libreport.la
common_libreport_la_SOURCES = \
	common/profile/coverage.cpp common/profile/coverage.h \
	common/profile/labels.cpp common/profile/labels.h \
	common/profile/stack-health.cpp common/profile/stack-health.h

# All that a command which shows shares in the terminal must link.
profile_libraries = common/libprofile.la common/libterminal.la common/libreport.la
