/* The storage of the common blocks. */
#include "fortran/sentinel.h"

/* Linkers prefer a library's initialised data to a program's common block. Were these in .bss, a
 * Fortran library loaded after this one, as by Python, would get blocks of its own. Linkers
 * warn unless the sizes are equal, and the alignment is the most that gfortran asks for. */
#define INITIALISED __attribute__((section(".data"), aligned(64)))

INITIALISED int tutti_bottom_[1], tutti_in_place_[1], tutti_buffer_automatic_[1];
INITIALISED int tutti_unweighted_[1], tutti_weights_empty_[1], tutti_errcodes_ignore_[1];
INITIALISED char tutti_argv_null_[1], tutti_argvs_null_[1];
INITIALISED MPI_Status tutti_status_ignore_[1], tutti_statuses_ignore_[1];
INITIALISED MPI_Status tutti_f08_status_ignore_[1], tutti_f08_statuses_ignore_[1];

MPI_Fint *MPI_F_STATUS_IGNORE = (MPI_Fint *)tutti_status_ignore_;
MPI_Fint *MPI_F_STATUSES_IGNORE = (MPI_Fint *)tutti_statuses_ignore_;
MPI_F08_status *MPI_F08_STATUS_IGNORE = tutti_f08_status_ignore_;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = tutti_f08_statuses_ignore_;
