# SPDX-License-Identifier: MIT
noinst_LTLIBRARIES += common/libadvice.la
common_libadvice_la_SOURCES = \
	common/advice/advice.h \
	common/advice/binary-facts.cpp common/advice/binary-facts.h \
	common/advice/choice.cpp \
	common/advice/diagnosis.cpp common/advice/diagnosis.h \
	common/advice/distribution.cpp common/advice/distribution.h \
	common/advice/remedies.cpp \
	common/advice/runtime-shares.cpp \
	common/advice/setup.cpp common/advice/setup.h \
	common/advice/unnamed.cpp \
	common/advice/wording.cpp

# With $(arch_libraries), all that a command which gives remedies must link.
advice_libraries = common/libadvice.la common/libreport.la common/libperf-data.la
TESTS += tests/common/advice/remedies-test.py
