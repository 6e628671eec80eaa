# SPDX-License-Identifier: MIT
core_parts += common/libbase.la
common_libbase_la_SOURCES = \
	common/base/bytes.h common/base/error.h common/base/handle.h common/base/hash-map.h \
	common/base/id-table.h common/base/large-tables.h common/base/once.h \
	common/base/address-index.h common/base/prefetch.h common/base/standard-descriptors.h \
	common/base/file.cpp common/base/file.h \
	common/base/guarded-mapping.cpp common/base/guarded-mapping.h \
	common/base/json.cpp common/base/json.h \
	common/base/md5.cpp common/base/md5.h \
	common/base/sorted.cpp common/base/sorted.h \
	common/base/text.cpp common/base/text.h \
	common/base/workers.cpp common/base/workers.h

if HAVE_CHECK
check_PROGRAMS += tests/base-test
TESTS += tests/base-test
tests_base_test_SOURCES = tests/common/base/address-index-test.cpp tests/common/base/json-test.cpp \
	tests/common/base/text-test.cpp
tests_base_test_LDADD = $(unit_test_libraries)
endif
