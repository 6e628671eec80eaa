dnl SPDX-License-Identifier: MIT

dnl PERFPLUG_MISSING(WHAT, DEBIAN-PACKAGE, [OTHER-REMEDY])
AC_DEFUN([PERFPLUG_MISSING],
  [AC_MSG_ERROR([$1 was not found. On Debian, install $2$3.])])

dnl PERFPLUG_REQUIRE(VARIABLE, PKG-CONFIG-MODULES, DEBIAN-PACKAGE)
AC_DEFUN([PERFPLUG_REQUIRE],
  [PKG_CHECK_MODULES([$1], [$2], [], [PERFPLUG_MISSING([$2], [$3])])])

dnl PERFPLUG_REQUIRE_LIBRARY(VARIABLE, HEADER, LIBRARY, FUNCTION, DEBIAN-PACKAGE)
dnl For libraries that have no pkg-config file.
AC_DEFUN([PERFPLUG_REQUIRE_LIBRARY],
  [AC_CHECK_HEADER([$2], [], [PERFPLUG_MISSING([$2], [$5])])
   AC_CHECK_LIB([$3], [$4], [AC_SUBST([$1_LIBS], [-l$3])], [PERFPLUG_MISSING([lib$3], [$5])])])

dnl PERFPLUG_OPTIONAL(VARIABLE, NAME, WHAT-IT-GIVES, DEBIAN-PACKAGE, [HEADER])
dnl Needed unless --without-NAME is given, so that no feature is left out in silence. Found by
dnl HEADER if there is one, else through pkg-config.
AC_DEFUN([PERFPLUG_OPTIONAL],
  [AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $3])], [], [with_$2=yes])
   AS_IF([test "$with_$2" != no],
     [m4_ifval([$5],
        [AC_CHECK_HEADER([$5], [], [PERFPLUG_MISSING([$2], [$4], [, or pass --without-$2])])],
        [PKG_CHECK_MODULES([$1], [$2], [], [PERFPLUG_MISSING([$2], [$4], [, or pass --without-$2])])])
      AC_DEFINE([HAVE_$1], [1], [Define to build $3.])])
   AM_CONDITIONAL([HAVE_$1], [test "$with_$2" != no])
   perfplug_summary="$perfplug_summary
  $3: $with_$2"])
