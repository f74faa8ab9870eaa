# A user's project.
AC_INIT([hello], [1])
AC_PROG_CC
AC_CHECK_HEADER([mpi.h], [], [AC_MSG_ERROR([no mpi.h])])
AC_CHECK_FUNC([MPI_Init], [], [AC_MSG_ERROR([no MPI_Init])])
AC_CHECK_SIZEOF([MPI_Offset], [], [#include <mpi.h>])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
