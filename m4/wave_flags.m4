# WAVE_TRY_CFLAGS(VARIABLE, FLAGS): appends FLAGS to VARIABLE if the compiler takes them.
AC_DEFUN([WAVE_TRY_CFLAGS], [
  AC_MSG_CHECKING([whether $CC accepts $2])
  wave_saved_cflags=$CFLAGS
  CFLAGS="$CFLAGS -Werror $2"
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM()],
    [$1="$$1 $2"; AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])])
  CFLAGS=$wave_saved_cflags
])
