/* A rank with nothing to do answers for itself. Any other is judged from its board, at which we
 * glance a few times a second, so that no call has to read a clock. */
#include "where/inquiry.h"

#include "base/integers.h"
#include "base/memory.h"
#include "base/program_file.h"
#include "boards.h"
#include "check/spelling.h"
#include "events.h"
#include "observe/python.h"
#include "process.h"
#include "support.h"
#include "tree.h"
#include "where/state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    GLANCE_MS = 250,
    INQUIRY_GLANCE_MS = 20,
    /* A rank that waits is awake at least once in this time. */
    LEAST_INQUIRY_MS = 250,
    POLLERS_ASKED_AGAIN_MS = LEAST_INQUIRY_MS / 2,
    /* A rank still counts as polling if no more than this passes between its tests. */
    POLLING_GAP_MS = INQUIRY_LIMIT_MS
};

static struct sighting {
    int64_t still_since; /* no call has begun or ended since */
    int64_t polling_since, polled_at;
    unsigned question;           /* that it has yet to answer, or 0 */
    struct board_answer *answer; /* a copy of its latest, unless that is outdated */
    bool has_traffic;            /* between two answers that it gave while polling */
} * sightings;

static const struct host *own_host;
static const pid_t *rank_pids;
static struct timer timer;
static int open_question; /* or 0 */
static int64_t asked_at;

static void ask(struct sighting *seen, struct board *board)
{
    static unsigned questions;
    board->question = seen->question = ++questions;
}

static void drop_answer(struct sighting *seen)
{
    free(seen->answer);
    seen->answer = NULL;
}

/* The states of all ranks must be of one moment, or ranks that take turns would all seem to wait.
 * So a rank that has gone on since it answered is asked again. */
static void follow_up(struct sighting *seen, struct board *board, int64_t now)
{
    if (seen->question && board->answered == seen->question) {
        seen->has_traffic |= seen->answer && seen->answer->traffic != board->answer.traffic;
        seen->answer = memory_resize(seen->answer, 1, sizeof *seen->answer);
        *seen->answer = board->answer;
        seen->question = 0;
    }
    if (seen->answer && !seen->answer->is_polling && !(board->presence & BOARD_ANSWERED))
        drop_answer(seen);
    bool may_go_on = !seen->answer || (seen->answer->is_polling && !seen->has_traffic &&
                                       now - asked_at >= POLLERS_ASKED_AGAIN_MS);
    if (may_go_on && !seen->question)
        ask(seen, board);
}

static void glance(int64_t now)
{
    for (int local_rank = 0; local_rank < own_host->rank_count; local_rank++) {
        struct sighting *seen = &sightings[local_rank];
        struct board *board = boards_of(local_rank);
        if (!board)
            continue;
        if (!(atomic_fetch_or(&board->presence, BOARD_SEEN) & BOARD_SEEN))
            seen->still_since = now;
        if (open_question)
            follow_up(seen, board, now);
        else if (board->has_ledger)
            board->question = BOARD_REMINDER;
        if (!atomic_exchange(&board->has_polled, false))
            continue;
        if (now - seen->polled_at > POLLING_GAP_MS)
            seen->polling_since = now;
        seen->polled_at = now;
    }
}

static bool may_yet_answer(int local_rank, int64_t now)
{
    const struct board *board = boards_of(local_rank);
    const struct sighting *seen = &sightings[local_rank];
    if (!rank_pids[local_rank] || !board || board->stage != BOARD_JOINED)
        return false;
    bool is_due = now - seen->polled_at < POLLING_GAP_MS ||
                  (board->presence & BOARD_INSIDE && seen->still_since <= asked_at);
    return now - asked_at < LEAST_INQUIRY_MS || (!seen->answer && is_due);
}

/* The name is a constant of the rank's library, so its file has it. */
static void add_function(struct text *row, const struct board *board)
{
    struct program_file file;
    char name[64] = "";
    int fd = program_file_at(board->pid, (uintptr_t)board->function, &file)
                 ? open(file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    bool is_read = fd >= 0 && pread(fd, name, sizeof name - 1, (off_t)file.offset) > 0;
    text_add(row, "%s", is_read && text_starts_with(name, "MPI_") ? name : "an MPI call");
    if (fd >= 0)
        close(fd);
}

static void add_latest_call(struct text *row, const struct board *board, const char *relation)
{
    uintptr_t address = (uintptr_t)board->site - 1;
    struct program_file file;
    if (!program_file_at(board->pid, address, &file))
        text_add(row, MARK_START MARK_END);
    else if (python_is_binding(file.path)) /* only the rank itself could find the line */
        text_add(row, "(Python)");
    else
        text_add(row, MARK_START "%" PRIxPTR ":%s" FRAME_END MARK_END, address - file.start,
                 file.path);
    text_add(row, "\t%s ", relation);
    add_function(row, board);
}

static void take_answer(struct rank_state *state, struct text *rows,
                        const struct board_answer *answer)
{
    const char *text = answer->rows.data;
    int length = (int)strnlen(text, sizeof answer->rows.data);
    const char *tab = memchr(text, '\t', length);
    int place_length = tab ? (int)(tab + 1 - text) : 0;
    text_add(rows, "%.*sin %.*s", place_length, text, length - place_length, text + place_length);
    state->awaits_others = answer->awaits_others;
    state->awaited_count = answer->awaited_count;
    memcpy(state->awaited, answer->awaited, sizeof state->awaited);
}

static enum activity judge_silent_rank(const struct board *board, bool is_still)
{
    char state = process_state(board->pid);
    if (state == 'T' || state == 't')
        return ACTIVITY_STOPPED;
    if (board->stage == BOARD_JOINING)
        return ACTIVITY_WAITING;
    if (!is_still)
        return ACTIVITY_RUNNING;
    return board->presence & BOARD_INSIDE ? ACTIVITY_WORKING : ACTIVITY_COMPUTING;
}

static void describe(struct rank_state *state, struct text *rows, int local_rank, int64_t now)
{
    const struct board *board = boards_of(local_rank);
    const struct sighting *seen = &sightings[local_rank];
    *state = (struct rank_state){.activity = ACTIVITY_UNJOINED, .pid = rank_pids[local_rank]};
    if (!board || board->stage == BOARD_UNUSED)
        return;
    if (board->stage == BOARD_FINISHED) {
        state->activity = ACTIVITY_FINISHED;
        return;
    }
    state->pid = board->pid;
    state->milliseconds = now - seen->still_since;
    if (!seen->answer) {
        state->activity = judge_silent_rank(board, seen->still_since <= asked_at);
        state->awaits_others = state->activity == ACTIVITY_WAITING;
        if (state->activity == ACTIVITY_RUNNING)
            state->milliseconds = 0;
        add_latest_call(rows, board, board->presence & BOARD_INSIDE ? "in" : "since");
        return;
    }
    take_answer(state, rows, seen->answer);
    if (!seen->answer->is_polling) {
        state->activity = ACTIVITY_WAITING;
        state->milliseconds = max64(state->milliseconds, seen->answer->waited / 1000000);
    } else if (!seen->has_traffic) {
        state->activity = ACTIVITY_POLLING;
        state->milliseconds = now - seen->polling_since;
    } else {
        *state = (struct rank_state){.activity = ACTIVITY_RUNNING, .pid = board->pid};
    }
}

static void report_state(int local_rank, int64_t now)
{
    struct rank_state state;
    struct text marked = {0}, rows = {0};
    describe(&state, &marked, local_rank, now);
    place_spell_out(&rows, marked.data, marked.length);
    text_add(&rows, "\n");
    if (local_rank == 0)
        place_add_advice(&rows);
    struct buffer text = {0};
    buffer_append(&text, &state, sizeof state);
    buffer_append(&text, rows.data, rows.length + 1);
    tree_report((struct message){REPORT_STATE, 0, own_host->ranks[local_rank], open_question,
                                 text.length - 1, text.bytes});
    buffer_free(&text);
}

static bool is_settled(int64_t now)
{
    for (int local_rank = 0; local_rank < own_host->rank_count; local_rank++)
        if (may_yet_answer(local_rank, now))
            return now - asked_at >= INQUIRY_LIMIT_MS;
    return true;
}

static void finish(int64_t now)
{
    for (int local_rank = 0; local_rank < own_host->rank_count; local_rank++) {
        struct sighting *seen = &sightings[local_rank];
        if (boards_of(local_rank))
            boards_of(local_rank)->question = 0;
        if (rank_pids[local_rank])
            report_state(local_rank, now);
        drop_answer(seen);
        seen->question = seen->has_traffic = 0;
    }
    open_question = 0;
    timer_set(&timer, GLANCE_MS);
}

static void on_timer(void)
{
    int64_t now = clock_ms();
    glance(now);
    if (open_question && is_settled(now))
        finish(now);
}

void inquiry_init(const struct host *host, const pid_t *pids)
{
    own_host = host;
    rank_pids = pids;
    sightings = allocated(calloc(host->rank_count + 1, sizeof *sightings));
    timer_init(&timer, on_timer);
    timer_set(&timer, GLANCE_MS);
}

void inquiry_begin(int question)
{
    open_question = question;
    asked_at = clock_ms();
    glance(asked_at);
    timer_set(&timer, INQUIRY_GLANCE_MS);
}
