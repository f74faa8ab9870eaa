/* Early-returning agreement, after Herault and others (SC15): O(log ranks) rounds if nobody dies.
 *
 * Ballots go up a tree, and the root's sum comes down as the decision. A rank's parent is its
 * nearest living ancestor. If it has none, that is the lowest living rank, which is the root. A
 * rank whose parent dies sends its ballot to the new one.
 *
 * A decision reaches a rank only through the parent that has its ballot, and the dead are not
 * heard. So no rank that has sent its ballot to a new root can have an earlier root's decision. One
 * that has such a decision has returned, and sends nothing. So a new root asks its children, and
 * adopts any decision that they remember. */
#include "fault/agreement.h"
#include "base/error.h"
#include "bootstrap/job.h"
#include "progress/complete.h"
#include "progress/dependency.h"
#include <search.h>

enum { RADIX = 4, NOBODY = -1 };

/* A decision is forgotten once a later one shows that all ranks have it. A communicator's last ones
 * have no later one, and stay until so many others have been made. */
enum { REMEMBERED_DECISIONS = 1 << 16 };

struct name {
    uint64_t context;
    uint32_t number;
    enum { BALLOT, QUESTION, DECISION } kind; /* in a message, where a ballot follows */
};

/* It exists from its first message on, which may come before the call. */
struct agreement {
    struct name name;
    struct link link;      /* in `running` while it has a call, and then in `remembered` */
    struct ballot *ballot; /* the sum so far, or the decision; or NULL */
    bool is_decided;
    struct listener {
        peer_id peer;
        bool has_voted; /* or else it has only asked */
    } * listeners;      /* that wait for the decision */
    int listener_count;
    struct agreement_call *call; /* or NULL */
};

struct agreement_call {
    struct request request;
    struct comm *whole; /* which the request's communicator keeps alive */
    struct ballot *own;
    int acknowledged;
    int told_parent;
    int asked_at; /* the deaths that it knew of when it last asked its children */
    struct dependency dependency;
    agreement_ending *end;
    void *argument;
};

static void *agreements; /* a tree, by name */
static struct link running = LIST_INITIALIZER(running), remembered = LIST_INITIALIZER(remembered);
static int remembered_count;

static int compare_names(const void *left, const void *right)
{
    const struct name *one = left, *other = right;
    if (one->context != other->context)
        return one->context < other->context ? -1 : 1;
    return (one->number > other->number) - (one->number < other->number);
}

static struct agreement *find(struct name name)
{
    struct agreement **found = tfind(&name, &agreements, compare_names);
    return found ? *found : NULL;
}

static struct agreement *find_or_add(struct name name)
{
    struct agreement *agreement = find(name);
    if (agreement)
        return agreement;
    agreement = memory_copy_of(&(struct agreement){.name = name}, sizeof *agreement);
    if (!tsearch(agreement, &agreements, compare_names))
        error_die("out of memory");
    return agreement;
}

static void forget(struct agreement *agreement)
{
    tdelete(agreement, &agreements, compare_names);
    list_remove(&agreement->link);
    remembered_count--;
    free(agreement->ballot);
    free(agreement);
}

/* Only a death makes anybody ask. */
static void remember(struct agreement *agreement)
{
    list_remove(&agreement->link);
    list_append(&remembered, &agreement->link);
    remembered_count++;
    struct name older = {agreement->name.context, .number = agreement->ballot->oldest_open - 1};
    for (struct agreement *old; (old = find(older)) && old->is_decided && !old->call;
         older.number--)
        forget(old);
    if (remembered_count > (job.outlives_ranks ? REMEMBERED_DECISIONS : 0))
        forget(CONTAINER_OF(remembered.next, struct agreement, link));
}

static void send_to(peer_id peer, const struct agreement *agreement, int kind)
{
    size_t bytes = sizeof(struct name) + ballot_bytes(agreement->ballot);
    struct name *message = memory_allocate(bytes);
    *message = (struct name){agreement->name.context, agreement->name.number, kind};
    memcpy(message + 1, agreement->ballot, bytes - sizeof *message);
    control_send(peer, CONTROL_AGREEMENT, message, bytes);
    free(message);
}

static void decide(struct agreement *agreement)
{
    agreement->is_decided = true;
    for (int i = 0; i < agreement->listener_count; i++)
        send_to(agreement->listeners[i].peer, agreement, DECISION);
    free(agreement->listeners);
    agreement->listeners = NULL;
    agreement->listener_count = 0;
}

static bool is_dead(const struct comm *whole, int rank)
{
    return peer_has_died(comm_peer(whole, rank));
}

/* NOBODY at the root. */
static int find_parent(const struct comm *whole)
{
    for (int rank = whole->rank; rank > 0;) {
        rank = (rank - 1) / RADIX;
        if (!is_dead(whole, rank))
            return rank;
    }
    for (int rank = 0; rank < whole->rank; rank++)
        if (!is_dead(whole, rank))
            return rank;
    return NOBODY;
}

static bool has_voted(const struct agreement *agreement, peer_id peer)
{
    for (int i = 0; i < agreement->listener_count; i++)
        if (agreement->listeners[i].peer == peer && agreement->listeners[i].has_voted)
            return true;
    return false;
}

/* Returns one of this rank's children, at or below `rank`, whose ballot is missing; or NOBODY. */
static int find_missing(const struct agreement *agreement, int rank, bool asks)
{
    const struct comm *whole = agreement->call->whole;
    if (rank != whole->rank && !is_dead(whole, rank)) {
        if (has_voted(agreement, comm_peer(whole, rank)))
            return NOBODY;
        if (asks)
            send_to(comm_peer(whole, rank), agreement, QUESTION);
        return rank;
    }
    int64_t first = (int64_t)rank * RADIX + 1, missing = NOBODY;
    for (int64_t child = first; child < first + RADIX && child < whole->size; child++)
        missing = max64(missing, find_missing(agreement, (int)child, asks));
    return (int)missing;
}

static void add_own_ballot(struct agreement *agreement)
{
    const struct agreement_call *call = agreement->call;
    struct ballot *own = ballot_with_deaths(call->own, call->whole, call->acknowledged);
    ballot_add(&agreement->ballot, own);
    free(own);
}

static void gather(struct agreement *agreement)
{
    struct agreement_call *call = agreement->call;
    struct comm *whole = call->whole;
    int parent = find_parent(whole), deaths = comm_review(whole)->dead;
    bool asks = parent == NOBODY && whole->rank > 0 && call->asked_at != deaths;
    call->asked_at = deaths;
    int missing = find_missing(agreement, parent == NOBODY ? 0 : whole->rank, asks);
    call->dependency.key.source = missing == NOBODY ? parent : missing;
    if (missing != NOBODY || (parent != NOBODY && parent == call->told_parent))
        return;
    add_own_ballot(agreement);
    call->told_parent = parent;
    if (parent == NOBODY)
        decide(agreement);
    else
        send_to(comm_peer(whole, parent), agreement, BALLOT);
}

static bool knows_all_deaths(const struct agreement *agreement)
{
    const struct comm *whole = agreement->call->whole;
    for (uint32_t i = 0; i < agreement->ballot->death_count; i++) {
        int rank = agreement->ballot->deaths[i].rank;
        if (rank == whole->rank || rank >= whole->size)
            error_die("a process of another job has lost its connection to this one");
        if (!is_dead(whole, rank))
            return false;
    }
    return true;
}

static void end_call(struct agreement *agreement)
{
    struct agreement_call *call = agreement->call;
    struct request *request = &call->request;
    if (agreement->ballot->purposes != call->own->purposes)
        request_fail(request,
                     error_new(MPI_ERR_NOT_SAME, "some ranks of %s agree where others shrink it",
                               comm_name(request->comm)));
    request_fail(request, call->end(request->comm, agreement->ballot, call->argument));
    dependency_remove(&call->dependency);
    free(call->own);
    agreement->call = NULL;
    remember(agreement);
    request_finish_part(request);
}

static void advance(struct agreement *agreement)
{
    if (!agreement->call)
        return;
    if (!agreement->is_decided)
        gather(agreement);
    if (!agreement->is_decided)
        return;
    if (knows_all_deaths(agreement))
        end_call(agreement);
    else
        agreement->call->dependency.comm = NULL; /* no rank brings that news */
}

void agreements_review(void)
{
    LIST_FOR_EACH(link, &running)
        advance(CONTAINER_OF(link, struct agreement, link));
}

static void add_listener(struct agreement *agreement, struct listener listener)
{
    agreement->listeners =
        memory_resize(agreement->listeners, agreement->listener_count + 1, sizeof listener);
    agreement->listeners[agreement->listener_count++] = listener;
}

bool agreement_take_control(const struct control *control)
{
    const struct name *name = (const struct name *)control->data;
    const struct ballot *ballot = (const struct ballot *)(name + 1);
    if (control->bytes < sizeof *name + offsetof(struct ballot, deaths) ||
        control->bytes != sizeof *name + ballot_bytes(ballot))
        return false;
    struct agreement *agreement = name->kind == DECISION ? find(*name) : find_or_add(*name);
    if (!agreement)
        return true;
    if (agreement->is_decided) {
        if (name->kind != DECISION)
            send_to(control->peer, agreement, DECISION);
        return true;
    }
    if (name->kind == DECISION) {
        free(agreement->ballot);
        agreement->ballot = NULL;
    } else {
        add_listener(agreement, (struct listener){control->peer, name->kind == BALLOT});
    }
    if (name->kind != QUESTION)
        ballot_add(&agreement->ballot, ballot);
    if (name->kind == DECISION)
        decide(agreement);
    advance(agreement);
    return true;
}

static uint32_t oldest_open(struct name latest)
{
    LIST_FOR_EACH(link, &running) {
        const struct name *name = &CONTAINER_OF(link, struct agreement, link)->name;
        if (name->context == latest.context)
            return name->number;
    }
    return latest.number;
}

int agreement_run(struct comm *comm, const struct ballot *own, agreement_ending *end,
                  void *argument, struct request **request)
{
    static const struct request_type type = {.unfreeable = REQUEST_ACTIVE_COLLECTIVE};
    struct name name = {comm->context, .number = comm->faults.agreement_count++};
    struct request *made = request_new_of_type(comm, &type, sizeof(struct agreement_call));
    struct agreement_call *call = (struct agreement_call *)made;
    *call = (struct agreement_call){*made,
                                    comm_whole(comm),
                                    memory_copy_of(own, sizeof *own),
                                    comm->faults.acknowledged,
                                    .told_parent = NOBODY,
                                    .end = end,
                                    .argument = argument};
    call->own->oldest_open = oldest_open(name);
    call->dependency = (struct dependency){.noun = "an agreement with",
                                           .comm = call->whole,
                                           .key.tag = MATCH_ANY,
                                           .site = this_call.site};
    dependency_add(&call->dependency);
    made->pending = 1;
    struct agreement *agreement = find_or_add(name);
    agreement->call = call;
    list_append(&running, &agreement->link);
    add_own_ballot(agreement);
    advance(agreement);
    if (request)
        request_leave_running(made);
    return complete_or_hand_over(made, NULL, request);
}

/* 0 in an intracommunicator. */
static int side_of(struct comm *comm)
{
    const struct comm *whole = comm_whole(comm);
    return whole->second_group && whole->rank >= whole->second_group;
}

/* Between two groups, each gets the other's flags. */
static int give_flag(struct comm *comm, const struct ballot *decision, void *flag)
{
    *(int *)flag = (int)decision->flags[side_of(comm) ^ comm_is_inter(comm)];
    for (uint32_t i = 0; i < decision->death_count; i++)
        if (!decision->deaths[i].is_acknowledged)
            return failure_error(NULL, comm_peer(comm_whole(comm), decision->deaths[i].rank));
    return MPI_SUCCESS;
}

int agreement_on_flag(struct comm *comm, int *flag, struct request **request)
{
    struct ballot own = {.flags = {UINT32_MAX, UINT32_MAX}, .purposes = BALLOT_FOR_AGREE};
    own.flags[side_of(comm)] = *flag;
    return agreement_run(comm, &own, give_flag, flag, request);
}
