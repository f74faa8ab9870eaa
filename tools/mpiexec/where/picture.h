/* The states of all ranks, and the words for them. */
#pragma once

#include "layout.h"
#include "where/state.h"

struct picture {
    int size;
    struct pictured_rank {
        struct rank_state state;
        char *rows; /* allocated, or NULL */
        const char *host;
        bool is_awaited;
    } * ranks;
};

void picture_start(struct picture *picture, int size, const struct layout *layout);

/* Adds a line that says who holds up the job, and the table; and empties the picture. Returns
 * whether any rank was seen to use MPI. */
bool picture_finish(struct picture *picture, struct text *text);
