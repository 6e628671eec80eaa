dnl SPDX-License-Identifier: MIT
AC_PREREQ([2.69])
AC_INIT([perfplug], [0.1.0])
AC_CONFIG_SRCDIR([include/perfplug/plugin.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar dist-xz no-dist-gzip -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

dnl Full debug information takes half as long again to build, and several times the space.
: "${CXXFLAGS=-g1 -gz -O2}"
AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT([disable-static dlopen])

AC_LANG([C++])
CXX="$CXX -std=c++20"
AC_CHECK_HEADER([span], [], [PERFPLUG_MISSING([a C++20 compiler], [g++])], [ ])

PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [PERFPLUG_MISSING([pkg-config], [pkgconf])])
dnl The oldest versions are the oldest that are tested: Debian 12's.
PERFPLUG_REQUIRE([FMT], [fmt], [9.1], [libfmt-dev])
PERFPLUG_REQUIRE([ABSL], [absl_flat_hash_map absl_flat_hash_set absl_strings], [20220623], [libabsl-dev])
PERFPLUG_REQUIRE([RAPIDJSON], [RapidJSON], [1.1], [rapidjson-dev])
PERFPLUG_REQUIRE([XXHASH], [libxxhash], [0.8], [libxxhash-dev])
dnl Debian's RE2 of 2022 calls itself 0.0.0.
PERFPLUG_REQUIRE([RE2], [re2], [0], [libre2-dev])
PERFPLUG_REQUIRE([LIBELF], [libelf], [0.188], [libelf-dev])
PERFPLUG_REQUIRE([LIBDW], [libdw], [0.188], [libdw-dev])
PERFPLUG_REQUIRE([ZSTD], [libzstd], [1.5], [libzstd-dev])
PERFPLUG_REQUIRE([ZLIB], [zlib], [1.2], [zlib1g-dev])
PERFPLUG_REQUIRE([LZMA], [liblzma], [5.4], [liblzma-dev])
PERFPLUG_REQUIRE_CODE([the Linux API], [6.0], [
#include <linux/perf_event.h>
auto newest = PERF_FORMAT_LOST;], [linux-libc-dev])
PERFPLUG_REQUIRE_CODE([Zydis], [4.0], [
#include <Zydis/Zydis.h>
static_assert(ZYDIS_VERSION_MAJOR(ZYDIS_VERSION) >= 4);], [libzydis-dev])
PERFPLUG_REQUIRE_LIBRARY([ZYDIS], [Zydis], [ZydisDecoderDecodeFull], [libzydis-dev])
dnl It is not linked, but opened when it is needed.
PERFPLUG_REQUIRE_CODE([Capstone], [4.0], [
#include <capstone/capstone.h>
static_assert(CS_API_MAJOR >= 4);], [libcapstone-dev])
AC_DEFINE([HAVE_DECL_BASENAME], [1], [Keeps libiberty from declaring basename() against libc.])
AC_CHECK_HEADERS([libiberty/demangle.h])
PERFPLUG_REQUIRE_CODE([libiberty of binutils], [2.34], [
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
auto newest = rust_demangle_callback;], [libiberty-dev])
PERFPLUG_REQUIRE_LIBRARY([IBERTY], [iberty], [rust_demangle_callback], [libiberty-dev])

PERFPLUG_OPTIONAL([LIBBPF], [libbpf], [the bpf plugin], [1.1], [libbpf-dev])
PERFPLUG_BPF_PROGRAM
PERFPLUG_OPTIONAL([LIBTRACEEVENT], [libtraceevent], [the tracepoint plugin], [1.7], [libtraceevent-dev])
PERFPLUG_OPTIONAL([PROTOZERO], [protozero], [the pprof plugin], [1.7], [libprotozero-dev], [
#include <protozero/version.hpp>
static_assert(PROTOZERO_VERSION_CODE >= 10700);])
PERFPLUG_OPTIONAL([NCURSESW], [ncursesw], [the top plugin], [6.4], [libncurses-dev])
PERFPLUG_OPTIONAL([LIBDEFLATE], [libdeflate], [faster unpacking of DWARF], [1.14], [libdeflate-dev])
PERFPLUG_OPTIONAL([LIBDEBUGINFOD], [libdebuginfod], [debuginfod look-ups], [0.188], [libdebuginfod-dev])
PERFPLUG_OPTIONAL([DLFILTER], [dlfilter], [the dlfilter for stock perf], [6.0], [linux-perf], [
#include <perf/perf_dlfilter.h>
auto newest = &perf_dlfilter_sample::machine_pid;])
PERFPLUG_OPTIONAL([CHECK], [check], [the unit tests], [0.15], [check])

AC_SUBST([PLUGIN_ABI], [`sed -n 's/^.define PERFPLUG_ABI //p' "$srcdir/include/perfplug/plugin.h"`])

dnl ccache gains more from small units.
AC_ARG_ENABLE([unity],
  [AS_HELP_STRING([--disable-unity], [compile each source file by itself (the default with ccache)])],
  [], [AS_CASE([$CXX], [*ccache*], [enable_unity=no], [enable_unity=yes])])
AM_CONDITIONAL([UNITY], [test "$enable_unity" = yes])
dnl It caches nothing that uses a precompiled header.
AS_CASE([$CXX], [*ccache*], [precompile=no], [precompile=$enable_unity])
AM_CONDITIONAL([PRECOMPILE], [test "$precompile" = yes])
dnl Neither changes the code. g++ would spend a tenth of its time on collecting garbage.
AC_CHECK_DECL([__clang__], [FASTER_CXXFLAGS=-fpch-instantiate-templates],
  [FASTER_CXXFLAGS=--param=ggc-min-heapsize=600000], [ ])
AC_SUBST([FASTER_CXXFLAGS])

AC_ARG_ENABLE([rpath],
  [AS_HELP_STRING([--disable-rpath], [leave finding libperfplug to ld.so (the default with --prefix=/usr)])],
  [], [AS_CASE([$prefix], [/usr | /usr/ | / | ""], [enable_rpath=no], [enable_rpath=yes])])
AM_CONDITIONAL([RPATH], [test "$enable_rpath" = yes])

AC_ARG_WITH([perf-dlfilters],
  [AS_HELP_STRING([--with-perf-dlfilters@<:@=DIR@:>@],
     [link the dlfilter into perf's own folder (default DIR: `perf --exec-path`/dlfilters)])],
  [], [with_perf_dlfilters=no])
AS_IF([test "$with_perf_dlfilters" = yes],
  [with_perf_dlfilters=`perf --exec-path`/dlfilters ||
     PERFPLUG_MISSING([perf], [linux-perf], [, or pass --with-perf-dlfilters=DIR])])
AC_SUBST([perf_dlfiltersdir], [$with_perf_dlfilters])
AM_CONDITIONAL([LINK_DLFILTER], [test "$with_perf_dlfilters" != no && test "$with_dlfilter" != no])
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])

AC_CONFIG_FILES([Makefile perfplug.pc:host/api/perfplug.pc.in])
AC_OUTPUT

AS_ECHO(["
perfplug $PACKAGE_VERSION will be installed in $prefix, with:$perfplug_summary
  a link in perf's dlfilters folder: $with_perf_dlfilters
  an rpath: $enable_rpath
  compiler: $CXX $CXXFLAGS"])
