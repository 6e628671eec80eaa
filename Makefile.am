# SPDX-License-Identifier: MIT
# One non-recursive build. Each folder's Makefile.inc adds to the lists below.

ACLOCAL_AMFLAGS = -I m4

# NDEBUG is for Abseil, whose checks slow every insertion; we have no assertions.
AM_CPPFLAGS = -DNDEBUG -I$(srcdir)/include $(FMT_CFLAGS) $(XXHASH_CFLAGS) $(LIBELF_CFLAGS) $(LIBDW_CFLAGS) \
	$(ZSTD_CFLAGS) $(ZLIB_CFLAGS) $(LZMA_CFLAGS) $(LIBBPF_CFLAGS) $(LIBTRACEEVENT_CFLAGS) \
	$(LIBDEBUGINFOD_CFLAGS) $(LIBDEFLATE_CFLAGS) $(RAPIDJSON_CFLAGS) \
	$(filter -I%,$(ABSL_CFLAGS) $(CHECK_CFLAGS) $(NCURSESW_CFLAGS))
AM_CFLAGS = -Wall -Wextra
cxx_flags = -Wall -Wextra -pthread -fPIC -fno-semantic-interposition
AM_CXXFLAGS = $(cxx_flags) $(use_precompiled)

plugindir = $(pkglibdir)/plugins-$(PLUGIN_ABI)
plugin_ldflags = -module -avoid-version -shared $(link_core) \
	-Wl,--version-script=$(srcdir)/plugins/exports.map

pkginclude_HEADERS = include/perfplug/plugin.h
bin_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES = $(core_parts)
plugin_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE m4/precompiled.h plugins/exports.map

include common/Makefile.inc
include arch/Makefile.inc
include host/Makefile.inc
include plugins/callchain/Makefile.inc
include plugins/unwind/Makefile.inc
include plugins/explain/Makefile.inc
include plugins/script/Makefile.inc
include plugins/folded/Makefile.inc
include plugins/repair/Makefile.inc
include plugins/record/Makefile.inc
include plugins/top/Makefile.inc
include plugins/health/Makefile.inc
include plugins/report/Makefile.inc
include plugins/annotate/Makefile.inc
include plugins/flamegraph/Makefile.inc
include plugins/pprof/Makefile.inc
include plugins/check/Makefile.inc
include plugins/bpf/Makefile.inc
include plugins/tracepoint/Makefile.inc
include tests/Makefile.inc
include tests/abi/Makefile.inc
include tests/bench/Makefile.inc
include tests/fuzz/Makefile.inc
include examples/Makefile.inc
include docs/Makefile.inc
include scripts/Makefile.inc
include m4/unity.am
