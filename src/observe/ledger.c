/* Entering a finished call in a ledger. The library and the launcher both have this file. */
#include "observe/ledger.h"
#include "base/integers.h"
#include <string.h>

/* A microsecond at most on x86-64. Between failed tests that close, a program only loops. */
enum { POLLING_GAP_TICKS = 2048 };

/* The count of Misra and Gries, which never loses a rank that has a large share. */
static void blame(struct ledger_site *site, int rank, int64_t waited)
{
    struct ledger_culprit *least = site->culprits;
    for (struct ledger_culprit *each = least; each < site->culprits + LEDGER_CULPRITS; each++) {
        if (each->rank == rank) {
            each->waited += waited;
            return;
        }
        least = each->waited < least->waited ? each : least;
    }
    int64_t cancelled = min64(least->waited, waited);
    for (int i = 0; i < LEDGER_CULPRITS; i++)
        site->culprits[i].waited -= cancelled;
    if (waited > cancelled)
        *least = (struct ledger_culprit){waited - cancelled, rank};
}

static void widen_bins(struct ledger_totals *totals)
{
    struct ledger_bin *bins = totals->bins;
    for (int i = 0; i < LEDGER_BINS / 2; i++)
        bins[i] = (struct ledger_bin){bins[2 * i].ticks + bins[2 * i + 1].ticks,
                                      bins[2 * i].waited + bins[2 * i + 1].waited};
    memset(bins + LEDGER_BINS / 2, 0, LEDGER_BINS / 2 * sizeof *bins);
    totals->bin_shift++;
}

static NO_INLINE void spread_over_bins(struct ledger_totals *totals, int64_t from, int64_t to,
                                       int64_t waited)
{
    while (to >> totals->bin_shift >= LEDGER_BINS)
        widen_bins(totals);
    double share = (double)waited / (double)max64(to - from, 1);
    for (int64_t next; from < to; from = next) {
        int64_t index = from >> totals->bin_shift;
        next = min64(to, (index + 1) << totals->bin_shift);
        totals->bins[index].ticks += next - from;
        totals->bins[index].waited += (int64_t)(share * (double)(next - from));
    }
}

static void add_to_bins(struct ledger_totals *totals, const struct ledger_event *call)
{
    int64_t from = max64(call->began - totals->began, 0), to = from + call->ticks;
    int64_t index = to >> totals->bin_shift;
    if (LIKELY(index < LEDGER_BINS && from >> totals->bin_shift == index)) {
        totals->bins[index].ticks += call->ticks;
        totals->bins[index].waited += call->waited;
    } else {
        spread_over_bins(totals, from, to, call->waited);
    }
}

static void add_event(struct ledger *ledger, const struct ledger_event *call, bool goes_on_polling)
{
    struct ledger_totals *totals = &ledger->totals;
    struct ledger_event *last = &ledger->events[totals->event_count - (totals->event_count > 0)];
    if (totals->cut)
        return;
    if (goes_on_polling && last->site == call->site && last->lane == call->lane &&
        last->began + last->ticks == call->began) {
        last->ticks += call->ticks;
        last->waited += call->waited;
        last->calls++;
    } else if (totals->event_count < ledger->event_capacity) {
        ledger->events[totals->event_count] = *call;
        /* A rank may be killed at any instruction. */
        atomic_signal_fence(memory_order_release);
        totals->event_count++;
    } else {
        totals->cut = call->began;
    }
}

void ledger_close_lane(struct ledger *ledger, struct ledger_lane *lane, int64_t now)
{
    now = max64(now, lane->began);
    bool is_failed_test = lane->lull_began && !lane->has_worked;
    bool goes_on_polling =
        is_failed_test && (uint64_t)(lane->began - lane->poll_ended) < POLLING_GAP_TICKS;
    int64_t began = goes_on_polling ? lane->poll_ended : lane->began;
    int64_t waited = lane->waited + (lane->lull_began ? now - lane->lull_began : 0);
    struct ledger_event call = {
        .began = began,
        .ticks = now - began,
        .waited = is_failed_test ? now - began : min64(max64(waited, 0), now - began),
        .bytes = lane->bytes,
        .calls = 1,
        /* A sender that no frame has freed was waiting for room. */
        .culprit = lane->culprit == LEDGER_NOBODY && waited && !lane->lull_began ? lane->destination
                                                                                 : lane->culprit,
        .site = (uint16_t)lane->site,
        .lane = (uint16_t)(lane - ledger->lanes)};
    lane->began = 0;
    lane->poll_ended = is_failed_test ? now : 0;

    struct ledger_site *site = &ledger->sites[call.site];
    site->calls++;
    site->ticks += call.ticks;
    site->waited += call.waited;
    site->bytes += call.bytes;
    site->unblamed += call.waited;
    if (call.culprit != LEDGER_NOBODY && site->unblamed) {
        blame(site, call.culprit, site->unblamed);
        site->unblamed = 0;
        site->awaited = LEDGER_NOBODY;
    }
    add_to_bins(&ledger->totals, &call);
    add_event(ledger, &call, goes_on_polling);
}

void ledger_close(struct ledger *ledger, int64_t end)
{
    for (struct ledger_lane *lane = ledger->lanes; lane < ledger->lanes + LEDGER_LANES; lane++) {
        if (lane->began < ledger->totals.began || (uint32_t)lane->site >= ledger->totals.site_count)
            continue;
        if (lane->lull_began)
            lane->culprit = ledger->sites[lane->site].awaited;
        ledger_close_lane(ledger, lane, end);
    }
    for (uint32_t i = 0; i < ledger->totals.site_count; i++)
        if (ledger->sites[i].awaited != LEDGER_NOBODY)
            blame(&ledger->sites[i], ledger->sites[i].awaited, ledger->sites[i].unblamed);
    ledger->totals.ended = end;
}
