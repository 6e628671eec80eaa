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
