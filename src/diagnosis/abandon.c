/* The calls that have been abandoned lately, and clearing up after them. */
#include "diagnosis/abandon.h"
#include "check/history.h"
#include "diagnosis/verdict.h"
#include "p2p/receive.h"
#include "p2p/unfinished.h"

enum { REMEMBERED_CALLS = 256, FEW_RANKS = 32 };

bool abandon_has_cause;

static unsigned abandon_count; /* ever */
static struct mismatch abandoned[REMEMBERED_CALLS];
static bool is_for_all[REMEMBERED_CALLS]; /* else the others are left in it, for a report */

/* If it was a call that made a persistent collective, the runs of that one end too. */
static bool ends_call(const struct mismatch *mismatch, const struct match_key *call)
{
    struct match_key run = mismatch->sent.key;
    if (collective_word_form(mismatch->expected.collective) == CALL_PERSISTENT)
        run.context += CONTEXT_PERSISTENT - run.context % CONTEXT_STEP;
    return keys_name_one_call(&mismatch->sent.key, call) || keys_name_one_call(&run, call);
}

const struct mismatch *abandon_find(const struct match_key *call)
{
    for (unsigned i = 0; i < abandon_count && i < REMEMBERED_CALLS; i++)
        if (ends_call(&abandoned[i], call))
            return &abandoned[i];
    return NULL;
}

static void remember(const struct mismatch *mismatch, bool ends_for_all)
{
    unsigned index = abandon_count++ % REMEMBERED_CALLS;
    abandoned[index] = *mismatch;
    is_for_all[index] = ends_for_all;
    abandon_has_cause = true;
}

static void tell_others(const struct mismatch *mismatch, const struct comm *comm)
{
    bool doubles = comm->size > FEW_RANKS;
    for (int64_t ahead = 1; ahead < comm->size; ahead += doubles ? ahead : 1)
        control_send(group_peer(comm->group, (int)((comm->rank + ahead) % comm->size)),
                     CONTROL_ABANDON, mismatch, sizeof *mismatch);
}

void abandon(const struct mismatch *mismatch, const struct comm *comm)
{
    if (abandon_find(&mismatch->sent.key))
        return;
    remember(mismatch, comm);
    if (comm)
        tell_others(mismatch, comm);
}

bool abandon_take_control(const struct control *control)
{
    const struct mismatch *mismatch = (const struct mismatch *)control->data;
    if (abandon_find(&mismatch->sent.key))
        return false;
    remember(mismatch, true);
    const struct comm *comm = comm_of_context(mismatch->sent.key.context);
    if (comm && comm->size > FEW_RANKS)
        tell_others(mismatch, comm);
    return true;
}

/* The news may be slow on its own way, and a deadlock be proved meanwhile. This way it comes ahead
 * of the proof's messages. */
void abandon_tell(peer_id peer, const struct mismatch *mismatch)
{
    if (is_for_all[mismatch - abandoned])
        control_send(peer, CONTROL_ABANDON, mismatch, sizeof *mismatch);
}

bool abandon_is_explained(const struct match_key *call)
{
    if (LIKELY(!failures.epoch))
        return false;
    struct comm *comm = comm_of_context(call->context);
    return !comm || failure_stops(comm, NEEDS_ALL_RANKS);
}

bool abandon_fail(struct request *request, const struct match_key *call)
{
    if (request_meets_failure(request, NEEDS_ALL_RANKS))
        return true;
    const struct mismatch *mismatch = abandon_find(call);
    if (mismatch)
        verdict_fail(request, mismatch);
    return mismatch;
}

static void fail_owner(const struct unfinished *operation, struct request *owner, void *argument)
{
    (void)argument;
    if (owner && operation->envelope.collective)
        abandon_fail(owner, &operation->envelope.key);
}

static bool is_abandoned(const struct link *entry)
{
    const struct envelope *envelope = &((const struct match_entry *)entry)->envelope;
    return envelope->collective && abandon_find(&envelope->key);
}

bool abandon_clear_queues(void)
{
    if (!abandon_count)
        return false;
    int64_t length = match_receives.length + match_messages.length;
    unfinished_visit(fail_owner, NULL);
    LIST_FOR_EACH(link, &match_receives.entries) {
        if (is_abandoned(link))
            receive_cancel((struct receive *)link);
    }
    LIST_FOR_EACH(link, &match_messages.entries) {
        if (is_abandoned(link))
            receive_discard_message((struct unexpected_message *)link);
    }
    return match_receives.length + match_messages.length != length;
}
