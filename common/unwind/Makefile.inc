# SPDX-License-Identifier: MIT
core_parts += common/libunwind.la
common_libunwind_la_SOURCES = common/unwind/machine.h \
	common/unwind/chain-join.cpp common/unwind/chain-join.h \
	common/unwind/expression.cpp common/unwind/expression.h \
	common/unwind/rule.cpp common/unwind/rule.h \
	common/unwind/unwinder.cpp common/unwind/unwinder.h \
	common/unwind/walker.cpp common/unwind/walker.h common/unwind/frame-pointer-steps.cpp \
	common/unwind/shared-frame-steps.cpp

if HAVE_CHECK
check_PROGRAMS += tests/unwind-rule-test
TESTS += tests/unwind-rule-test
tests_unwind_rule_test_SOURCES = tests/plugins/unwind-rule-test.cpp
tests_unwind_rule_test_LDADD = $(assembled_libraries)
endif
