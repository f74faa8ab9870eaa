/* What the synchronisation calls check before they open or close an epoch. */
#ifndef RMA_EPOCH_H
#define RMA_EPOCH_H

#include "rma/window.h"

enum epoch_kind {
    EPOCH_OF_FENCE = 1,
    EPOCH_OF_START = 2,
    EPOCH_OF_POST = 4,
    EPOCH_OF_LOCK = 8,
    EPOCH_OF_LOCK_ALL = 16,
    EPOCH_OF_ACCESS = EPOCH_OF_FENCE | EPOCH_OF_START | EPOCH_OF_LOCK | EPOCH_OF_LOCK_ALL
};

/* Fails with MPI_ERR_RMA_SYNC if an epoch of any of these kinds is open. */
int epoch_refuse_open(const struct win *win, int kinds);

/* Fails with MPI_ERR_ASSERT if `assertions` has a bit that is no assertion about windows. */
int epoch_check_assertions(int assertions);

#endif
