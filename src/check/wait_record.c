/* The words for a wait. Ranks are those of MPI_COMM_WORLD. */
#include "check/wait_record.h"
#include "bootstrap/bootstrap.h"
#include "check/mismatch.h"
#include "net/dynamic_peer.h"
#include "object/failure.h"
#include "observe/python.h"
#include <inttypes.h>

static void add_collective(struct text *row, const struct unfinished *operation, bool is_this_call)
{
    if (!is_this_call)
        text_add(row, "%s, which ", collective_name(operation->envelope.collective));
    text_add(row, "needs rank %d (", operation->peer);
    mismatch_add_position(row, &operation->envelope.key, operation->comm);
    text_add(row, ")");
}

static void add_message(struct text *row, const struct unfinished *operation)
{
    text_add(row, "%s ", operation->noun);
    text_add(row, operation->peer == MATCH_ANY ? "any rank" : "rank %d", operation->peer);
    if (operation->envelope.key.tag != MATCH_ANY && !(operation->comm && operation->comm->owner))
        text_add(row, " with tag %d", operation->envelope.key.tag);
    if (operation->comm != &comm_world) {
        text_add(row, " on ");
        report_add_comm(row, operation->comm);
    }
}

void wait_record_add_call(struct text *row)
{
    if (!python_add_this_call(row))
        place_add_this_call(row);
    text_add(row, "\t%s", this_call.function);
}

void wait_record_describe(struct text *row, const struct unfinished *first, int64_t count)
{
    bool is_this_call = envelope_site(&first->envelope) == (uintptr_t)this_call.site;
    wait_record_add_call(row);
    if (collective_word_kind(first->envelope.collective) == COLLECTIVE_Finalize)
        return;
    text_add(row, is_this_call ? ": " : ", with unfinished: ");
    if (first->envelope.collective)
        add_collective(row, first, is_this_call);
    else
        add_message(row, first);
    if (is_this_call)
        return;
    text_add(row, ", from ");
    place_add_site(row, job.rank, envelope_site(&first->envelope));
    if (count > 1)
        text_add(row, ", and %" PRId64 " more", count - 1);
}

enum { OTHER_SOURCE = 1, OTHER_COMM, OTHER_TAG };

int wait_record_nearness(const struct unfinished *receive, const struct envelope *message,
                         peer_id sender)
{
    const struct match_key *wanted = &receive->envelope.key;
    if (receive->is_send || receive->envelope.collective || message->collective ||
        (receive->comm && receive->comm->owner))
        return 0;
    bool source_fits = receive->peer == MATCH_ANY || receive->peer == sender;
    bool tag_fits = wanted->tag == MATCH_ANY || wanted->tag == message->key.tag;
    bool comm_fits = wanted->context == message->key.context;
    if (source_fits + tag_fits + comm_fits != 2)
        return 0;
    return !tag_fits ? OTHER_TAG : !comm_fits ? OTHER_COMM : OTHER_SOURCE;
}

void wait_record_add_near_miss(struct text *remark, const struct unfinished *receive,
                               const struct envelope *message, peer_id sender)
{
    int nearness = wait_record_nearness(receive, message, sender);
    text_add(remark, "Near miss: rank %d has a message from rank %d (", job.rank, sender);
    place_add_site(remark, sender, envelope_site(message));
    if (nearness == OTHER_TAG)
        text_add(remark, ") with tag %d, but wants tag %d.", message->key.tag,
                 receive->envelope.key.tag);
    else if (nearness == OTHER_COMM)
        text_add(remark, "), but on another communicator.");
    else
        text_add(remark, "), but wants one from rank %d.", receive->peer);
}

/* Returns whether there are any. */
static bool add_deaths(struct text *advice)
{
    enum { NAMED_DEATHS = 8 };
    for (int i = 0; i < failures.count && i < NAMED_DEATHS; i++) {
        peer_id peer = failures.peers[i];
        bool is_ours = !peer_is_dynamic(peer);
        text_add(advice, "Rank %d%s has died.\n",
                 is_ours ? peer : dynamic_peer_of(peer)->address.rank,
                 is_ours ? "" : " of another job");
    }
    if (failures.count > NAMED_DEATHS)
        text_add(advice, "So have %d more.\n", failures.count - NAMED_DEATHS);
    return failures.count;
}

void wait_record_explain_deadlock(struct report *report)
{
    text_add(&report->heading, "deadlock: these ranks wait, and none of them can ever go on");
    if (add_deaths(&report->advice))
        text_add(&report->advice, "A rank that meets a death must call MPIX_Comm_revoke, if others "
                                  "may be waiting for it.\n");
    text_add(&report->advice,
             "Each send needs its receive, and each collective all its ranks.\nTo break a cycle, "
             "reorder the calls, or use MPI_Sendrecv or nonblocking ones.");
    if (check_is_strict())
        text_add(&report->advice, "\nTUTTI_CHECK is strict, so no call relies on buffering, just "
                                  "as if the messages were large.");
}

void wait_record_explain_standstill(struct report *report)
{
    text_add(&report->heading,
             "all ranks have waited or polled for %d s, with no message in flight",
             settings.standstill_seconds);
    add_deaths(&report->advice);
    text_add(
        &report->advice,
        "This is a deadlock unless a rank stops polling, or another thread is yet to call MPI.\n"
        "The job goes on.");
}
