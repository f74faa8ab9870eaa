/* What the hosts of a job tell each other. Reports travel up the tree towards mpiexec, and orders
 * travel down. On one machine both are plain function calls. */
#pragma once

#include <stdint.h>
#include <string.h>

enum { NOBODY = -1, EVERY_HOST = -1 };

enum message_type {
    MESSAGE_HEARTBEAT, /* the other end of this link is alive, and has read `value` more bytes */

    REPORT_STARTED,     /* the host has started its ranks; text: see ranks/debugger.c */
    REPORT_OUTPUT,      /* text: what the rank wrote to stream `value`, or nothing at its end */
    REPORT_INPUT_TAKEN, /* rank 0's pipe is ready for input, or for more */
    REPORT_PUT,         /* text: key, NUL, value */
    REPORT_GET,         /* text: key */
    REPORT_LOOK_UP,     /* text: key; value: a number of the rank's choice */
    REPORT_WAITING,     /* some rank below has entered the barrier */
    REPORT_ARRIVED,     /* all of them have */
    REPORT_REGISTRY,    /* value: a round of the registry; text: a struct registry_request */
    REPORT_CLAIM,       /* the rank wants to explain the job's failure itself */
    REPORT_ENDED,       /* value: its wait status; text: its enum pmi_state, in one byte */
    REPORT_FAILED,      /* value: an exit status; text: what the rank did */
    REPORT_HOST_FAILED, /* text: the whole message; `value` hosts from number `rank` on are lost */
    REPORT_JOINED,      /* a rank is through its start, and listens for deaths */
    REPORT_CONDEMN,     /* the rank's MPI_Abort ends rank `value`; text: the code */
    REPORT_SIGNAL,      /* value: a signal that stops the job, which an agent got */
    REPORT_GRACE_OVER,  /* no process of the host handles that signal any more */
    REPORT_STACK,       /* value: the question; text: see tools/lines/stack.h */
    REPORT_LAST_STATE,  /* the same as the next, unasked, as a signal ends the job */
    REPORT_STATE,       /* value: the question; text: see where/state.h */
    REPORT_PROFILE,     /* text: see profile/record.h */
    REPORT_DONE,        /* no process is left below this link */

    ORDER_DESCRIPTION,   /* text: see description.h */
    ORDER_ASK_STACKS,    /* value: the question */
    ORDER_LET_GO,        /* a debugger has attached, so MPI_Init may go on */
    ORDER_INPUT,         /* text: standard input for rank 0, or nothing at its end */
    ORDER_VALUE,         /* answers a get as in REPORT_PUT; `value` is 0 for an unknown key */
    ORDER_FOUND,         /* answers a look-up likewise, with its number; unknown is empty */
    ORDER_RELEASE,       /* the barrier is over */
    ORDER_REGISTRY,      /* value: the news for the rank */
    ORDER_REGISTRY_FULL, /* the same for all ranks that wait in round `rank` */
    ORDER_CLAIM_REPLY,   /* value: whether the rank's claim is granted */
    ORDER_SIGNAL_RANKS,  /* value: the signal */
    ORDER_SIGNAL_ALL,    /* the same, for the ranks' children too */
    ORDER_INTERRUPT,     /* the same, for a signal that stops the job; see ranks/grace.h */
    ORDER_SPARE,         /* the job has ended well, so detached processes may live on */
    ORDER_KILL,
    ORDER_KILL_RANK,
    ORDER_DEATHS, /* text: the ranks that the job goes on without, each an int32_t */
    ORDER_ASK,    /* what the ranks are doing; value: a number for the question */

    MESSAGE_TYPE_COUNT
};

struct message {
    int32_t type;
    int32_t host; /* where a report comes from, or where an order goes */
    int32_t rank, value;
    uint32_t length;
    const char *text; /* a NUL follows it */
};

/* See bootstrap/registry.h. */
struct registry_request {
    int32_t step, about;
};

static inline struct message message_with_text(enum message_type type, int rank, int value,
                                               const char *text)
{
    return (struct message){
        .type = type, .rank = rank, .value = value, .length = strlen(text), .text = text};
}
