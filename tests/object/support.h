/* What the tests of this folder share. */
#ifndef TESTS_OBJECT_SUPPORT_H
#define TESTS_OBJECT_SUPPORT_H

#include "test.h"

enum { MAX_RANKS = 64 };

/* Valid until the next call. */
const char *message_of(int code);

/* A group as a plain list of ranks in MPI_COMM_WORLD. */
struct members {
    int size;
    int ranks[MAX_RANKS];
};

/* The position of `rank` in the list, or MPI_UNDEFINED. */
int members_find(const struct members *members, int rank);
void members_add(struct members *members, int rank);

/* The numbers below `size`, in order or shuffled. */
struct members members_below(int size);
struct members members_shuffled(struct test_random *random, int size);

MPI_Group group_of(const struct members *members);
void check_group(MPI_Group group, const struct members *expected);

/* Collective: it also checks that messages reach the expected processes. */
void check_comm(MPI_Comm comm, const struct members *expected);

#endif
