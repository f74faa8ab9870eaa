/* How sure a rank is that it needs a held sender, and how fast its limit then rises. */
#include "diagnosis/starvation.h"
#include "base/integers.h"
#include "bootstrap/bootstrap.h"
#include "p2p/flow.h"
#include "p2p/unfinished.h"

enum {
    SEARCH_PERIOD = 20 * MILLISECOND,
    /* Between looks. The rest of a longer gap was spent computing, or without a core. */
    LONGEST_FIRST_GAP = 2 * MILLISECOND,
    LONGEST_GAP = 200 * MILLISECOND
};

enum need { NEED_UNSEEN, NEED_POSSIBLE, NEED_CERTAIN };

/* The messages past the budget that a millisecond of waiting lets in. Ranks may wait for each other
 * outside MPI too, where no search can see it, so even the first is not 0. */
static const int64_t growth[] = {[NEED_UNSEEN] = 3, [NEED_POSSIBLE] = 600, [NEED_CERTAIN] = 20000};

struct search {
    enum need need;
    struct rank_set awaited;
};

static bool has_heard_of_need; /* from a rank that this one waits for, in this starvation */
static struct rank_set askers; /* ranks that wait for this one, and have passed a search to it */
static int64_t last_look;

static void add_need(struct search *search, enum need need)
{
    search->need = need > search->need ? need : search->need;
}

static void add_operation(const struct unfinished *operation, struct request *owner, void *search)
{
    peer_id peer = operation->peer;
    /* A request that the program holds may be idle, and no part of this wait. */
    if (peer != MATCH_ANY && endpoints[peer] && endpoints[peer]->is_denied_credit)
        add_need(search, !owner || owner->is_blocking ? NEED_CERTAIN : NEED_POSSIBLE);
    else if (peer == MATCH_ANY || peer >= job.size)
        add_need(search, NEED_POSSIBLE);
    else
        rank_set_add(&((struct search *)search)->awaited, peer);
}

static struct search survey(void)
{
    struct search search = {0};
    unfinished_visit(add_operation, &search);
    LIST_FOR_EACH(link, &endpoints_backlogged) {
        const struct endpoint *endpoint = CONTAINER_OF(link, struct endpoint, backlogged);
        if (flow_holds_back(endpoint))
            add_need(&search, endpoint->is_denied_credit ? NEED_CERTAIN : NEED_POSSIBLE);
    }
    return search;
}

static bool may_search(void)
{
    static int64_t last;
    int64_t now = linux_now();
    if (now - last < SEARCH_PERIOD)
        return false;
    last = now;
    return true;
}

static void pass_on(const struct rank_set *awaited, peer_id origin)
{
    RANK_SET_FOR_EACH(rank, awaited) {
        if (rank != origin && rank != job.rank)
            control_send(rank, CONTROL_STARVING, &origin, sizeof origin);
    }
}

bool starvation_examine(enum starved_activity activity)
{
    if (LIKELY(list_is_empty(&flow.withheld)))
        return false;
    int64_t now = linux_now();
    /* The first look only starts the clock, and only a run of looks makes long gaps count. */
    int64_t longest = min64(LONGEST_FIRST_GAP + 2 * flow.starved_for, LONGEST_GAP);
    has_heard_of_need &= flow.starved_for > 0;
    flow.starved_for += flow.starved_for ? min64(now - last_look, longest) : 1;
    last_look = now;

    struct search search = survey();
    /* A program that is not blocked may go on to something else. One that polls with no operation
     * unfinished is watching a window's memory, which any rank may be about to change. */
    bool watches_memory = activity == STARVED_POLLING && !search.awaited.words &&
                          list_is_empty(&endpoints_backlogged);
    if (search.need ? activity != STARVED_WAITING : has_heard_of_need || watches_memory)
        search.need = NEED_POSSIBLE;
    if (!search.need && flow.starved_for >= SEARCH_PERIOD && may_search())
        pass_on(&search.awaited, job.rank);
    rank_set_clear(&search.awaited);

    int64_t earned =
        FLOW_BUDGET + growth[search.need] * (flow.starved_for / MILLISECOND) - flow.unexpected;
    if (earned < 0)
        return false;
    flow.limit = flow.unexpected + min64(max64(earned, FLOW_WINDOW), flow.unexpected / 4);
    flow_grant_all();
    return true;
}

void starvation_examine_while_busy(void)
{
    if (linux_now() - last_look >= SEARCH_PERIOD)
        starvation_examine(STARVED_BUSY);
}

/* The news goes back the way that the search came, so it needs no new connection. */
static void tell_askers(peer_id origin)
{
    RANK_SET_FOR_EACH(rank, &askers)
        control_send(rank, CONTROL_MAY_NEED, &origin, sizeof origin);
    rank_set_clear(&askers);
}

bool starvation_take_control(const struct control *control)
{
    peer_id origin = *(const peer_id *)control->data;
    if (control->kind == CONTROL_STARVING && !may_search())
        return false;
    struct search search = survey();
    if (control->kind == CONTROL_STARVING) {
        rank_set_add(&askers, control->peer);
        if (search.need)
            tell_askers(origin);
        else
            pass_on(&search.awaited, origin);
    } else if (rank_set_has(&search.awaited, control->peer)) { /* or it is of an earlier wait */
        has_heard_of_need = true;
        tell_askers(origin);
    }
    rank_set_clear(&search.awaited);
    return true;
}
