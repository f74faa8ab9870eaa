/* Surveying what this rank waits for, and putting it into words. */
#include "diagnosis/deadlock.h"
#include "base/integers.h"
#include "base/linux.h"
#include "check/other_threads.h"
#include "check/thread_level.h"
#include "diagnosis/polling.h"
#include "diagnosis/query.h"
#include "diagnosis/silence.h"
#include "p2p/receive.h"
#include "p2p/send.h"
#include "p2p/unfinished.h"
#include "progress/thread.h"

enum {
    NEAR_MISS_COMPARISONS = 1000 * 1000,
    LEAST_CENSUS_GAP = 20 * MILLISECOND,
    LONGEST_CENSUS_GAP = 2 * SECOND
};

static bool is_stalled;
static struct stall stall;
/* Of the lull, until which the other threads count as free without another census. */
static int64_t threads_free_until;
static bool threads_compute;

static void send_proof_message(peer_id to, enum proof_message kind, const void *data, size_t bytes)
{
    control_send(to, (int)kind, data, bytes);
}

static uint32_t frame_balance(peer_id peer)
{
    return (endpoints[peer] ? endpoints[peer]->channel.traffic : 0) - transport_traffic_from(peer);
}

struct survey {
    struct stall stall;
    bool is_running;
    const struct comm *wholly_awaited; /* the latest, so that many wildcards cost as much as one */
};

/* A process of another job takes no part in the proof. Once that job has finished and all that
 * it sent has come, waiting for it is like waiting for oneself. */
static void await_peer(struct survey *survey, peer_id peer)
{
    if (peer_has_died(peer))
        return;
    struct other_job *other = peer_is_dynamic(peer) ? dynamic_peer_of(peer)->job : NULL;
    if (!other || (other->has_finished && !other->incoming))
        rank_set_add(&survey->stall.awaited, other ? job.rank : peer);
    else if (survey->stall.doubts & DOUBT_RECENT)
        survey->is_running = true;
    else
        survey->stall.doubts |= DOUBT_MAY_GO_ON | (silence_ask_job(other) ? 0 : DOUBT_OTHER_JOB);
}

static void await_group(struct survey *survey, const struct group *group)
{
    for (int rank = 0; rank < group->size; rank++)
        await_peer(survey, group_peer(group, rank));
}

static bool is_finalize(const struct unfinished *operation)
{
    return collective_word_kind(operation->envelope.collective) == COLLECTIVE_Finalize;
}

static void add_awaited(const struct unfinished *operation, struct request *owner, void *argument)
{
    (void)owner;
    struct survey *survey = argument;
    const struct comm *comm = operation->comm;
    /* A rank that forwards MPI_Finalize's barrier helps nobody who has not got that far. */
    if (is_finalize(operation)) {
        survey->stall.is_finalizing = true;
    } else if (!comm) {
        survey->is_running = true;
    } else if (operation->peer != MATCH_ANY && !job.outlives_ranks) {
        await_peer(survey, operation->peer);
    } else if (comm != survey->wholly_awaited) {
        await_group(survey, comm->peers);
        if (job.outlives_ranks && comm_is_inter(comm)) /* there, any member may yet revoke it */
            await_group(survey, comm->group);
        survey->wholly_awaited = comm;
    }
}

/* Data that is on its way needs no further call, only that its other side be in MPI. */
static bool data_is_moving(void)
{
    return !list_is_empty(&receives_under_way) || failures.is_due ||
           !list_is_empty(&sends_in_bulk) || !list_is_empty(&endpoints_backlogged) ||
           progress_thread_is_busy();
}

/* A rank serves its windows and files even in MPI_Finalize, so their operations do not count. */
static void find_needed(const struct unfinished *operation, struct request *owner, void *needed)
{
    (void)owner;
    if (operation->is_blocking && !is_finalize(operation) && !operation->comm->owner &&
        operation->peer != MATCH_ANY && !peer_is_dynamic(operation->peer) &&
        envelope_site(&operation->envelope) == (uintptr_t)this_call.site &&
        *(peer_id *)needed == NO_RANK)
        *(peer_id *)needed = operation->peer;
}

static _Noreturn void report_deadlock(const struct rank_set *members)
{
    query_claim_report();
    struct report report = {0};
    query_ranks(&report, members, (struct topic){.kind = TOPIC_WAIT});
    wait_record_explain_deadlock(&report);
    report_end_job(&report, MPI_ERR_OTHER);
}

/* Only the main thread's call counts: programs leave a listening thread in a receive to the end. */
static void consider_finalizing_peer(void)
{
    peer_id needed = NO_RANK;
    if (thread_level_is_main_thread() && !data_is_moving() && !job.outlives_ranks)
        unfinished_visit(find_needed, &needed);
    if (needed == NO_RANK || needed == job.rank || !silence_ask_rank(needed))
        return;
    struct rank_set members = {0};
    rank_set_add(&members, job.rank);
    rank_set_add(&members, needed);
    report_deadlock(&members);
}

static void stall_with(unsigned doubts)
{
    static const struct proof_carrier carrier = {send_proof_message, frame_balance};
    struct survey survey = {.stall = {.doubts = doubts, .deaths = failures.count_in_job}};
    unfinished_visit(add_awaited, &survey);
    bool may_go_on = survey.stall.doubts & DOUBT_MAY_GO_ON;
    if (may_go_on && survey.stall.deaths)
        await_group(&survey, comm_world.group);
    bool was_stalled = is_stalled;
    is_stalled = !survey.is_running && !data_is_moving() &&
                 (survey.stall.is_finalizing || survey.stall.awaited.words || may_go_on);
    bool is_new = !was_stalled || survey.stall.doubts != stall.doubts;
    rank_set_clear(&stall.awaited);
    stall = survey.stall;
    silence.is_finalizing =
        is_stalled && stall.is_finalizing && !may_go_on && wait_count_waiters() == 1;
    if (is_stalled && is_new)
        proof_begin(&stall, &carrier);
}

static bool is_long_enough(int64_t waited)
{
    return waited >= (int64_t)settings.standstill_seconds * SECOND;
}

static void find_finalize(const struct unfinished *operation, struct request *owner, void *is_found)
{
    (void)owner;
    *(bool *)is_found |= is_finalize(operation);
}

/* A census of many threads is costly, so the longer they have been free, the rarer it gets. */
static bool has_free_threads(int64_t waited)
{
    if (waited < threads_free_until)
        return true;
    if (!wait_has_free_threads(waited))
        return false;
    bool is_finalizing = false;
    unfinished_visit(find_finalize, &is_finalizing);
    if (is_finalizing && thread_level_ends_with_finalize())
        return false;
    threads_free_until = waited + min64(waited / 4 + LEAST_CENSUS_GAP, LONGEST_CENSUS_GAP);
    threads_compute = other_threads_busiest() == THREAD_RUNNING;
    return true;
}

void deadlock_consider_stall(int64_t waited)
{
    unsigned doubts = is_long_enough(waited) ? 0 : DOUBT_RECENT;
    if (waited < (int64_t)settings.stall_milliseconds * MILLISECOND ||
        (is_stalled && stall.doubts == doubts))
        return;
    if (has_free_threads(waited)) {
        consider_finalizing_peer();
        if (doubts || (threads_compute && waited < thread_level_patience())) {
            is_stalled = false;
            return;
        }
        doubts = DOUBT_MAY_GO_ON;
    }
    stall_with(doubts);
}

void deadlock_consider_polling(int64_t polled)
{
    if (is_long_enough(polled))
        stall_with(DOUBT_MAY_GO_ON);
}

void deadlock_end_stall(void)
{
    is_stalled = false;
    threads_free_until = 0;
    silence_begin_lull();
}

void deadlock_note_polling_thread(void)
{
    if (is_stalled && !(stall.doubts & DOUBT_MAY_GO_ON))
        deadlock_end_stall();
}

void deadlock_take_control(const struct control *control)
{
    if (is_stalled)
        proof_take_message(control->peer, control->kind, control->data, control->bytes);
    else
        proof_note_loss(control->peer, control->kind, control->data);
}

/* The ranks learn of a standstill from its query, so there is one even with nothing to tell. */
enum deadlock_report deadlock_report(void)
{
    static bool has_told_of_standstill;
    struct rank_runs ranks;
    enum proof_result result = is_stalled ? proof_advance(&ranks) : PROOF_NONE;
    bool tells = result == PROOF_STANDSTILL && !has_told_of_standstill;
    if (result == PROOF_NONE || (result != PROOF_DEADLOCK && !tells && !other_job_count))
        return REPORTED_NOTHING;
    struct rank_set members = rank_runs_to_set(ranks);
    if (result == PROOF_DEADLOCK)
        report_deadlock(&members);
    struct report report = {0};
    uint32_t work = polling_count_work();
    query_ranks(&report, &members, (struct topic){.kind = TOPIC_STANDSTILL});
    rank_set_clear(&members);
    wait_record_explain_standstill(&report);
    if (tells)
        report_warn(&report);
    else
        table_finish(&report.table, &(struct text){0});
    has_told_of_standstill |= tells;
    return polling_count_work() == work ? REPORTED_QUIETLY : REPORTED_AMID_WORK;
}

struct description {
    struct unfinished first;
    int64_t count, comparisons;
    int nearness;
    struct unfinished missed;
    const struct unexpected_message *miss;
};

static void describe_operation(const struct unfinished *operation, struct request *owner,
                               void *argument)
{
    (void)owner;
    struct description *description = argument;
    uintptr_t site = (uintptr_t)this_call.site;
    if (!description->count++ || (envelope_site(&operation->envelope) == site &&
                                  envelope_site(&description->first.envelope) != site))
        description->first = *operation;
    LIST_FOR_EACH(link, &match_messages.entries) {
        const struct unexpected_message *message = (struct unexpected_message *)link;
        if (description->comparisons++ > NEAR_MISS_COMPARISONS)
            break;
        int nearness = wait_record_nearness(operation, &message->entry.envelope, message->peer);
        if (nearness > description->nearness) {
            description->nearness = nearness;
            description->missed = *operation;
            description->miss = message;
        }
    }
}

bool deadlock_describe_wait(struct text *rows)
{
    struct description description = {0};
    unfinished_visit(describe_operation, &description);
    if (!description.count) {
        wait_record_add_call(rows);
        return false;
    }
    wait_record_describe(rows, &description.first, description.count);
    if (description.miss) {
        text_add(rows, "\n");
        wait_record_add_near_miss(rows, &description.missed, &description.miss->entry.envelope,
                                  description.miss->peer);
    }
    return true;
}

static bool describe_topic(struct text *rows, const struct topic *topic)
{
    silence.job_stands_still |= topic->kind == TOPIC_STANDSTILL;
    deadlock_describe_wait(rows);
    return true;
}

static AT_LOAD void register_topic(void)
{
    query_describers[TOPIC_WAIT] = query_describers[TOPIC_STANDSTILL] = describe_topic;
}
