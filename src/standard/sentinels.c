/* The storage of the common blocks that api/abi/standard.sentinels declares. */
#include "fortran/sentinel.h"

SENTINEL_STORAGE int tutti_bottom_[1], tutti_in_place_[1], tutti_buffer_automatic_[1];
SENTINEL_STORAGE int tutti_unweighted_[1], tutti_weights_empty_[1], tutti_errcodes_ignore_[1];
SENTINEL_STORAGE char tutti_argv_null_[1], tutti_argvs_null_[1];
SENTINEL_STORAGE MPI_Status tutti_status_ignore_[1], tutti_statuses_ignore_[1];
SENTINEL_STORAGE MPI_Status tutti_f08_status_ignore_[1], tutti_f08_statuses_ignore_[1];

struct sentinels sentinels = {
    .in_place = {tutti_in_place_, tutti_in_place_},
    .bottom = {tutti_bottom_, tutti_bottom_},
    .buffer_automatic = {tutti_buffer_automatic_, tutti_buffer_automatic_},
    .status_ignore = {tutti_status_ignore_, tutti_f08_status_ignore_},
    .statuses_ignore = {tutti_statuses_ignore_, tutti_f08_statuses_ignore_},
    .unweighted = {tutti_unweighted_, tutti_unweighted_},
    .weights_empty = {tutti_weights_empty_, tutti_weights_empty_},
    .errcodes_ignore = {tutti_errcodes_ignore_, tutti_errcodes_ignore_},
    .argv_null = {tutti_argv_null_, tutti_argv_null_},
    .argvs_null = {tutti_argvs_null_, tutti_argvs_null_},
};

MPI_Fint *MPI_F_STATUS_IGNORE = (MPI_Fint *)tutti_status_ignore_;
MPI_Fint *MPI_F_STATUSES_IGNORE = (MPI_Fint *)tutti_statuses_ignore_;
MPI_F08_status *MPI_F08_STATUS_IGNORE = tutti_f08_status_ignore_;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = tutti_f08_statuses_ignore_;
