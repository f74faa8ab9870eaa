/* Ranks that disagree on a collective show it in one of three ways. A message matches a receive
 * that expects another; a message waits for a call that is over, or is another; or nobody sends at
 * all, and then a waiting rank tells the one that it waits for what it expects. */
#include "diagnosis/disagreement.h"
#include "base/errhandler.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/integers.h"
#include "bootstrap/bootstrap.h"
#include "diagnosis/query.h"
#include "diagnosis/verdict.h"
#include "net/election.h"
#include "p2p/code_map.h"
#include "p2p/receive.h"
#include "p2p/unfinished.h"
#include "p2p/wildcard.h"

/* What is past these limits is found once the calls and messages before it have gone. */
enum { RUNNING_CALL_LIMIT = 32, EXAMINED_MESSAGE_LIMIT = 1024 };

struct running_calls {
    int count;
    struct unfinished each[RUNNING_CALL_LIMIT];
};

bool (*disagreement_sends_nothing)(const struct match_key *call, peer_id peer);

static const struct mismatch *const fatal = &verdict_fatal.mismatch;

/* The call has ended by now, but has not returned. */
static bool has_this_call_failed(void)
{
    return verdict_fatal.is_in_own_call &&
           envelope_site(&fatal->expected) == (uintptr_t)this_call.site;
}

/* NULL if the communicator has been freed. */
static struct comm *comm_of(const struct mismatch *mismatch)
{
    return comm_of_context(mismatch->sent.key.context);
}

static void warn(const struct mismatch *mismatch)
{
    if (!report_claim_warning(envelope_site(&mismatch->expected)))
        return;
    struct report report = {0};
    mismatch_describe(&report, mismatch, comm_of(mismatch));
    report_warn(&report);
}

/* A file's errors return by default, and few programs look at them. Each side may find the mismatch
 * at a line of its own, so the warning is claimed for the file first. */
static bool warn_if_of_file(const struct mismatch *mismatch, const struct comm *comm)
{
    bool is_of_file = comm && comm->owner && comm->owner->kind == HANDLE_FILE &&
                      comm->owner->errhandler == &errhandler_return;
    if (is_of_file &&
        election_claim_warning(hash_bytes(HASH_START, &comm->context, sizeof comm->context)))
        warn(mismatch);
    return is_of_file;
}

/* With a fatal handler the others are left in the call, where the report can find them. */
static void abandon_call(const struct mismatch *mismatch, struct comm *comm)
{
    abandon(mismatch,
            mismatch_is_only_warning(mismatch) || !verdict_handler_is_fatal(comm) ? comm : NULL);
}

void disagreement_judge_message(struct request *owner, const struct envelope *sent,
                                const struct envelope *expected,
                                const struct datatype *receive_type)
{
    if (!owner->comm) /* the message is being discarded */
        return;
    if (check_is_strict() && !sent->collective && !owner->comm->owner) {
        owner->bytes = min64(sent->bytes, expected->bytes);
        request_touch(owner);
        wildcard_note_match(sent, expected);
    }
    enum disagreement about = mismatch_of_message(sent, expected, receive_type);
    if (!about)
        return;
    struct mismatch mismatch = {about, comm_peer(owner->comm, sent->key.source), job.rank, *sent,
                                *expected};
    verdict_fail(owner, &mismatch);
    if (!warn_if_of_file(&mismatch, owner->comm) && mismatch_is_only_warning(&mismatch))
        warn(&mismatch);
    if (sent->collective && (!check_only_warns() || about <= DISAGREE_ON_ROOT))
        abandon_call(&mismatch, owner->comm);
}

/* For a mismatch that no receive has met. If our call is over, none is left to return the error. */
static void settle(const struct mismatch *mismatch, bool call_is_over)
{
    struct comm *comm = comm_of(mismatch);
    bool is_warning = mismatch_is_only_warning(mismatch);
    if (!is_warning && verdict_handler_is_fatal(comm))
        verdict_keep_fatal(mismatch);
    else if (!warn_if_of_file(mismatch, comm) && (is_warning || call_is_over))
        warn(mismatch);
    if (!is_warning || mismatch->about != DISAGREE_ON_OP)
        abandon_call(mismatch, comm);
}

/* Envelopes name the direct caller only. A side that is still in its call can tell more. */
static void look_past_libraries(struct report *report)
{
    if (has_this_call_failed()) {
        struct text place = {0};
        place_add_this_call(&place);
        table_set_place(&report->table, job.rank, place.data);
    }
    if (!fatal->sent.collective || fatal->sender == job.rank)
        return;
    struct report answers = {0};
    struct rank_set sender = {0};
    rank_set_add(&sender, fatal->sender);
    query_ranks(&answers, &sender, (struct topic){TOPIC_CALL, fatal->about, fatal->sent.key});
    for (int i = 0; i < answers.table.count; i++)
        if (answers.table.rows[i].rank == fatal->sender)
            table_set_place(&report->table, fatal->sender, answers.table.rows[i].place);
}

void disagreement_report_if_fatal(void)
{
    if (!fatal->about)
        return;
    query_claim_report();
    struct report report = {0};
    const struct comm *comm = comm_of(fatal);
    mismatch_describe(&report, fatal, comm);
    if (comm && mismatch_concerns_all(fatal)) {
        struct rank_set others = {0};
        for (int rank = 0; rank < comm->size; rank++)
            rank_set_add(&others, group_peer(comm->group, rank));
        rank_set_remove(&others, fatal->sender);
        rank_set_remove(&others, fatal->receiver);
        query_ranks(&report, &others, (struct topic){TOPIC_CALL, fatal->about, fatal->sent.key});
    }
    look_past_libraries(&report);
    report_end_job(&report, error_class_of(mismatch_error(fatal)));
}

static const struct envelope *find_running(const struct running_calls *running,
                                           const struct match_key *call)
{
    for (int i = 0; i < running->count; i++)
        if (keys_name_one_call(&running->each[i].envelope.key, call))
            return &running->each[i].envelope;
    return NULL;
}

static void add_running(const struct unfinished *operation, struct request *owner, void *argument)
{
    struct running_calls *running = argument;
    if (owner && operation->envelope.collective && running->count < RUNNING_CALL_LIMIT &&
        !find_running(running, &operation->envelope.key))
        running->each[running->count++] = *operation;
}

struct own_call {
    const struct envelope *envelope; /* or NULL */
    bool is_over;
};

static struct own_call find_own(const struct running_calls *running, const struct match_key *call)
{
    const struct envelope *found = find_running(running, call);
    if (found)
        return (struct own_call){found, false};
    found = history_find(call);
    /* A persistent one may start again. */
    return (struct own_call){found,
                             found && collective_word_form(found->collective) != CALL_PERSISTENT};
}

static bool describe_call(struct text *row, const struct topic *topic)
{
    const struct match_key *call = &topic->call;
    struct running_calls running = {0};
    unfinished_visit(add_running, &running);
    const struct envelope *own = find_own(&running, call).envelope;
    if (!own)
        return false;
    if (verdict_is_this_call(own) ||
        (has_this_call_failed() && keys_name_one_call(&fatal->expected.key, call)))
        place_add_this_call(row);
    else
        place_add_site(row, job.rank, envelope_site(own));
    mismatch_add_value(row, topic->about, own);
    return true;
}

static AT_LOAD void register_topic(void)
{
    query_describers[TOPIC_CALL] = describe_call;
}

/* Returns whether this rank knows of the message's call. */
static bool examine_message(const struct unexpected_message *message,
                            const struct running_calls *running)
{
    const struct envelope *sent = &message->entry.envelope;
    if (abandon_find(&sent->key) || abandon_is_explained(&sent->key))
        return true;
    struct own_call own = find_own(running, &sent->key);
    if (!own.envelope)
        return false;
    struct mismatch mismatch = {mismatch_of_calls(sent, own.envelope), message->peer, job.rank,
                                *sent, *own.envelope};
    if (!mismatch.about && own.is_over) {
        mismatch.about = DISAGREE_ON_COUNT;
        mismatch.expected.bytes = 0;
    }
    if (mismatch.about)
        settle(&mismatch, own.is_over);
    return true;
}

void disagreement_examine_oldest(void)
{
    examine_message((struct unexpected_message *)match_messages.entries.next,
                    &(struct running_calls){0});
    disagreement_report_if_fatal();
    abandon_clear_queues();
}

static void send_envelope(peer_id to, enum control_kind kind, const struct envelope *envelope)
{
    code_map_introduce(endpoint_of(to), envelope);
    control_send(to, kind, envelope, sizeof *envelope);
}

static void tell_expectation(const struct unfinished *operation)
{
    static struct unfinished told;
    if (told.envelope.collective && told.peer == operation->peer &&
        keys_name_one_call(&told.envelope.key, &operation->envelope.key))
        return;
    told = *operation;
    send_envelope(operation->peer, CONTROL_EXPECTING, &operation->envelope);
}

void disagreement_examine(void)
{
    struct running_calls running = {0};
    unfinished_visit(add_running, &running);
    int examined = 0;
    LIST_FOR_EACH(link, &match_messages.entries) {
        struct unexpected_message *message = (struct unexpected_message *)link;
        if (message->entry.envelope.collective && examined++ < EXAMINED_MESSAGE_LIMIT)
            examine_message(message, &running);
    }
    /* One rank is enough: ranks that agree never wait in a cycle, so the chain of those that wait
     * for each other leads to any that does not. */
    if (running.count)
        tell_expectation(&running.each[0]);
}

void disagreement_examine_finally(void)
{
    struct running_calls running = {0};
    unfinished_visit(add_running, &running);
    struct envelope finalize = {.origin = envelope_origin(this_call.site, datatype_byte)};
    LIST_FOR_EACH(link, &match_messages.entries) {
        struct unexpected_message *message = (struct unexpected_message *)link;
        const struct envelope *sent = &message->entry.envelope;
        if (sent->collective && collective_word_kind(sent->collective) != COLLECTIVE_Finalize &&
            !examine_message(message, &running))
            settle(&(struct mismatch){DISAGREE_ON_TAKING_PART, message->peer, job.rank, *sent,
                                      finalize},
                   true);
    }
    disagreement_report_if_fatal();
}

static bool take_expectation(peer_id from, const struct envelope *theirs)
{
    struct running_calls running = {0};
    unfinished_visit(add_running, &running);
    struct own_call own = find_own(&running, &theirs->key);
    if (!own.envelope)
        return false;
    enum disagreement about = mismatch_of_calls(theirs, own.envelope);
    bool has_finished =
        own.is_over || (theirs->bytes && disagreement_sends_nothing(&theirs->key, from));
    struct envelope finished = *own.envelope;
    if (!own.is_over) /* it may be that of a receive, which names another rank */
        finished.key.source = theirs->key.source;
    if (about)
        settle(&(struct mismatch){about, from, job.rank, *theirs, *own.envelope}, false);
    else if (has_finished)
        send_envelope(from, CONTROL_FINISHED, &finished);
    return about || has_finished;
}

/* The control message came after all that the peer's call has sent. */
static void take_finish(peer_id from, const struct envelope *theirs)
{
    const struct match_entry *waiting = match_find_receive(&theirs->key);
    if (!waiting)
        return;
    struct mismatch mismatch = {DISAGREE_ON_COUNT, from, job.rank, *theirs, waiting->envelope};
    mismatch.sent.bytes = 0;
    settle(&mismatch, false);
}

bool disagreement_take_control(const struct control *control)
{
    const struct envelope *theirs = (const struct envelope *)control->data;
    const struct mismatch *abandoned = abandon_find(&theirs->key);
    if (abandoned && control->kind == CONTROL_EXPECTING)
        abandon_tell(control->peer, abandoned);
    if (abandoned || abandon_is_explained(&theirs->key))
        return true;
    if (control->kind == CONTROL_EXPECTING)
        return take_expectation(control->peer, theirs);
    take_finish(control->peer, theirs);
    return true;
}
