/* Who has a rank's rings.
 *
 * A writer takes a free ring once a run of its frames has been a fair part of an inbox's traffic,
 * so an all-to-all among many ranks takes none. Past the usual number of rings, it takes a spare
 * one only after many such runs. The reader then recalls the rings that have fallen idle. Only a
 * writer can give its ring up, since it writes there without asking, and one that computes will not
 * do that soon: the spare rings serve meanwhile.
 *
 * A ring's positions go on from one writer to the next. */
#ifndef TRANSPORT_SHM_LEASE_H
#define TRANSPORT_SHM_LEASE_H

enum {
    USUAL_RINGS = 32,
    RINGS_PER_RANK = USUAL_RINGS + 8,
    RUN_FRAMES = 16, /* a job that only starts, meets and ends stays on the inboxes */
    BUSY_RUN_SPAN = RUN_FRAMES * 2 * USUAL_RINGS, /* in frames of all writers */
    RUNS_FOR_SPARE = 16
};

/* The body of a FRAME_OF_TRANSPORT. */
struct lease_notice {
    enum {
        LEASE_TAKEN,    /* the writer's last frame on the inbox */
        LEASE_WANTED,   /* on the inbox too, from a writer that has found no spare ring */
        LEASE_RECALLED, /* from the reader, which has read all before `position` */
        LEASE_ENDED,    /* the writer's last frame on the ring */
        LEASE_UNCHANGED /* from the reader itself, in a place that a dead writer had taken */
    } news;
    int ring;
    unsigned position;
};

#endif
