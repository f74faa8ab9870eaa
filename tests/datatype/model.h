/* A plain model of a datatype: its whole type map, as the standard defines it. */
#ifndef MODEL_H
#define MODEL_H

#include "test.h"

/* A basic type is `leaves` integers ('i') or reals ('r'). */
struct basic {
    MPI_Datatype handle;
    int size;
    char representation;
    int leaves;
};

struct element {
    int64_t offset;
    const struct basic *basic;
};

struct model {
    MPI_Datatype handle;
    struct element *elements;
    int length;
    bool resized;
    int64_t lower_marker, upper_marker;
    int64_t padding; /* of the items of an array, which its extent covers */
    /* From model_measure. */
    int64_t size, lb, extent, true_lb, true_extent;
};

/* A buffer of random bytes for some items, with a margin at each end. */
struct buffer {
    char *memory, *base;
    int64_t bytes;
};

/* A random nested type, committed. */
struct model model_random(struct test_random *random);

/* A type with the elements of `items` items of another, in other places. */
struct model model_scattered(struct test_random *random, const struct model *other, int items);

void model_add_element(struct model *model, int64_t offset, const struct basic *basic);
void model_add_items(struct model *model, const struct model *old, int64_t offset, int64_t count);
void model_measure(struct model *model);
void model_free(struct model *model);

/* How many items have about `bytes` of data, in a buffer of modest size. At least one. */
int model_count_for(const struct model *model, int64_t bytes);

/* Whether two elements of that many items share a byte, so that they cannot be received. */
bool model_overlaps(const struct model *model, int count);

/* These copy the first `bytes` of the packed form. */
char *model_pack(const struct model *model, const char *base, int64_t bytes);
void model_unpack(const struct model *model, char *base, int64_t bytes, const char *packed);

/* The bytes in the first `elements` of any number of items. */
int64_t model_bytes_in(const struct model *model, int64_t elements);

struct buffer buffer_random(struct test_random *random, const struct model *model, int count);

/* What the buffer should hold once `bytes` of packed data have been unpacked into it. */
struct buffer buffer_after(struct buffer buffer, const struct model *model, const char *packed,
                           int64_t bytes);

/* Compares every byte, gaps and margins too, and frees both. */
void buffer_check_and_free(struct buffer actual, struct buffer expected);

#endif
