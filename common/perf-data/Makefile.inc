# SPDX-License-Identifier: MIT
core_parts += common/libperf-data.la
common_libperf_data_la_SOURCES = \
	common/perf-data/attr.cpp common/perf-data/attr.h \
	common/perf-data/batch.h \
	common/perf-data/block-pool.h common/perf-data/chain-hash.h \
	common/perf-data/byte-builder.h \
	common/perf-data/deferred-chains.cpp common/perf-data/deferred-chains.h \
	common/perf-data/event-table.cpp common/perf-data/event-table.h \
	common/perf-data/features.cpp common/perf-data/features.h \
	common/perf-data/file-header.cpp \
	common/perf-data/format.h \
	common/perf-data/header-builder.cpp common/perf-data/header-builder.h \
	common/perf-data/header.h \
	common/perf-data/input.cpp common/perf-data/input.h \
	common/perf-data/code-names.cpp common/perf-data/code-names.h \
	common/perf-data/live-name-records.cpp common/perf-data/live-name-records.h \
	common/perf-data/losses.cpp common/perf-data/losses.h \
	common/perf-data/off-cpu-event.h common/perf-data/wall-time.h \
	common/perf-data/order-queue.h \
	common/perf-data/problems.cpp common/perf-data/problems.h \
	common/perf-data/read-ahead.cpp common/perf-data/read-ahead.h \
	common/perf-data/reader.cpp common/perf-data/reader.h \
	common/perf-data/record-buffer.cpp common/perf-data/record-buffer.h \
	common/perf-data/record-parser.cpp common/perf-data/record-parser.h \
	common/perf-data/record-stream.cpp common/perf-data/record-stream.h \
	common/perf-data/records.cpp common/perf-data/records.h \
	common/perf-data/repaired-chain.cpp common/perf-data/repaired-chain.h \
	common/perf-data/sample-parts.h \
	common/perf-data/sequencer.cpp common/perf-data/sequencer.h \
	common/perf-data/tracing-data.cpp common/perf-data/tracing-data.h \
	common/perf-data/writer.cpp common/perf-data/writer.h

TESTS += tests/common/perf-data/kinds-test.py tests/common/perf-data/damage-test.py
if HAVE_CHECK
check_PROGRAMS += tests/perf-data-test
TESTS += tests/perf-data-test
tests_perf_data_test_SOURCES = \
	tests/common/perf-data/attr-test.cpp \
	tests/common/perf-data/reader-test.cpp \
	tests/common/perf-data/repaired-chain-test.cpp \
	tests/common/perf-data/random-recording.cpp tests/common/perf-data/random-recording.h
tests_perf_data_test_LDADD = $(unit_test_libraries)
endif
