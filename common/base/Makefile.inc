# SPDX-License-Identifier: MIT
noinst_LTLIBRARIES += common/libbase.la
common_libbase_la_SOURCES = \
	common/base/bytes.h common/base/error.h common/base/handle.h common/base/hash-map.h \
	common/base/id-table.h common/base/json.h common/base/out-of-memory.h common/base/sorted.h \
	common/base/address-index.h common/base/prefetch.h common/base/standard-descriptors.h \
	common/base/file.cpp common/base/file.h \
	common/base/guarded-mapping.cpp common/base/guarded-mapping.h \
	common/base/text.cpp common/base/text.h \
	common/base/workers.cpp common/base/workers.h
common_libbase_la_LIBADD = $(FMT_LIBS) $(ABSL_LIBS) $(XXHASH_LIBS)

if HAVE_CHECK
check_PROGRAMS += tests/base-test
TESTS += tests/base-test
tests_base_test_SOURCES = tests/common/base/address-index-test.cpp tests/common/base/text-test.cpp
tests_base_test_LDADD = tests/libunit-test.la common/libbase.la
endif
