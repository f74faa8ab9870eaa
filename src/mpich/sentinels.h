/* The one call from libmpifort to libmpi. */
#ifndef MPICH_SENTINELS_H
#define MPICH_SENTINELS_H

#include "fortran/sentinel.h"

__attribute__((visibility("default"))) void tutti_use_sentinels(const struct sentinels *addresses);

#endif
