/* Making records of ledgers. A program that writes past its arrays may have spoilt its ledger, so
 * whatever serves as an index or bounds a loop is checked. */
#include "profile/harvest.h"

#include "base/cpu.h"
#include "base/integers.h"
#include "boards.h"
#include "profile/places.h"
#include "profile/record.h"
#include "support.h"
#include "tree.h"

#include <stdlib.h>
#include <time.h>

enum { CLOCK_READINGS = 5, BIN_SHIFT_LIMIT = 53 };

struct moment {
    int64_t ticks, steady, calendar;
};

static const struct host *own_host;
static struct moment start;
static int64_t *ended_at;

static int64_t nanoseconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The quickest of a few readings is one that nothing has interrupted. */
static struct moment read_clocks(void)
{
    struct moment best = {0};
    for (int64_t i = 0, least = INT64_MAX; i < CLOCK_READINGS; i++) {
        struct moment now = {.ticks = cpu_ticks()};
        now.steady = nanoseconds_of(CLOCK_MONOTONIC);
        now.calendar = nanoseconds_of(CLOCK_REALTIME);
        int64_t took = cpu_ticks() - now.ticks;
        best = took < least ? now : best;
        least = min64(least, took);
    }
    return best;
}

void harvest_init(const struct host *host)
{
    own_host = host;
    ended_at = allocated(calloc(host->rank_count + 1, sizeof *ended_at));
    start = read_clocks();
}

void harvest_note_end(int local_rank)
{
    ended_at[local_rank] = cpu_ticks();
}

/* NULL if the rank has kept none, or it is beyond use. */
static struct ledger *sound_ledger(int local_rank, int64_t now)
{
    struct board *board = boards_of(local_rank);
    struct ledger *ledger = board ? ledger_of(board) : NULL;
    if (!ledger || ledger->totals.began < start.ticks || ledger->totals.began > now)
        return NULL;
    ledger->event_capacity = boards_event_capacity();
    ledger->names[LEDGER_NAME_BYTES - 1] = '\0';
    const struct ledger_totals *totals = &ledger->totals;
    bool is_sound = totals->site_count <= LEDGER_SITES && totals->bin_shift < BIN_SHIFT_LIMIT &&
                    totals->event_count <= ledger->event_capacity &&
                    (!totals->ended || (totals->ended >= totals->began && totals->ended <= now));
    for (uint32_t i = 0; is_sound && i < totals->site_count; i++)
        is_sound = ledger->sites[i].function < LEDGER_NAME_BYTES &&
                   ledger->sites[i].file < LEDGER_NAME_BYTES;
    return is_sound ? ledger : NULL;
}

static void report_record(int local_rank, const struct ledger *ledger, struct record *record)
{
    struct buffer names = {0}, text = {0};
    record->totals = ledger->totals;
    for (uint32_t i = 0; i < record->totals.site_count; i++) {
        const char *function = ledger->names + ledger->sites[i].function;
        const char *place = places_name(ledger, &ledger->sites[i], &record->lacks_lines);
        buffer_append(&names, function, strlen(function) + 1);
        buffer_append(&names, place, strlen(place) + 1);
    }
    buffer_append(&text, record, sizeof *record);
    buffer_append(&text, ledger->sites, record->totals.site_count * sizeof *ledger->sites);
    buffer_append(&text, ledger->events, record->totals.event_count * sizeof *ledger->events);
    buffer_append(&text, names.bytes, names.length);
    buffer_append(&text, "", 1);
    tree_report((struct message){REPORT_PROFILE, 0, own_host->ranks[local_rank], 0, text.length - 1,
                                 text.bytes});
    buffer_free(&names);
    buffer_free(&text);
}

void harvest_report(void)
{
    if (!boards_event_capacity())
        return;
    struct moment now = read_clocks();
    double tick = (double)(now.steady - start.steady) / (double)max64(now.ticks - start.ticks, 1);
    for (int local_rank = 0; local_rank < own_host->rank_count; local_rank++) {
        const struct ledger *ledger = sound_ledger(local_rank, now.ticks);
        if (ledger)
            places_add(ledger);
    }
    places_look_up();
    for (int local_rank = 0; local_rank < own_host->rank_count; local_rank++) {
        struct ledger *ledger = sound_ledger(local_rank, now.ticks);
        if (!ledger)
            continue;
        struct record record = {.tick_nanoseconds = tick,
                                .began =
                                    start.calendar +
                                    (int64_t)((double)(ledger->totals.began - start.ticks) * tick),
                                .has_finished = ledger->totals.ended};
        if (!record.has_finished)
            ledger_close(ledger, ended_at[local_rank] ? ended_at[local_rank] : now.ticks);
        report_record(local_rank, ledger, &record);
    }
}
