/* The registry's rounds, and each rank's state in its latest round. */
#include "pmi/registry.h"

#include "bootstrap/registry.h"
#include "common/support.h"
#include "pmi/kvs.h"
#include "tree/tree.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

enum { NAMED_HOSTS = 3 };

struct round {
    int entered, leaving, unclosed;
    int news; /* the bits that stay set once they are set */
};

struct member {
    int rounds; /* one more than the latest round that it entered, or 0 */
    enum { PRESENT, LEAVING, RELEASED } state;
    bool has_ended, has_closed;
};

static const struct layout *hosts;
static struct member *members;
static int member_count;
static struct round *rounds;
static int round_count;

static int latest_awaited = -1;     /* the latest round in which a rank has called MPI_Init */
static int first_lacking = INT_MAX; /* the first round that an ended rank never entered */
static struct message absentee;     /* the report of that rank's end */

void registry_init(const struct layout *layout, int ranks)
{
    hosts = layout;
    members = allocated(calloc(member_count = ranks, sizeof *members));
}

static void store(const char *name, int index, char *value)
{
    char *key = text_format(REGISTRY_KEY_FORMAT, name, index / 2);
    kvs_put(key, value);
    free(key);
    free(value);
}

static void publish_job_keys(int index)
{
    uint64_t secret[2];
    if (getentropy(secret, sizeof secret))
        die(EXIT_FAILURE, "cannot get random bytes: %m");
    store(REGISTRY_SECRET_KEY, index,
          text_format("%016" PRIx64 "%016" PRIx64, secret[0], secret[1]));
    struct buffer names = {0};
    int first = hosts->has_local_agent; /* then hosts 0 and 1 are the same */
    for (int host = first; host < hosts->host_count && host < first + NAMED_HOSTS; host++) {
        buffer_append(&names, ",", host > first);
        buffer_append(&names, hosts->hosts[host].name, strnlen(hosts->hosts[host].name, 255));
    }
    buffer_append(&names, "", 1);
    store(REGISTRY_HOSTS_KEY, index, names.bytes);
}

static int news_of_round(int index)
{
    return rounds[index].news | (index >= first_lacking ? REGISTRY_INCOMPLETE : 0) |
           (rounds[index].unclosed ? 0 : REGISTRY_CLOSED);
}

static int news_of_member(const struct member *member, int index)
{
    if (member->rounds == index + 1)
        return member->state == RELEASED ? REGISTRY_RELEASED | REGISTRY_GONE : REGISTRY_HERE;
    return member->rounds > index || member->has_ended ? REGISTRY_GONE : 0;
}

static void enter(struct member *member, int index, bool by_session)
{
    struct round *round = &rounds[index];
    while (member->rounds < index)
        rounds[member->rounds++].news |= REGISTRY_INCOMPLETE;
    *member = (struct member){index + 1, .state = PRESENT};
    if (by_session && !(round->news & REGISTRY_NO_START_BARRIERS) && index % 2 == 0)
        publish_job_keys(index);
    round->news |= by_session ? REGISTRY_NO_START_BARRIERS : 0;
    if (++round->entered < member_count)
        return;
    round->news |= REGISTRY_FULL;
    tree_order(
        (struct message){ORDER_REGISTRY_FULL, EVERY_HOST, index, news_of_round(index), 0, NULL});
}

/* If all ranks have entered, they end with barriers, and need no release. */
static void leave(struct member *member, int index)
{
    struct round *round = &rounds[index];
    member->state = LEAVING;
    if (++round->leaving < round->entered ||
        (round->news & (REGISTRY_FULL | REGISTRY_NO_END_BARRIERS)) == REGISTRY_FULL)
        return;
    round->news |= REGISTRY_NO_END_BARRIERS;
    for (struct member *each = members; each < members + member_count; each++) {
        if (each->rounds == index + 1 && each->state == LEAVING) {
            each->state = RELEASED;
            round->unclosed += !each->has_closed;
        }
    }
}

static void close_member(struct member *member, int index)
{
    rounds[index].unclosed -= member->state == RELEASED && !member->has_closed;
    member->has_closed = true;
}

void registry_excuse(int rank)
{
    struct member *member = &members[rank];
    if (!member->rounds)
        return;
    close_member(member, member->rounds - 1);
    if (member->state == PRESENT)
        leave(member, member->rounds - 1);
}

void registry_serve(const struct message *report)
{
    struct registry_request request;
    memcpy(&request, report->text, sizeof request);
    int index = report->value;
    for (; round_count <= index; round_count++) {
        rounds = allocated(reallocarray(rounds, round_count + 1, sizeof *rounds));
        rounds[round_count] = (struct round){0};
    }
    struct member *member = &members[report->rank];
    bool is_new = member->rounds <= index;
    if (request.step == REGISTRY_SESSION)
        rounds[index].news |= REGISTRY_HAS_SESSIONS;
    if (is_new && request.step == REGISTRY_INIT) {
        latest_awaited = index > latest_awaited ? index : latest_awaited;
        enter(member, index, false);
        return;
    }
    if (is_new && request.step == REGISTRY_SESSION)
        enter(member, index, true);
    else if (!is_new && request.step == REGISTRY_LEAVE && member->state == PRESENT)
        leave(member, index);
    else if (request.step == REGISTRY_CLOSE && member->state == RELEASED)
        close_member(member, index);
    int news = news_of_round(index) | news_of_member(&members[request.about], index);
    tree_order((struct message){ORDER_REGISTRY, report->host, report->rank, news, 0, NULL});
}

void registry_note_end(const struct message *report)
{
    struct member *member = &members[report->rank];
    member->has_ended = true;
    if (member->rounds < first_lacking) {
        first_lacking = member->rounds;
        absentee = (struct message){.host = report->host, .rank = report->rank};
    }
}

const struct message *registry_find_absentee(bool *has_come_before)
{
    *has_come_before = first_lacking > 0;
    return latest_awaited >= first_lacking ? &absentee : NULL;
}
