/* The answer to `tutti where`: the row that a deadlock report would have, and the awaited ranks. */
#include "p2p/whereabouts.h"
#include "bootstrap/bootstrap.h"
#include "p2p/dependency.h"
#include "p2p/endpoint.h"
#include "p2p/watch.h"
#include "transport/reader.h"

struct search {
    struct board_answer *answer;
    bool has_own_operation; /* of this very call, beside which older ones do not count */
};

static void add_peer(struct board_answer *answer, peer_id peer)
{
    for (int i = 0; i < answer->awaited_count; i++)
        if (answer->awaited[i] == peer)
            return;
    if (peer == MATCH_ANY || answer->awaited_count == BOARD_AWAITED_LIMIT)
        answer->awaits_others = true;
    else if (peer < job.size)
        answer->awaited[answer->awaited_count++] = peer;
}

static void add_operation(const struct unfinished *operation, struct request *owner, void *argument)
{
    (void)owner;
    struct search *search = argument;
    bool is_own = envelope_site(&operation->envelope) == (uintptr_t)this_call.site;
    if (is_own && !search->has_own_operation) {
        search->has_own_operation = true;
        search->answer->awaited_count = 0;
        search->answer->awaits_others = false;
    }
    if (operation->comm && is_own == search->has_own_operation)
        add_peer(search->answer, operation->peer);
}

/* A wait with nothing unmatched is for data that is under way, or for no rank. */
static void describe_transfer(struct board_answer *answer)
{
    wait_record_add_call(&answer->rows);
    LIST_FOR_EACH(link, &endpoints_backlogged)
        add_peer(answer, CONTAINER_OF(link, struct endpoint, backlogged)->channel.rank);
    if (answer->awaited_count)
        text_add(&answer->rows, ": rank %d must take what it has been sent", answer->awaited[0]);
    else
        answer->awaits_others = true;
}

void whereabouts_answer(bool is_polling, int64_t waited)
{
    unsigned question = atomic_exchange(&own_board->question, 0);
    struct board_answer *answer = &own_board->answer;
    if (!question)
        return;
    *answer = (struct board_answer){.is_polling = is_polling, .waited = waited};
    for (int rank = 0; rank < job.size; rank++)
        answer->traffic += readers_traffic_from(rank);
    dependencies_visit(add_operation, &(struct search){.answer = answer});
    watch_describe_wait(&answer->rows);
    if (!answer->rows.length)
        describe_transfer(answer);
    atomic_fetch_or(&own_board->presence, BOARD_ANSWERED);
    /* Release: the answer comes before its number. */
    atomic_store_explicit(&own_board->answered, question, memory_order_release);
}
