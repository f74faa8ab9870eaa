/* Finding mismatches between ranks, and what follows from one. */
#ifndef P2P_DISPUTE_H
#define P2P_DISPUTE_H

#include "check/history.h"
#include "check/mismatch.h"
#include "p2p/abandon.h"
#include "p2p/match.h"
#include "p2p/note.h"

/* For a message that does not plainly agree with its receive, which is a part of `owner`. */
COLD void dispute_message(struct request *owner, const struct envelope *sent,
                          const struct envelope *expected, const struct datatype *receive_type);

/* Fails a request, unless checking only warns. */
void dispute_fail(struct request *request, const struct mismatch *mismatch);

/* Ends the job with a report if a mismatch has met a fatal handler. Like all that follow, it must
 * not be called while a frame is being handled. */
void dispute_report_if_fatal(void);

/* Compares the collective messages that wait for a receive with this rank's own calls, and has a
 * rank that we wait for compare our call with its own. */
void dispute_examine(void);

/* Once all ranks are in MPI_Finalize, no collective message may be left. */
void dispute_examine_finally(void);

COLD void dispute_examine_oldest(void);

/* Messages that no call takes drift to the front of the queue, so one look after each call finds
 * most of them while the program runs at full speed. */
static inline void dispute_glance(const struct match_key *finished)
{
    const struct match_entry *oldest = (struct match_entry *)match_messages.entries.next;
    if (CHECKING && match_messages.length &&
        UNLIKELY(oldest->envelope.key.context == finished->context &&
                 oldest->envelope.key.tag <= finished->tag))
        dispute_examine_oldest();
}

/* For NOTE_EXPECTING and NOTE_FINISHED. Returns false if the note must be offered again later. */
bool dispute_take_note(const struct note *note);

/* Adds this rank's row for a call. Returns false if it knows of no such call. */
bool dispute_describe_call(struct text *row, enum disagreement about, const struct match_key *call);

#endif
