/* Sharing out a large message between its sender, which pushes pieces, and its receiver, which
 * pulls them from the sender's memory while the sender is busy elsewhere.
 *
 * Each takes the next piece by advancing one shared counter. The receiver reads first and claims
 * afterwards, so a sender that finds everything claimed is done. A counter never goes back, so a
 * late claim cannot hit a later message. */
#ifndef TRANSPORT_CLAIM_H
#define TRANSPORT_CLAIM_H

#include <stdbool.h>
#include <stdint.h>

/* A `sender` is a rank among those of this host. */
struct claim {
    uint64_t address; /* of the message in the sender; 0 if it cannot be pulled */
    uint64_t origin;  /* the counter's value for the message's first byte */
    uint32_t counter;
};

/* For the sender. Opening leaves `address` 0 if no counter is free. */
void claim_open(struct claim *claim, const void *data, int64_t first_unsent);
void claim_close(const struct claim *claim);

/* The first byte that neither side has claimed; the message's length or more once there is none. */
int64_t claim_position(const struct claim *claim, int sender);

/* Claims bytes `from` to `to`. Fails if the other side has claimed `from`. */
bool claim_take(const struct claim *claim, int sender, int64_t from, int64_t to);

/* For the receiver. What it reads is good only if claim_take then succeeds. */
bool claim_read(const struct claim *claim, int sender, int64_t from, int64_t to, void *into);

#endif
