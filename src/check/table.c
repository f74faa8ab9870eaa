/* Folding rows into lines, and laying those out. */
#include "check/table.h"
#include "base/integers.h"
#include "base/memory.h"
#include "check/spelling.h"
#include <stdio.h>
#include <string.h>

enum {
    LINES_PER_PLACE = 4, /* past these, ranks at one place fold although their values differ */
    LINE_LIMIT = 16,
    REMARK_LIMIT = 3,
    RUNS_PER_LINE = 6,
    NO_LINE = -1
};

struct line {
    struct table_row first;
    double most_seconds; /* `first` has the least */
    char ranks[128];
};

static char other_values[] = "likewise, with other values";

static char *spelt_out(const char *marked, size_t length)
{
    struct text text = {0};
    place_spell_out(&text, marked, length);
    return memory_copy_of_string(text.data);
}

void table_add_rows(struct table *table, struct table_row model, const char *lines)
{
    for (const char *end; *lines; lines = end + (*end == '\n')) {
        end = strchrnul(lines, '\n');
        const char *tab = memchr(lines, '\t', end - lines), *detail = tab ? tab + 1 : lines;
        if (table->count == table->capacity) {
            table->capacity = 2 * table->capacity + 4;
            table->rows = memory_resize(table->rows, table->capacity, sizeof *table->rows);
        }
        model.place = tab ? spelt_out(lines, tab - lines) : NULL;
        model.detail = spelt_out(detail, end - detail);
        model.order = table->count;
        model.line = NO_LINE;
        table->rows[table->count++] = model;
    }
}

void table_set_place(struct table *table, int rank, const char *place)
{
    for (int i = table->count - 1; i >= 0; i--) {
        struct table_row *row = &table->rows[i];
        if (row->rank == rank && row->place) {
            free(row->place);
            row->place = spelt_out(place, strlen(place));
            return;
        }
    }
}

static int compare_ranks(const void *a, const void *b)
{
    const struct table_row *left = a, *right = b;
    return left->rank != right->rank ? left->rank - right->rank : left->order - right->order;
}

static int compare_urgencies(const void *a, const void *b)
{
    const struct table_row *left = a, *right = b;
    return left->urgency != right->urgency ? right->urgency - left->urgency : compare_ranks(a, b);
}

static void sort(struct table *table, int (*compare)(const void *, const void *))
{
    if (table->count)
        qsort(table->rows, table->count, sizeof *table->rows, compare);
}

/* Returns the row's line, which may be a new one; or LINE_LIMIT if there is no room. */
static int choose_line(struct line *lines, int *count, const struct table_row *row)
{
    int at_place = 0;
    for (int i = 0; i < *count; i++) {
        struct table_row *first = &lines[i].first;
        if (strcmp(first->place, row->place) != 0 || first->urgency != row->urgency ||
            first->activity != row->activity)
            continue;
        if (strcmp(first->detail, row->detail) == 0 || first->detail == other_values) {
            first->seconds = row->seconds < first->seconds ? row->seconds : first->seconds;
            if (row->seconds > lines[i].most_seconds)
                lines[i].most_seconds = row->seconds;
            return i;
        }
        at_place++;
    }
    if (*count == LINE_LIMIT)
        return LINE_LIMIT;
    lines[*count] = (struct line){*row, row->seconds, ""};
    if (at_place >= LINES_PER_PLACE)
        lines[*count].first.detail = other_values;
    return (*count)++;
}

static void name_ranks(const struct table *table, int line, char *name, size_t capacity)
{
    struct text runs = {0};
    int count = 0, run_count = 0, first = -1, last = -1;
    for (int i = 0; i <= table->count; i++) {
        int rank = i < table->count ? table->rows[i].rank : -1;
        if (rank >= 0 && (table->rows[i].line != line || rank == last))
            continue;
        if (count && rank != last + 1 && run_count++ < RUNS_PER_LINE)
            text_add(&runs, first == last ? ",%d" : ",%d-%d", first, last);
        first = count && rank == last + 1 ? first : rank;
        last = rank;
        count += rank >= 0;
    }
    if (run_count > RUNS_PER_LINE)
        text_add(&runs, ",... (%d in all)", count);
    snprintf(name, capacity, "rank%s %.110s", count > 1 ? "s" : "", runs.data + 1);
}

void table_name_urgent_ranks(struct text *text, struct table *table, int urgency)
{
    struct line line;
    sort(table, compare_ranks);
    for (int i = 0; i < table->count; i++)
        table->rows[i].line = table->rows[i].urgency >= urgency ? 0 : NO_LINE;
    name_ranks(table, 0, line.ranks, sizeof line.ranks);
    text_add(text, "%s", line.ranks);
}

/* Such as "waiting 2.5 s ", or "waiting 12-14 s ". */
static void add_activity(struct text *text, const struct line *line)
{
    char least[32], most[32];
    int digits = line->most_seconds >= 10 ? 0 : line->most_seconds >= 0.5 ? 1 : 3;
    snprintf(least, sizeof least, "%.*f", digits, line->first.seconds);
    snprintf(most, sizeof most, "%.*f", digits, line->most_seconds);
    text_add(text, "%s ", line->first.activity);
    if (line->most_seconds > 0)
        text_add(text, strcmp(least, most) == 0 ? "%s s " : "%s-%s s ", least, most);
}

static void add_lines(struct text *text, struct table *table)
{
    struct line lines[LINE_LIMIT];
    int count = 0, left_out = 0, ranks_width = 0, place_width = 0;
    for (struct table_row *row = table->rows; row < table->rows + table->count; row++) {
        row->line = row->place ? choose_line(lines, &count, row) : NO_LINE;
        left_out += row->line == LINE_LIMIT;
    }
    for (int i = 0; i < count; i++) {
        name_ranks(table, i, lines[i].ranks, sizeof lines[i].ranks);
        ranks_width = (int)max64(ranks_width, (int64_t)strlen(lines[i].ranks));
        place_width = (int)max64(place_width, (int64_t)strlen(lines[i].first.place));
    }
    for (const struct line *line = lines; line < lines + count; line++) {
        text_add(text, "  %-*s  %-*s%s", ranks_width, line->ranks, place_width, line->first.place,
                 place_width ? "  " : "");
        if (line->first.activity)
            add_activity(text, line);
        text_add(text, "%s\n", line->first.detail);
    }
    if (left_out)
        text_add(text, "  and %d more\n", left_out);
}

void table_finish(struct table *table, struct text *text)
{
    sort(table, compare_urgencies);
    add_lines(text, table);
    for (int i = 0, remarks = 0; i < table->count; i++) {
        if (!table->rows[i].place && remarks++ < REMARK_LIMIT)
            text_add(text, "%s\n", table->rows[i].detail);
        free(table->rows[i].place);
        free(table->rows[i].detail);
    }
    free(table->rows);
    *table = (struct table){0};
}
