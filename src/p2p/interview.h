/* Asking other ranks for their rows of a report. */
#ifndef P2P_INTERVIEW_H
#define P2P_INTERVIEW_H

#include "check/mismatch.h"
#include "p2p/note.h"

struct topic {
    enum { TOPIC_CALL, TOPIC_WAIT, TOPIC_LEFTOVERS } kind;
    /* For TOPIC_CALL: */
    enum disagreement about;
    struct match_key call;
};

/* Adds the rows of those ranks that answer soon. A rank does so only while it waits in MPI. */
void interview(struct report *report, const struct rank_set *ranks, struct topic topic);

/* Returns if this rank is to write the job's report. If not, it answers until it is stopped. */
void interview_claim_report(void);

/* For a NOTE_QUESTION. Returns false if there is no answer yet. */
bool interview_answer(const struct note *question);

#endif
