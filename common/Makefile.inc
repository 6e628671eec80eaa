# SPDX-License-Identifier: MIT
# The private library: common/ and arch/, for libperfplug and our own plugins.
core_parts =
coredir = $(pkglibdir)
core_LTLIBRARIES = common/libperfplug-core.la
common_libperfplug_core_la_SOURCES =
nodist_EXTRA_common_libperfplug_core_la_SOURCES = link-as-cxx.cpp
common_libperfplug_core_la_LDFLAGS = -avoid-version -Wl,-Bsymbolic-functions \
	-Wl,--version-script=$(srcdir)/common/exports.map
common_libperfplug_core_la_LIBADD = $(core_parts) $(core_libraries) $(IBERTY_LIBS) $(LZMA_LIBS) \
	$(LIBDEFLATE_LIBS) $(RE2_LIBS)
core_libraries = $(FMT_LIBS) $(ABSL_LIBS) $(XXHASH_LIBS) $(LIBDW_LIBS) $(LIBELF_LIBS) $(ZSTD_LIBS) \
	$(ZLIB_LIBS) $(ZYDIS_LIBS) -ldl
EXTRA_DIST += common/exports.map

# Given the .la, libtool would link again at each install, in the build folder.
link_core = -Wl,common/.libs/libperfplug-core.so $(core_libraries)
$(lib_LTLIBRARIES) $(plugin_LTLIBRARIES): | common/libperfplug-core.la

include common/base/Makefile.inc
include common/elf/Makefile.inc
include common/plugin/Makefile.inc
include common/profile/Makefile.inc
include common/terminal/Makefile.inc
include common/perf-data/Makefile.inc
include common/output/Makefile.inc
include common/process/Makefile.inc
include common/repaired-file/Makefile.inc
include common/symbols/Makefile.inc
include common/runtimes/Makefile.inc
include common/index/Makefile.inc
include common/machine/Makefile.inc
include common/analysis/Makefile.inc
include common/repair/Makefile.inc
include common/unwind/Makefile.inc
include common/disassembly/Makefile.inc
include common/advice/Makefile.inc
include common/check/Makefile.inc
include common/bpf-utils/Makefile.inc
