# SPDX-License-Identifier: MIT
core_parts += common/libadvice.la
common_libadvice_la_SOURCES = \
	common/advice/advice.h \
	common/advice/binary-facts.cpp common/advice/binary-facts.h \
	common/advice/choice.cpp \
	common/advice/diagnosis.cpp common/advice/diagnosis.h \
	common/advice/distribution.cpp common/advice/distribution.h \
	common/advice/remedies.cpp \
	common/advice/runtime-shares.cpp \
	common/advice/setup.cpp common/advice/setup.h \
	common/advice/wording.cpp

TESTS += tests/common/advice/remedies-test.py
