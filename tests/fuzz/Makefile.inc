# SPDX-License-Identifier: MIT
# Each NAME.cpp here is a libFuzzer target, with seeds/NAME. scripts/fuzz builds and runs them.
EXTRA_DIST += $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/tests/fuzz/*.cpp)) tests/fuzz/seeds \
	tests/fuzz/build-seeds tests/fuzz/leaks.supp
CLEANFILES += tests/fuzz/*-fuzzer

fuzzed_libraries = host/libperfplug.la plugins/tracepoint/libformats.la common/libbpf-utils.la \
	common/libperfplug-core.la

tests/fuzz/%-fuzzer: tests/fuzz/%.cpp $(fuzzed_libraries)
	@$(MKDIR_P) tests/fuzz
	$(AM_V_CXX)$(CXXCOMPILE) -c -o $@.o $<
	$(AM_V_at)$(CXXLINK) -no-install -fsanitize=fuzzer $@.o $(fuzzed_libraries) $(core_libraries)
	$(AM_V_at)rm $@.o
