AC_INIT([taskfarm], [0.3.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK

m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install the package pkg-config])])

dnl NEED(PREFIX, pkg-config module, least version, Debian package)
missing=
AC_DEFUN([NEED], [PKG_CHECK_MODULES([$1], [$2 >= $3], [], [missing="$missing $4 (>= $3)"])])
NEED([CJSON], [libcjson], [1.7.13], [libcjson-dev])
NEED([YAML], [yaml-0.1], [0.1.7], [libyaml-dev])
NEED([SQLITE], [sqlite3], [3.26], [libsqlite3-dev])
NEED([GSL], [gsl], [2.6], [libgsl-dev])
NEED([LAPACKE], [lapacke], [3.6], [liblapacke-dev])
dnl Any BLAS will do. One without a module of this name is given in BLAS_CFLAGS and BLAS_LIBS.
PKG_CHECK_MODULES([BLAS], [blas], [], [missing="$missing libopenblas-dev (any BLAS)"])
NEED([MUPARSER], [muparser], [2.3], [libmuparser-dev])
NEED([XXHASH], [libxxhash], [0.8], [libxxhash-dev])
AC_ARG_WITH([seccomp], [AS_HELP_STRING([--without-seccomp],
    [do without libseccomp, and so without watching what calculators read])])
AS_IF([test "$with_seccomp" = no], [AC_SUBST([SECCOMP_CFLAGS], [-DWITHOUT_SECCOMP])],
    [NEED([SECCOMP], [libseccomp], [2.5], [libseccomp-dev])])
AC_ARG_WITH([zeromq], [AS_HELP_STRING([--without-zeromq],
    [do without ZeroMQ, and so without jobs that join a running study])])
AS_IF([test "$with_zeromq" = no], [AC_SUBST([ZMQ_CFLAGS], [-DWITHOUT_ZEROMQ])],
    [NEED([ZMQ], [libzmq], [4.2], [libzmq3-dev])])
AC_SEARCH_LIBS([timer_create], [rt])
AC_CHECK_FUNC([statx], [], [missing="$missing libc6-dev (>= 2.28)"])

dnl The wrapper only supplies flags, so that CC stays the user's. If CC is a wrapper, none are needed.
AC_ARG_VAR([MPICC], [MPI compiler wrapper from which to take flags])
AC_ARG_VAR([MPIEXEC], [MPI launcher for the tests])
AC_ARG_VAR([MPI_CFLAGS], [compiler flags for MPI, overriding the wrapper])
AC_ARG_VAR([MPI_LIBS], [linker flags for MPI, overriding the wrapper])
AC_CHECK_PROGS([MPICC], [mpicc])
AS_IF([test -z "$MPIEXEC"], [MPIEXEC=`echo "${MPICC:-mpicc}" | sed 's|mpicc\([[^/]]*\)$|mpiexec\1|'`])
AS_IF([test -z "$MPI_CFLAGS$MPI_LIBS" && test -n "$MPICC"], [
    for flag in `$MPICC -show 2>/dev/null`; do
        AS_CASE([$flag],
            [-I*], [MPI_CFLAGS="$MPI_CFLAGS $flag"],
            [-L*|-l*|-Wl,*|-pthread], [MPI_LIBS="$MPI_LIBS $flag"])
    done])
AC_MSG_CHECKING([for MPI 3])
saved_CFLAGS=$CFLAGS saved_LIBS=$LIBS
CFLAGS="$CFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[MPI_Win_lock_all(0, MPI_WIN_NULL);]])],
    [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); missing="$missing libmpich-dev mpich (any MPI-3)"])
CFLAGS=$saved_CFLAGS LIBS=$saved_LIBS
AS_IF([test -n "$missing"], [AC_MSG_ERROR([libraries are missing or too old. Their Debian packages are:$missing
Without root, load their modules, or set PKG_CONFIG_PATH and MPICC.])])


dnl Only `make check` needs these; it names them if they are missing.
missing=
NEED([CHECK], [check], [0.13], [check])
AC_ARG_VAR([SHARNESS], [path of sharness.sh])
: "${SHARNESS:=/usr/share/sharness/sharness.sh}"
AS_IF([test ! -f "$SHARNESS"], [missing="$missing sharness"])
AS_IF([test -n "$missing"], [AC_MSG_WARN([make check needs the packages:$missing])])
AC_SUBST([MISSING_FOR_TESTS], [$missing])
AM_CONDITIONAL([CAN_TEST], [test -z "$missing"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
