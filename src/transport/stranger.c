/* The table of strangers, keyed by job and rank. */
#include "transport/stranger.h"
#include "base/error.h"
#include "base/memory.h"
#include "bootstrap/placement.h"
#include "transport/segment.h"
#include <search.h>

/* Something that is known by a job and a number within it. */
struct known {
    uint64_t job;
    int number;
    void *value;
};

static void *jobs, *hosts, *ranks; /* trees of entries */
static struct stranger **strangers;
static int count, capacity, host_count;

static int compare_entries(const void *a, const void *b)
{
    const struct known *left = a, *right = b;
    if (left->job != right->job)
        return left->job < right->job ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

/* The value of a new entry is NULL. */
static void **find(void **tree, uint64_t id, int number)
{
    struct known wanted = {id, number, NULL};
    struct known **found = tsearch(&wanted, tree, compare_entries);
    if (!found)
        error_die("out of memory");
    if (*found == &wanted)
        *found = memory_copy_of(&wanted, sizeof wanted);
    return &(*found)->value;
}

int strangers_peer_limit(void)
{
    return job.size + count;
}

int strangers_host_limit(void)
{
    return placement_host_count() + host_count;
}

struct stranger *stranger_of(int peer)
{
    return strangers[peer - job.size];
}

static struct stranger *add(const struct card *card)
{
    struct stranger *stranger = memory_array(1, sizeof *stranger);
    void **its_job = find(&jobs, card->job, 0), **neighbor = find(&hosts, card->job, card->host);
    if (!*its_job)
        *its_job = memory_copy_of(&(struct other_job){.id = card->job}, sizeof(struct other_job));
    if (!*neighbor) {
        stranger->host = placement_host_count() + host_count++;
        *neighbor = stranger;
    }
    *stranger = (struct stranger){*card, strangers_peer_limit(),
                                  ((struct stranger *)*neighbor)->host, *its_job, NULL};
    if (count == capacity)
        strangers = memory_resize(strangers, capacity = 2 * count + 8, sizeof(struct stranger *));
    linux_allow_descriptors(2); /* a connection each way */
    return strangers[count++] = stranger;
}

int stranger_learn(const struct card *card)
{
    if (card->job == segment.header->job_id)
        return card->rank;
    void **place = find(&ranks, card->job, card->rank);
    if (!*place)
        *place = add(card);
    struct stranger *stranger = *place;
    if (card->address.network.address.any.sa_family) /* it may have opened to the network since */
        stranger->card.address = card->address;
    return stranger->peer;
}

void stranger_reject(int peer)
{
    error_die("rank %d of another job sent a malformed message; connected jobs must run the same "
              "build of Tutti",
              stranger_of(peer)->card.rank);
}
