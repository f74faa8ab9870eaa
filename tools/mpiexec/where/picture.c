/* Finding the ranks that hold up a job: those that are waited for, and do not wait themselves. */
#include "where/picture.h"

#include "check/table.h"
#include "support.h"

#include <stdlib.h>

enum urgency { BYSTANDER, WAITER, BUSY_CULPRIT, CULPRIT };

static const struct {
    const char *word; /* before the rank's own row */
    const char *row;  /* for a rank that has none */
} ACTIVITIES[ACTIVITY_COUNT] = {
    [ACTIVITY_UNKNOWN] = {.row = "\tno answer from the host"},
    [ACTIVITY_UNJOINED] = {.row = "\tnot in MPI_Init yet, or using another MPI"},
    [ACTIVITY_WAITING] = {"waiting"},
    [ACTIVITY_POLLING] = {"polling"},
    [ACTIVITY_COMPUTING] = {"computing"},
    [ACTIVITY_WORKING] = {"working"},
    [ACTIVITY_RUNNING] = {"running,"},
    [ACTIVITY_STOPPED] = {"stopped by a signal or a debugger,"},
    [ACTIVITY_FINISHED] = {.row = "\tpast MPI_Finalize"},
    [ACTIVITY_EXITED] = {.row = "\texited"},
};

void picture_start(struct picture *picture, int size, const struct layout *layout)
{
    *picture = (struct picture){size, allocated(calloc(size, sizeof *picture->ranks))};
    for (const struct host *host = layout->hosts; host < layout->hosts + layout->host_count; host++)
        for (int i = 0; i < host->rank_count; i++)
            picture->ranks[host->ranks[i]].host = host->name;
}

static bool waits(const struct pictured_rank *rank)
{
    return rank->state.activity == ACTIVITY_WAITING || rank->state.activity == ACTIVITY_POLLING;
}

/* A wait that any rank might end counts only if no other wait leads to a culprit. */
static void mark_awaited(struct picture *picture)
{
    bool has_culprit = false, is_anyone_awaited = false;
    for (int rank = 0; rank < picture->size; rank++) {
        const struct rank_state *state = &picture->ranks[rank].state;
        is_anyone_awaited |= state->awaits_others;
        for (int i = 0; i < state->awaited_count && i < BOARD_AWAITED_LIMIT; i++) {
            if (state->awaited[i] >= 0 && state->awaited[i] < picture->size) {
                picture->ranks[state->awaited[i]].is_awaited = true;
                has_culprit |= !waits(&picture->ranks[state->awaited[i]]);
            }
        }
    }
    for (int rank = 0; rank < picture->size && is_anyone_awaited && !has_culprit; rank++)
        picture->ranks[rank].is_awaited = true;
}

static enum urgency urgency_of(const struct pictured_rank *rank)
{
    if (waits(rank))
        return WAITER;
    if (!rank->is_awaited)
        return BYSTANDER;
    return rank->state.activity == ACTIVITY_RUNNING ? BUSY_CULPRIT : CULPRIT;
}

static void add_rows(struct table *table, const struct pictured_rank *rank, int number)
{
    enum activity activity = (uint32_t)rank->state.activity % ACTIVITY_COUNT;
    struct table_row model = {.rank = number,
                              .urgency = urgency_of(rank),
                              .activity = ACTIVITIES[activity].word,
                              .seconds = (double)rank->state.milliseconds / 1000};
    /* The names in a row come from the program. */
    for (char *next = rank->rows; next && *next; next++)
        if (*next != '\t' && *next != '\n')
            *next = text_printable_byte(*next);
    table_add_rows(table, model, model.activity ? rank->rows : ACTIVITIES[activity].row);
}

static void add_verdict(struct text *text, const struct picture *picture, struct table *table)
{
    int counts[CULPRIT + 1] = {0};
    const struct pictured_rank *examples[CULPRIT + 1] = {0};
    for (const struct pictured_rank *rank = picture->ranks; rank < picture->ranks + picture->size;
         rank++) {
        counts[urgency_of(rank)]++;
        examples[urgency_of(rank)] = rank;
    }
    if (!counts[WAITER]) {
        text_add(text, "no rank waits");
        return;
    }
    enum urgency worst = counts[CULPRIT] ? CULPRIT : BUSY_CULPRIT;
    if (counts[BUSY_CULPRIT] && !counts[CULPRIT])
        text_add(text, "it is moving, and just now ");
    text_add(text, "%d of %d ranks wait%s", counts[WAITER], picture->size,
             counts[WAITER] == 1 ? "s" : "");
    if (!counts[worst]) {
        text_add(text, ", and no running rank holds them up");
        return;
    }
    text_add(text, " for ");
    table_name_urgent_ranks(text, table, worst);
    if (counts[worst] == 1 && examples[worst]->state.pid)
        text_add(text, " (process %d on %s)", examples[worst]->state.pid, examples[worst]->host);
    else if (counts[worst] == 1)
        text_add(text, " (on %s)", examples[worst]->host);
}

bool picture_finish(struct picture *picture, struct text *text)
{
    struct table table = {0};
    bool uses_mpi = false;
    mark_awaited(picture);
    for (int rank = 0; rank < picture->size; rank++) {
        enum activity activity = picture->ranks[rank].state.activity;
        uses_mpi |= activity != ACTIVITY_UNJOINED && activity != ACTIVITY_EXITED;
        add_rows(&table, &picture->ranks[rank], rank);
        free(picture->ranks[rank].rows);
    }
    add_verdict(text, picture, &table);
    text_add(text, "\n");
    table_finish(&table, text);
    free(picture->ranks);
    *picture = (struct picture){0};
    return uses_mpi;
}
