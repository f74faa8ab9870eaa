/* Timing calls, and their lulls: the stretches in which progress finds nothing to do.
 *
 * A call reads the clock as it begins and ends, and at each end of a lull. Its lulls are its
 * waiting, which is put down to the rank whose frame ended the last long one. */
#include "observe/profile.h"
#include "base/call.h"
#include "base/cpu.h"
#include "base/integers.h"
#include "bootstrap/bootstrap.h"
#include "observe/ledger.h"
#include "observe/sites.h"
#include <string.h>

/* A lull is long unless an earlier one of its call took this many times as long. */
enum { LONG_LULL_RATIO = 4 };

struct ledger *profile_ledger;

static int column_shift;
static int latest_sender = LEDGER_NOBODY;

/* A rank may run one program after another, and they share its ledger. */
void profile_start(struct ledger *ledger)
{
    struct ledger_totals *totals = &ledger->totals;
    /* Page faults would cost a call more than all the rest. */
    memset(ledger->events + totals->event_count, 0,
           (ledger->event_capacity - totals->event_count) * sizeof *ledger->events);
    column_shift = ledger_column_shift(job.size);
    sites_start(ledger);
    totals->began = totals->began ? totals->began : cpu_ticks();
    totals->ended = 0;
    profile_ledger = ledger;
}

void profile_finish(void)
{
    if (this_call.lane)
        profile_end_call();
    profile_ledger->totals.ended = cpu_ticks();
    profile_ledger = NULL;
}

void profile_begin_call(void)
{
    struct ledger *ledger = profile_ledger;
    int site = sites_find_this_call(ledger);
    struct ledger_lane *lane = ledger->lanes;
    while (UNLIKELY(lane->began)) {
        if (++lane == ledger->lanes + LEDGER_LANES) {
            ledger->sites[site].calls++;
            return;
        }
    }
    lane->site = site;
    lane->lull_began = lane->waited = lane->longest_lull = lane->bytes = 0;
    lane->culprit = lane->destination = LEDGER_NOBODY;
    lane->has_worked = false;
    lane->began = cpu_ticks();
    this_call.lane = lane;
}

void profile_end_call(void)
{
    if (LIKELY(profile_ledger))
        ledger_close_lane(profile_ledger, this_call.lane, cpu_ticks());
    this_call.lane = NULL;
}

static void add_to_flow(struct ledger_flow *flow, int64_t bytes)
{
    flow->messages++;
    flow->bytes += bytes;
}

void profile_count_message(int peer, int64_t bytes, bool is_collective)
{
    struct ledger_traffic *traffic =
        &profile_ledger->totals.traffic[is_collective ? LEDGER_COLLECTIVE : LEDGER_POINT_TO_POINT];
    int size = bytes ? 64 - __builtin_clzll(bytes) : 0;
    add_to_flow(&traffic->by_size[min64(size, LEDGER_SIZES - 1)], bytes);
    bool is_of_this_job = peer < job.size;
    if (is_of_this_job)
        add_to_flow(&traffic->to[peer >> column_shift], bytes);
    struct ledger_lane *lane = this_call.lane;
    if (lane) {
        lane->bytes += bytes;
        lane->destination = is_of_this_job ? peer : LEDGER_NOBODY;
        lane->has_worked = true;
    }
}

static void end_lull(struct ledger_lane *lane, int sender)
{
    lane->has_worked = true;
    if (!lane->lull_began) {
        if (!lane->waited && sender != LEDGER_NOBODY) /* earlier tests have done the waiting */
            lane->culprit = sender;
        return;
    }
    int64_t length = cpu_ticks() - lane->lull_began;
    lane->lull_began = 0;
    lane->waited += length;
    if (length >= lane->longest_lull / LONG_LULL_RATIO)
        lane->culprit = sender;
    lane->longest_lull = max64(lane->longest_lull, length);
}

void profile_note_pass(bool has_worked)
{
    struct ledger_lane *lane = this_call.lane;
    if (has_worked)
        end_lull(lane, LEDGER_NOBODY);
    else if (!lane->lull_began)
        lane->lull_began = lane->has_worked ? cpu_ticks() : lane->began;
}

void profile_note_frame(int sender)
{
    latest_sender = sender < job.size ? sender : LEDGER_NOBODY;
    end_lull(this_call.lane, latest_sender);
}

void profile_note_awaited(int rank)
{
    profile_ledger->sites[this_call.lane->site].awaited = rank;
}

void profile_note_handover(void)
{
    end_lull(this_call.lane, latest_sender);
}
