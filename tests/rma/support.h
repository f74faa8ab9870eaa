/* Windows of ints in each flavour, and epochs in each style, over MPI_COMM_WORLD. */
#ifndef RMA_SUPPORT_H
#define RMA_SUPPORT_H

#include "test.h"

enum flavor { CREATED, ALLOCATED, DYNAMIC, FLAVORS };
enum style { FENCE, POST_AND_START, LOCK_EACH, LOCK_ALL, STYLES };

struct window {
    MPI_Win handle;
    enum flavor flavor;
    int *own;
    MPI_Aint *addresses; /* of each rank's ints */
};

/* Collective. The ints start as zeros. */
struct window window_new(enum flavor flavor, int count);
void window_free(struct window *window);

/* The target_disp of a rank's int. */
MPI_Aint window_at(const struct window *window, int rank, int index);

/* Collective. In the epoch all ranks may access all, and around it each may use its own memory. */
void epoch_open(const struct window *window, enum style style);
void epoch_close(const struct window *window, enum style style);

#endif
