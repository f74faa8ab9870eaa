/* Whether two sides of a message or of a collective agree, and the words for how they do not. */
#ifndef CHECK_MISMATCH_H
#define CHECK_MISMATCH_H

#include "check/envelope.h"
#include "check/report.h"

enum disagreement {
    AGREED,
    DISAGREE_ON_CALL,
    DISAGREE_ON_ROOT,
    DISAGREE_ON_OP,
    DISAGREE_ON_COUNT,
    DISAGREE_ON_TYPE,
    DISAGREE_ON_EXACT_TYPE, /* which only strict checking minds */
    DISAGREE_ON_TAKING_PART /* the receiver knows of no such call */
};

/* A side that sent or expected nothing has no bytes in its envelope. */
struct mismatch {
    enum disagreement about;
    peer_id sender, receiver;
    struct envelope sent, expected;
};

/* A receive describes itself with an envelope too. Its `bytes` are its capacity, and outside
 * collectives its signature is the type's `uniform_signature`. */
static inline bool envelopes_plainly_agree(const struct envelope *sent,
                                           const struct envelope *expected)
{
    if (!CHECKING)
        return sent->bytes <= expected->bytes;
    return sent->signature == expected->signature && sent->collective == expected->collective &&
           (sent->collective ? sent->bytes == expected->bytes : sent->bytes <= expected->bytes) &&
           !check_is_strict();
}

/* For a message and the receive that it has matched. */
enum disagreement mismatch_of_message(const struct envelope *sent, const struct envelope *expected,
                                      const struct datatype *receive_type);

/* For any two envelopes of one collective call, which need not be about the same block. */
enum disagreement mismatch_of_calls(const struct envelope *one, const struct envelope *other);

/* Whether all ranks' calls bear on it, and not just the two sides. */
bool mismatch_concerns_all(const struct mismatch *mismatch);

bool mismatch_is_only_warning(const struct mismatch *mismatch);
int mismatch_error(const struct mismatch *mismatch);

/* Fills in a report, with a row for each side. `comm` is NULL if it has been freed. */
void mismatch_describe(struct report *report, const struct mismatch *mismatch,
                       const struct comm *comm);

/* What follows the place in the row of one more rank. */
void mismatch_add_value(struct text *row, enum disagreement about, const struct envelope *call);

/* Such as "4 MPI_INT". */
void mismatch_add_amount(struct text *text, const struct envelope *envelope);

/* Such as "2nd collective on MPI_COMM_WORLD". */
void mismatch_add_position(struct text *text, const struct match_key *key, const struct comm *comm);

#endif
