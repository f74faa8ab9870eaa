/* The search for a closed set of stalled ranks.
 *
 * A rank that stalls sends a token round those that it awaits, each of which adds those that it
 * awaits in turn, until the set is closed. Then the members are all asked again, along a tree. If
 * each is still in the same stall, there was a moment at which all were stalled; and if their
 * counts of frames balance, none was in flight. So none can ever move. Only members carry a search,
 * so no rank that runs can hide a deadlock among others.
 *
 * A search ends at a rank that runs, so a job that waits for a slow rank falls silent. It also ends
 * at a rank whose own search outranks it, as in Chang and Roberts's election. Lots decide that, so
 * a token takes O(log ranks) hops on average, each to the nearest member that it has not visited.
 *
 * A rank's new search outranks all that it has seen. So in a least closed set, the highest search
 * has met each member only in its last stall, and succeeds. Ranks in MPI_Finalize search for
 * nothing, and have those who brought them a search start a new one instead. */
#include "check/proof.h"
#include "base/integers.h"
#include "base/list.h"
#include "base/memory.h"
#include "bootstrap/bootstrap.h"

enum { CHILDREN = 2 };

struct search {
    int64_t epoch;
    peer_id origin;
};

/* Of all kinds. A change says nothing, and an answer has only the search and the sums. The runs of
 * the members follow, and then in a token those of the members that it has visited. */
struct message {
    struct search search;
    /* Sums over ranks. A rank's count of stalls only grows, so equal sums mean equal counts. The
     * token adds them up, and the second round takes them off again. */
    uint64_t stalls;
    uint32_t balance;
    uint8_t doubts;         /* of any rank that it has met */
    uint8_t met_searcher;   /* other than the origin */
    uint8_t met_awaiter;    /* of the origin, other than itself */
    struct subtree subtree; /* that a question is for */
    int32_t member_runs;
    int32_t deaths; /* that the origin knows of */
};

/* A second round that waits here for answers. */
struct tally {
    struct link link;
    struct search search;
    peer_id parent; /* or NO_RANK at the root */
    int unanswered;
    uint64_t stalls;
    uint32_t balance;
    unsigned doubts;
    struct rank_runs members; /* at the root */
};

static struct prover {
    const struct stall *stall;
    const struct proof_carrier *carrier;
    struct rank_runs awaited;
    uint64_t stalls;

    struct search own;
    int64_t highest_epoch; /* of all searches that it has seen */
    bool must_restart;
    struct rank_set bringers; /* of searches, since they were last told of a change */
    struct link tallies;

    enum proof_result result;
    struct rank_runs proved;
} self;

/* Scrambles the bits, and maps no two origins to one lot. */
static uint64_t lot_of(struct search search)
{
    uint64_t bits = (uint64_t)search.epoch << 32 ^ (uint64_t)search.origin;
    for (int turn = 0; turn < 3; turn++)
        bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15U; /* 2^64 over the golden ratio */
    return bits;
}

static bool is_outranked(struct search search)
{
    if (self.stall->is_finalizing)
        return false;
    return search.epoch != self.own.epoch ? search.epoch < self.own.epoch
                                          : lot_of(search) < lot_of(self.own);
}

static void send_message(peer_id to, enum proof_message kind, struct message message,
                         struct rank_runs members, struct rank_runs visited)
{
    size_t bytes;
    message.member_runs = members.count;
    void *block = rank_runs_pack(&message, sizeof(struct message), members, visited, &bytes);
    self.carrier->send(to, kind, block, bytes);
    free(block);
}

static void send_head(peer_id to, enum proof_message kind, struct message message)
{
    send_message(to, kind, message, (struct rank_runs){0}, (struct rank_runs){0});
}

static void drop_tally(struct tally *tally)
{
    list_remove(&tally->link);
    rank_runs_free(&tally->members);
    free(tally);
}

static void drop_tallies(void)
{
    LIST_FOR_EACH(link, &self.tallies)
        drop_tally((struct tally *)link);
}

static enum proof_result result_with(unsigned doubts)
{
    if (!(doubts & DOUBT_MAY_GO_ON))
        return PROOF_DEADLOCK;
    if (doubts & DOUBT_RECENT)
        return PROOF_NONE;
    return doubts & DOUBT_OTHER_JOB ? PROOF_STANDSTILL_OF_JOB : PROOF_STANDSTILL;
}

static void close_tally(struct tally *tally)
{
    if (tally->parent != NO_RANK) {
        send_head(tally->parent, PROOF_ANSWER,
                  (struct message){tally->search, tally->stalls, .balance = tally->balance});
    } else if (!tally->stalls && !tally->balance && self.result != PROOF_DEADLOCK) {
        self.result = result_with(tally->doubts);
        rank_runs_free(&self.proved);
        self.proved = tally->members;
        tally->members = (struct rank_runs){0};
    }
    drop_tally(tally);
}

static void take_question(peer_id from, struct message question, struct rank_runs members)
{
    bool is_root = question.subtree.begin == 0;
    struct tally *tally = memory_allocate(sizeof *tally);
    *tally = (struct tally){.search = question.search,
                            .parent = is_root ? NO_RANK : from,
                            .stalls = (is_root ? question.stalls : 0) - self.stalls,
                            .doubts = question.doubts};
    list_append(&self.tallies, &tally->link);
    if (is_root)
        tally->members = rank_runs_union(members, (struct rank_runs){0});
    struct subtree below = {question.subtree.begin + 1, question.subtree.end};
    for (int child = 0; child < CHILDREN; child++) {
        question.subtree = subtree_part(below, child, CHILDREN);
        if (question.subtree.begin == question.subtree.end)
            continue;
        send_message(subtree_root(question.subtree, members), PROOF_QUESTION, question, members,
                     (struct rank_runs){0});
        tally->unanswered++;
    }
    for (int i = 0; i < members.count; i++)
        for (peer_id rank = members.each[i].first; rank <= members.each[i].last; rank++)
            tally->balance += self.carrier->balance(rank);
    if (!tally->unanswered)
        close_tally(tally);
}

static void take_answer(const struct message *answer)
{
    LIST_FOR_EACH(link, &self.tallies) {
        struct tally *tally = (struct tally *)link;
        if (tally->search.epoch != answer->search.epoch ||
            tally->search.origin != answer->search.origin)
            continue;
        tally->stalls += answer->stalls;
        tally->balance += answer->balance;
        if (--tally->unanswered == 0)
            close_tally(tally);
    }
}

/* An origin that merely waits for other searchers is no part of their deadlock, which they find. */
static void start_second_round(struct message token, struct rank_runs members)
{
    if (token.met_searcher && !token.met_awaiter)
        return;
    token.subtree = (struct subtree){0, rank_runs_size(members)};
    if (members.each[0].first == job.rank)
        take_question(job.rank, token, members);
    else
        send_message(members.each[0].first, PROOF_QUESTION, token, members, (struct rank_runs){0});
}

static void take_token(struct message token, struct rank_runs members, struct rank_runs visited)
{
    if (token.deaths != self.stall->deaths)
        return;
    token.stalls += self.stalls;
    token.doubts |= self.stall->doubts;
    if (token.search.origin != job.rank) {
        token.met_searcher |= !self.stall->is_finalizing;
        token.met_awaiter |= rank_runs_has(self.awaited, token.search.origin);
    }
    members = rank_runs_union(members, self.awaited);
    visited =
        rank_runs_union(visited, (struct rank_runs){&(struct rank_run){job.rank, job.rank}, 1});
    peer_id next = rank_runs_nearest(members, visited, job.rank);
    if (next == NO_RANK)
        start_second_round(token, members);
    else
        send_message(next, PROOF_TOKEN, token, members, visited);
    rank_runs_free(&members);
    rank_runs_free(&visited);
}

static void start_search(void)
{
    self.must_restart = false;
    if (self.stall->is_finalizing) {
        RANK_SET_FOR_EACH(rank, &self.bringers) {
            rank_set_remove(&self.bringers, rank);
            send_head(rank, PROOF_CHANGE, (struct message){0});
        }
        return;
    }
    self.own = (struct search){++self.highest_epoch, job.rank};
    take_token((struct message){.search = self.own, .deaths = self.stall->deaths},
               (struct rank_runs){&(struct rank_run){job.rank, job.rank}, 1},
               (struct rank_runs){0});
}

void proof_begin(const struct stall *stall, const struct proof_carrier *carrier)
{
    if (!self.stalls++)
        list_init(&self.tallies);
    drop_tallies();
    self.stall = stall;
    self.carrier = carrier;
    self.result = PROOF_NONE;
    rank_runs_free(&self.awaited);
    /* With no proof to be had, it takes all ranks standing still to be worth a word. */
    struct rank_runs everyone = {&(struct rank_run){0, job.size - 1}, 1};
    self.awaited = stall->doubts & DOUBT_MAY_GO_ON && !stall->deaths
                       ? rank_runs_union(everyone, (struct rank_runs){0})
                       : rank_runs_of_set(&stall->awaited);
    start_search();
}

static void note_search(peer_id peer, struct search search)
{
    self.highest_epoch = max64(self.highest_epoch, search.epoch);
    rank_set_add(&self.bringers, peer);
}

static struct rank_runs members_of(const struct message *message)
{
    return (struct rank_runs){(const struct rank_run *)(message + 1), message->member_runs};
}

static struct rank_runs visited_of(const struct message *message, size_t bytes)
{
    int runs = (int)((bytes - sizeof(struct message)) / sizeof(struct rank_run));
    struct rank_runs members = members_of(message);
    return (struct rank_runs){members.each + members.count, runs - members.count};
}

bool proof_message_is_sound(enum proof_message kind, const void *data, size_t bytes)
{
    const struct message *message = data;
    if (bytes < sizeof(struct message) || message->member_runs < 0 ||
        (size_t)message->member_runs * sizeof(struct rank_run) > bytes - sizeof(struct message))
        return false;
    struct rank_runs members = members_of(message);
    return rank_runs_are_sound(members, message->subtree) &&
           rank_runs_are_sound(visited_of(message, bytes), (struct subtree){0}) &&
           (kind != PROOF_TOKEN || members.count) &&
           (kind != PROOF_QUESTION || message->subtree.begin < message->subtree.end);
}

void proof_take_message(peer_id from, enum proof_message kind, const void *data, size_t bytes)
{
    struct message message = *(const struct message *)data;
    struct rank_runs members = members_of(data);
    if (kind == PROOF_CHANGE) {
        self.must_restart = true;
        return;
    }
    note_search(from, message.search);
    if (is_outranked(message.search))
        return;
    if (kind == PROOF_TOKEN)
        take_token(message, members, visited_of(data, bytes));
    else if (kind == PROOF_QUESTION)
        take_question(from, message, members);
    else
        take_answer(&message);
}

void proof_note_loss(peer_id peer, enum proof_message kind, const void *data)
{
    if (kind == PROOF_CHANGE) /* a newer one replaces it, or a new stall will */
        return;
    struct search search = *(const struct search *)data;
    note_search(peer, search);
    self.must_restart |= self.stall && !is_outranked(search);
}

enum proof_result proof_advance(struct rank_runs *ranks)
{
    if (self.must_restart)
        start_search();
    enum proof_result result = self.result;
    self.result = PROOF_NONE;
    *ranks = self.proved;
    return result;
}
