dnl SPDX-License-Identifier: MIT

dnl PERFPLUG_MISSING(WHAT, DEBIAN-PACKAGE, [OTHER-REMEDY])
AC_DEFUN([PERFPLUG_MISSING],
  [AC_MSG_ERROR([$1 was not found. On Debian, install $2$3.])])

dnl PERFPLUG_REQUIRE(VARIABLE, PKG-CONFIG-MODULES, OLDEST-VERSION, DEBIAN-PACKAGE, [OTHER-REMEDY])
AC_DEFUN([PERFPLUG_REQUIRE],
  [PKG_CHECK_MODULES([$1], [$2 >= $3], [],
     [AS_IF([perfplug_found=`$PKG_CONFIG --modversion m4_bpatsubst([$2], [.* ]) 2>/dev/null`],
        [AC_MSG_ERROR([m4_bpatsubst([$2], [.* ]) $perfplug_found is too old. Install $3 or later$5.])],
        [PERFPLUG_MISSING([$2 $3 or later], [$4], [$5])])])])

dnl PERFPLUG_REQUIRE_CODE(WHAT, OLDEST-VERSION, CODE, DEBIAN-PACKAGE, [OTHER-REMEDY])
dnl For what tells pkg-config no version. CODE must not compile with too old a one.
AC_DEFUN([PERFPLUG_REQUIRE_CODE],
  [AC_MSG_CHECKING([for $1 >= $2])
   AC_COMPILE_IFELSE([AC_LANG_SOURCE([$3])], [AC_MSG_RESULT([yes])],
     [AC_MSG_RESULT([no])
      PERFPLUG_MISSING([$1 $2 or later], [$4], [$5])])])

dnl PERFPLUG_REQUIRE_LIBRARY(VARIABLE, LIBRARY, FUNCTION, DEBIAN-PACKAGE)
dnl For libraries that have no pkg-config file.
AC_DEFUN([PERFPLUG_REQUIRE_LIBRARY],
  [AC_CHECK_LIB([$2], [$3], [AC_SUBST([$1_LIBS], [-l$2])], [PERFPLUG_MISSING([lib$2], [$4])])])

dnl PERFPLUG_OPTIONAL(VARIABLE, NAME, WHAT-IT-GIVES, OLDEST-VERSION, DEBIAN-PACKAGE, [CODE])
dnl Needed unless --without-NAME is given, so that no feature is left out in silence. Found by
dnl CODE if there is any, else through pkg-config.
AC_DEFUN([PERFPLUG_OPTIONAL],
  [AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $3])], [], [with_$2=yes])
   AS_IF([test "$with_$2" != no],
     [m4_ifval([$6],
        [PERFPLUG_REQUIRE_CODE([$2], [$4], [$6], [$5], [, or pass --without-$2])],
        [PERFPLUG_REQUIRE([$1], [$2], [$4], [$5], [, or pass --without-$2])])
      AC_DEFINE([HAVE_$1], [1], [Define to build $3.])])
   AM_CONDITIONAL([HAVE_$1], [test "$with_$2" != no])
   perfplug_summary="$perfplug_summary
  $3: $with_$2"])

dnl PERFPLUG_BPF_PROGRAM
dnl record works without it, so a lack of clang is an error only with --with-bpf-program. For the
dnl kernel's headers, clang is given the folders of the C compiler, which may be a cross compiler.
AC_DEFUN([PERFPLUG_BPF_PROGRAM],
  [AC_ARG_WITH([bpf-program],
     [AS_HELP_STRING([--without-bpf-program], [leave out the BPF program of record])],
     [], [with_bpf_program=check])
   AC_ARG_VAR([CLANG], [the compiler of the BPF program])
   perfplug_has_bpf=no
   AS_IF([test "$with_bpf_program" != no && test "$with_libbpf" != no],
     [AC_CHECK_PROG([CLANG], [clang], [clang], [false])
      AC_C_BIGENDIAN([BPF_FLAGS=--target=bpfeb], [BPF_FLAGS=--target=bpfel])
      BPF_FLAGS="$BPF_FLAGS $LIBBPF_CFLAGS `LC_ALL=C $CC $CPPFLAGS -E -v -x c /dev/null 2>&1 |
        sed -n '/<...> search starts/,/^End of search/s|^ /|-idirafter /|p' | tr '\n' ' '`"
      AC_MSG_CHECKING([whether $CLANG compiles BPF programs])
      AS_IF([$CLANG $BPF_FLAGS -g -O2 -I"$srcdir" -c "$srcdir/plugins/record/bpf/copier.bpf.c" \
               -o conftest.o >&AS_MESSAGE_LOG_FD 2>&1], [perfplug_has_bpf=yes])
      AC_MSG_RESULT([$perfplug_has_bpf])
      AS_IF([test "$perfplug_has_bpf $with_bpf_program" = "no check"],
        [AC_MSG_WARN([without clang, record has no BPF program. On Debian, install clang.])])])
   AS_IF([test "$perfplug_has_bpf" = yes],
     [AC_DEFINE([HAVE_BPF_PROGRAM], [1], [Define to build the BPF program of record.])],
     [test "$with_bpf_program" = yes],
     [PERFPLUG_MISSING([clang with libbpf], [clang and libbpf-dev], [, or pass --without-bpf-program])])
   AC_SUBST([BPF_FLAGS])
   AM_CONDITIONAL([HAVE_BPF_PROGRAM], [test "$perfplug_has_bpf" = yes])
   perfplug_summary="$perfplug_summary
  the BPF program of record: $perfplug_has_bpf"])
