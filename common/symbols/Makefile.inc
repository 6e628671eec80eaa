# SPDX-License-Identifier: MIT
core_parts += common/libsymbols.la
common_libsymbols_la_SOURCES = \
	common/symbols/nested-ranges.h common/symbols/symbol-lines.h \
	common/symbols/archive.cpp common/symbols/archive.h \
	common/symbols/binary.cpp common/symbols/binary.h \
	common/symbols/binary-cache.cpp common/symbols/binary-cache.h \
	common/symbols/debuginfod.cpp common/symbols/debuginfod.h \
	common/symbols/decompress.cpp common/symbols/decompress.h \
	common/symbols/demangle.cpp common/symbols/demangle.h \
	common/symbols/dwarf-package.cpp common/symbols/dwarf-package.h \
	common/symbols/elf-symbols.cpp common/symbols/elf-symbols.h \
	common/symbols/file-search.cpp common/symbols/file-search.h \
	common/symbols/file-stamp.cpp common/symbols/file-stamp.h \
	common/symbols/jit-lines.cpp common/symbols/jit-lines.h \
	common/symbols/jitdump.cpp common/symbols/jitdump.h \
	common/symbols/kallsyms.cpp common/symbols/kallsyms.h \
	common/symbols/kernel-symbols.cpp common/symbols/kernel-symbols.h \
	common/symbols/perf-config.cpp common/symbols/perf-config.h \
	common/symbols/perf-maps.cpp common/symbols/perf-maps.h \
	common/symbols/running-kernel.cpp common/symbols/running-kernel.h \
	common/symbols/running-process.cpp common/symbols/running-process.h \
	common/symbols/search-places.cpp common/symbols/search-places.h \
	common/symbols/source-index.cpp common/symbols/source-index.h \
	common/symbols/split-dwarf.cpp common/symbols/split-dwarf.h \
	common/symbols/split-unit.cpp common/symbols/split-unit.h \
	common/symbols/symbol-table.cpp common/symbols/symbol-table.h

TESTS += tests/common/symbols/jit-test.py tests/common/symbols/kernel-test.py \
	tests/common/symbols/names-test.py tests/common/symbols/running-process-test.py \
	tests/common/symbols/search-test.py tests/common/symbols/source-lines-test.py

if HAVE_CHECK
check_PROGRAMS += tests/symbols-test
TESTS += tests/symbols-test
tests_symbols_test_SOURCES = tests/common/symbols/symbol-table-test.cpp
tests_symbols_test_LDADD = $(unit_test_libraries)
endif
