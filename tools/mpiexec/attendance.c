/* The rolls, and where each rank stands on its latest one. */
#include "attendance.h"

#include "bootstrap/roll.h"
#include "kvs.h"
#include "support.h"
#include "tree.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

enum { NAMED_HOSTS = 3 };

struct roll {
    int came, leaving, unclosed;
    int news; /* that which holds from then on */
};

struct member {
    int rolls; /* it is on the last of so many, if on any */
    enum { PRESENT, LEAVING, RELEASED } state;
    bool has_ended;
};

static const struct layout *hosts;
static struct member *members;
static int member_count;
static struct roll *rolls;
static int roll_count;

static int latest_awaited = -1;     /* the latest roll on which a rank has called MPI_Init */
static int first_lacking = INT_MAX; /* the first roll that a rank has ended without coming to */
static struct message absentee;     /* that rank's end */

void attendance_init(const struct layout *layout, int ranks)
{
    hosts = layout;
    members = allocated(calloc(member_count = ranks, sizeof *members));
}

static void store(const char *name, int index, char *value)
{
    char *key = text_format(ROLL_KEY_FORMAT, name, index / 2);
    kvs_put(key, value);
    free(key);
    free(value);
}

static void speak_for_job(int index)
{
    uint64_t secret[2];
    if (getentropy(secret, sizeof secret))
        die(EXIT_FAILURE, "cannot get random bytes: %m");
    store(ROLL_SECRET_KEY, index, text_format("%016" PRIx64 "%016" PRIx64, secret[0], secret[1]));
    struct buffer names = {0};
    for (int host = 0; host < hosts->host_count && host < NAMED_HOSTS; host++) {
        buffer_append(&names, ",", host > 0);
        buffer_append(&names, hosts->hosts[host].name, strnlen(hosts->hosts[host].name, 255));
    }
    buffer_append(&names, "", 1);
    store(ROLL_HOSTS_KEY, index, names.bytes);
}

static int news_of_roll(int index)
{
    return rolls[index].news | (index >= first_lacking ? ROLL_LACKING : 0) |
           (rolls[index].unclosed ? 0 : ROLL_CLOSED);
}

static int news_of_member(const struct member *member, int index)
{
    if (member->rolls == index + 1)
        return member->state == RELEASED ? ROLL_RELEASED | ROLL_GONE : ROLL_HERE;
    return member->rolls > index || member->has_ended ? ROLL_GONE : 0;
}

static void come(struct member *member, int index, bool by_session)
{
    struct roll *roll = &rolls[index];
    while (member->rolls < index)
        rolls[member->rolls++].news |= ROLL_LACKING;
    *member = (struct member){index + 1, PRESENT, false};
    if (by_session && !(roll->news & ROLL_LOOSE) && index % 2 == 0)
        speak_for_job(index);
    roll->news |= by_session ? ROLL_LOOSE : 0;
    if (++roll->came < member_count)
        return;
    roll->news |= ROLL_FULL;
    tree_order((struct message){ORDER_ROLL_FULL, EVERY_HOST, index, news_of_roll(index), 0, NULL});
}

/* Ranks that have all come end with barriers, and need no release. */
static void leave(struct member *member, int index)
{
    struct roll *roll = &rolls[index];
    member->state = LEAVING;
    if (++roll->leaving < roll->came || (roll->news & (ROLL_FULL | ROLL_PARTED)) == ROLL_FULL)
        return;
    roll->news |= ROLL_PARTED;
    for (struct member *each = members; each < members + member_count; each++) {
        if (each->rolls == index + 1 && each->state == LEAVING) {
            each->state = RELEASED;
            roll->unclosed++;
        }
    }
}

void attendance_serve(const struct message *report)
{
    struct roll_request request;
    memcpy(&request, report->text, sizeof request);
    int index = report->value;
    for (; roll_count <= index; roll_count++) {
        rolls = allocated(reallocarray(rolls, roll_count + 1, sizeof *rolls));
        rolls[roll_count] = (struct roll){0};
    }
    struct member *member = &members[report->rank];
    bool is_new = member->rolls <= index;
    if (request.step == ROLL_SESSION)
        rolls[index].news |= ROLL_HAS_SESSIONS;
    if (is_new && request.step == ROLL_INIT) {
        latest_awaited = index > latest_awaited ? index : latest_awaited;
        come(member, index, false);
        return;
    }
    if (is_new && request.step == ROLL_SESSION)
        come(member, index, true);
    else if (!is_new && request.step == ROLL_LEAVE && member->state == PRESENT)
        leave(member, index);
    else if (request.step == ROLL_CLOSE && member->state == RELEASED)
        rolls[index].unclosed--;
    int news = news_of_roll(index) | news_of_member(&members[request.about], index);
    tree_order((struct message){ORDER_ROLL, report->host, report->rank, news, 0, NULL});
}

void attendance_note_end(const struct message *report)
{
    struct member *member = &members[report->rank];
    member->has_ended = true;
    if (member->rolls < first_lacking) {
        first_lacking = member->rolls;
        absentee = (struct message){.host = report->host, .rank = report->rank};
    }
}

const struct message *attendance_find_absentee(bool *has_come_before)
{
    *has_come_before = first_lacking > 0;
    return latest_awaited >= first_lacking ? &absentee : NULL;
}
