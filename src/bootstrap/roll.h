/* The roll: mpiexec's record of which ranks have come to MPI and which have left it.
 *
 * PMI and PMIx offer only barriers of the whole job, but a session may wait for no rank that it
 * does not talk to. This file is all that the library and mpiexec must agree on for that. */
#ifndef BOOTSTRAP_ROLL_H
#define BOOTSTRAP_ROLL_H

/* What a rank tells the roll. Each step is answered with the news. */
enum roll_step {
    ROLL_INIT,    /* it comes by MPI_Init; the answer waits for ROLL_FULL */
    ROLL_SESSION, /* it opens its first session, and comes by that unless it has come */
    ROLL_LEAVE,   /* it needs no other rank any more, but still serves them */
    ROLL_CLOSE,   /* it has been released, and no longer serves */
    ROLL_ASK,     /* nothing has changed */
    ROLL_STEPS
};

enum roll_news {
    ROLL_FULL = 1 << 0,         /* every rank has come */
    ROLL_LACKING = 1 << 1,      /* some rank never will */
    ROLL_LOOSE = 1 << 2,        /* some rank came by a session, so the start has no barriers */
    ROLL_HAS_SESSIONS = 1 << 3, /* some rank has opened one */
    ROLL_PARTED = 1 << 4,       /* some left before all had come, so the end has no barriers */
    ROLL_CLOSED = 1 << 5,       /* all that have been released have closed */
    /* Of the rank that the request names: */
    ROLL_HERE = 1 << 6,
    ROLL_RELEASED = 1 << 7, /* all that had come were leaving, and it among them */
    ROLL_GONE = 1 << 8      /* it has been released, or will never come */
};

/* A rank may run one MPI program after another, so each key ends in the number of its run. */
#define ROLL_KEY_FORMAT "%s@%d"

/* In a loose start no rank can speak for the job, so mpiexec stores these. */
#define ROLL_SECRET_KEY "tutti-secret" /* 128 random bits, in hexadecimal */
#define ROLL_HOSTS_KEY "tutti-hosts"   /* the names of the first few, between commas */

#endif
