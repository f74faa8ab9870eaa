/* Making a communicator of another's living ranks. */
#ifndef CONSTRUCT_SHRINK_H
#define CONSTRUCT_SHRINK_H

#include "progress/request.h"

/* It blocks unless there is a `request`. */
int construct_shrunken(struct comm *comm, struct comm **newcomm, struct request **request);

#endif
