AC_PREREQ([2.69])
AC_INIT([WAVE], [0.1.0], [], [wave])
AC_CONFIG_SRCDIR([spec/instructions.def])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
AC_C_BIGENDIAN([AC_MSG_ERROR([WAVE needs a little-endian host])])
AC_SEARCH_LIBS([fmaf], [m])

PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
PKG_CHECK_MODULES([CONFORM], [libcjson >= 1.7.13 libxxhash >= 0.8])
PKG_CHECK_MODULES([CHECK], [check mpfr], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])
PKG_CHECK_MODULES([OPENCL], [OpenCL], [have_opencl=yes], [have_opencl=no])
AM_CONDITIONAL([HAVE_OPENCL], [test "$have_opencl" = yes])

# For the plain C that the benchmark compares with.
WAVE_TRY_CFLAGS([NATIVE_CFLAGS], [-march=native])
AC_SUBST([NATIVE_CFLAGS])

# The command tests need NumPy, which the first Python on PATH often lacks.
AC_ARG_VAR([NUMPY_PYTHON], [a Python 3 with NumPy, for the command tests])
AC_MSG_CHECKING([for a Python with NumPy])
AS_IF([test -z "$NUMPY_PYTHON"], [
  NUMPY_PYTHON=no
  for candidate in python3 /usr/bin/python3; do
    AS_IF([$candidate -c 'import numpy' 2>/dev/null], [NUMPY_PYTHON=$candidate; break])
  done])
AC_MSG_RESULT([$NUMPY_PYTHON])

# The engine is built once for each vector extension and chosen at run time.
AC_ARG_ENABLE([avx], [AS_HELP_STRING([--disable-avx], [build the baseline engine alone])])
AS_IF([test "$host_cpu" != x86_64], [enable_avx=no])
AS_IF([test "$enable_avx" != no],
  [AC_DEFINE([AVX_ENGINES], [1], [Whether the AVX2 and AVX-512 engines are built.])])
AM_CONDITIONAL([AVX_ENGINES], [test "$enable_avx" != no])
WAVE_TRY_CFLAGS([ENGINE_CFLAGS], [-Wno-psabi])
WAVE_TRY_CFLAGS([ENGINE_CFLAGS], [-fno-stack-protector])
WAVE_TRY_CFLAGS([ENGINE_CFLAGS], [-fno-tree-loop-distribute-patterns])
WAVE_TRY_CFLAGS([ENGINE_CFLAGS], [-fno-var-tracking-assignments])
WAVE_TRY_CFLAGS([ENGINE_CFLAGS], [-fno-partial-inlining])
WAVE_TRY_CFLAGS([ENGINE_CFLAGS], [-mno-vzeroupper])
AC_SUBST([ENGINE_CFLAGS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WERROR_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
