/* Batons: chunks of shared memory that go to the reader of the payload that they carry.
 *
 * Reading what another core has written takes those cache lines over. A payload written to them
 * then needs nothing from any other core, where one in the pool must first take its lines back. So
 * ranks that answer each other pass the same few chunks to and fro. A rank that only sends soon has
 * none, and uses its pool.
 *
 * A baton moves only to or from its home, the rank that began with it. Left to wander, it would
 * cost each rank on its way page faults, and be far from the memory of both ends. */
#ifndef TRANSPORT_BATON_H
#define TRANSPORT_BATON_H

#include "base/compiler.h"
#include "transport/segment.h"

/* A rank that only receives sends any more than these home. */
enum { BATONS_KEPT = BATONS_PER_RANK + BATONS_PER_RANK / 2 };

/* Copies are faster between equal offsets in a cache line, and a receiver's buffer is likely to
 * have the sender's. So a payload that is not short starts at that offset. */
enum { BATON_OFFSET_BITS = CACHE_LINE - 16, BATON_OFFSET_LEAST_BYTES = 1024 };

/* A baton is known by its value in a frame's `payload`: its number times CACHE_LINE, plus that
 * offset and BATON_MARK. The last to come is on top. */
extern struct batons {
    int count;
    uint32_t held[BATONS_KEPT];
} batons;

void batons_start(void);

/* Puts on top one that may go to a rank of this host. Returns whether there is any. */
bool batons_find_for(int reader);
void baton_send_home(uint32_t baton);

static inline bool payload_is_baton(uint32_t payload)
{
    return payload & BATON_MARK;
}

static inline uint32_t baton_number(uint32_t baton)
{
    return baton / CACHE_LINE;
}

static inline int baton_home(uint32_t baton)
{
    return (int)(baton_number(baton) / BATONS_PER_RANK);
}

static inline bool baton_may_go_to(uint32_t baton, int reader)
{
    return baton_home(baton) == reader || baton_home(baton) == segment.rank;
}

static inline char *baton_data(uint32_t baton)
{
    return segment.batons + (size_t)baton_number(baton) * BATON_BYTES + (baton & BATON_OFFSET_BITS);
}

/* The one to write to next, or 0. It is ours until baton_pass. */
static inline uint32_t baton_next(int reader, const char *source, int64_t bytes)
{
    if (!(batons.count && baton_may_go_to(batons.held[batons.count - 1], reader)) &&
        !batons_find_for(reader))
        return 0;
    return batons.held[batons.count - 1] |
           (bytes >= BATON_OFFSET_LEAST_BYTES ? (uintptr_t)source & BATON_OFFSET_BITS : 0);
}

static inline void baton_pass(void)
{
    batons.count--;
}

/* Once its payload has been read. */
static inline void baton_keep(uint32_t baton)
{
    if (LIKELY(batons.count < BATONS_KEPT))
        batons.held[batons.count++] = baton & ~BATON_OFFSET_BITS;
    else
        baton_send_home(baton);
}

#endif
