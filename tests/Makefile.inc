# SPDX-License-Identifier: MIT
# Check suites (*-test.cpp) and end-to-end tests (*-test.py) both report in TAP. Each fragment
# elsewhere in the tree lists the tests of its own folder.
TEST_EXTENSIONS = .py
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh --comments
PY_LOG_DRIVER = $(LOG_DRIVER)
PY_LOG_COMPILER = python3 -B $(srcdir)/tests/support/tap.py
AM_TESTS_ENVIRONMENT = export PERFPLUG_SOURCE_DIR=$(abs_srcdir) PERFPLUG_BUILD_DIR=$(abs_builddir);
if !RPATH
AM_TESTS_ENVIRONMENT += export LD_LIBRARY_PATH=$(abs_builddir)/host/.libs$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH};
endif
EXTRA_DIST += $(filter %.py,$(TESTS)) tests/allowed-skips tests/data \
	$(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/tests/support/*.,py c)))

TESTS += tests/packaging-test.py tests/support/comparers-test.py tests/support/scorers-test.py

# The tarball holds no compiled program. `make check` builds those of the stored recordings.
dist-hook:
	chmod -R u+w $(distdir)/tests/data
	rm -rf $(distdir)/tests/data/server/*/opt $(distdir)/tests/data/workload
check_DATA = tests/server/rebuild
tests/server/rebuild: $(wildcard $(srcdir)/tests/data/server/*.[ch] $(srcdir)/tests/data/server/*/identity)
	$(AM_V_GEN)$(srcdir)/tests/data/server/rebuild $(@D)
mostlyclean-local:
	rm -rf tests/server tests/go-cache

if HAVE_CHECK
check_LTLIBRARIES += tests/libunit-test.la
tests_libunit_test_la_SOURCES = tests/support/unit-test.cpp tests/support/unit-test.h
tests_libunit_test_la_LIBADD = $(CHECK_LIBS)
unit_test_libraries = tests/libunit-test.la common/libperfplug-core.la $(core_libraries)
endif

# These record live programs, start browsers, run perfplug hundreds of times, or hardly at all.
# Under a sanitizer they would take longer than all others together.
slow_tests = $(patsubst %,tests/%-test.py,arch/architectures common/runtimes/go \
	$(addprefix common/runtimes/,cpython hotspot php ruby v8) plugins/switch-output \
	common/runtimes/programs host/completion host/jobs host/sharing plugins/annotate \
	plugins/flamegraph-page plugins/flamegraph-views plugins/record plugins/record-sampler \
	plugins/record-wall plugins/report-terminal plugins/top-screen plugins/roots support/comparers support/scorers)
check-quick:
	$(MAKE) check TESTS='$(filter-out $(slow_tests) tests/packaging-test.py,$(TESTS))'
.PHONY: check-quick
