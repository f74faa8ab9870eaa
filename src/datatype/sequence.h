/* What a datatype's bytes are, wherever they lie: its sequence of elements. */
#ifndef DATATYPE_SEQUENCE_H
#define DATATYPE_SEQUENCE_H

#include <stdint.h>

struct datatype;

/* Sums up a stretch of elements. Two stretches' tallies give that of the two together. */
struct tally {
    int64_t bytes, elements;
    uint64_t hash, power; /* a polynomial over the leaves, and its base to the number of leaves */
    uint32_t uniform;     /* as a datatype's uniform_signature */
};

/* Whole items of one type, up to where the next part starts. */
struct part {
    const struct datatype *type;
    struct tally before;
};

/* Of one item. A basic type, which is a named one other than a pair, has no parts. */
struct sequence {
    struct tally tally;
    int64_t external_size; /* in external32 */
    struct part *parts;
    int64_t length;
    /* Programs repeat their messages, so the last signature is kept. */
    int64_t signed_bytes;
    uint32_t signature;
};

void sequence_init_basic(struct datatype *type, int64_t external_size);

/* Adds `count` items, if they have any bytes. `parts` has room, and the size does not overflow. */
void sequence_append(struct sequence *sequence, const struct datatype *type, int64_t count);

/* The elements in the first `bytes` of any number of items; -1 if that cuts an element. */
int64_t sequence_elements_in(const struct datatype *type, int64_t bytes);

/* The bytes in the first `elements` of any number of items. */
int64_t sequence_bytes_in(const struct datatype *type, int64_t elements);

/* The basic type at a packed offset. Lowers `*bytes` to a length over which it stays the same. */
const struct datatype *sequence_basic_at(const struct datatype *type, int64_t offset,
                                         int64_t *bytes);

#endif
