/* Questions and answers for a report. */
#include "p2p/interview.h"
#include "base/process.h"
#include "bootstrap/bootstrap.h"
#include "p2p/dispute.h"
#include "p2p/strict.h"
#include "p2p/wait.h"
#include "p2p/watch.h"
#include <stdio.h>

enum {
    /* How long to go on after the latest answer. On the other topics, all ranks are known to be
     * waiting. */
    PATIENCE_FOR_CALLS = 100 * MILLISECOND,
    PATIENCE = 1 * SECOND,
    NAP = 20 * MILLISECOND
};

static bool describe(const struct topic *topic, struct text *rows)
{
    if (topic->kind == TOPIC_CALL)
        return dispute_describe_call(rows, topic->about, &topic->call);
    if (topic->kind == TOPIC_WAIT)
        watch_describe_wait(rows);
    else
        strict_describe_leftovers(rows);
    return true;
}

bool interview_answer(const struct note *question)
{
    struct text rows = {0};
    if (!describe((const struct topic *)question->data, &rows))
        return false;
    note_send(question->peer, NOTE_ANSWER, rows.data, rows.length + 1);
    return true;
}

/* Answers any questions, and adds any answers to `report`. Returns how many it has added. */
static int exchange(struct report *report)
{
    int answers = 0;
    notes_flush();
    wait_nap(NAP);
    notes_are_fresh = false;
    LIST_FOR_EACH(link, &notes_arrived) {
        struct note *note = (struct note *)link;
        if (note->kind == NOTE_ANSWER && report) {
            report_add_rows(report, note->peer, note->data);
            answers++;
            note_drop(note);
        } else if (note->kind == NOTE_QUESTION && interview_answer(note)) {
            note_drop(note);
        }
    }
    return answers;
}

void interview(struct report *report, const struct rank_set *ranks, struct topic topic)
{
    int unanswered = 0;
    RANK_SET_FOR_EACH(rank, ranks)
    {
        struct text rows = {0};
        if (rank != job.rank) {
            note_send(rank, NOTE_QUESTION, &topic, sizeof topic);
            unanswered++;
        } else if (describe(&topic, &rows)) {
            report_add_rows(report, rank, rows.data);
        }
    }
    int64_t patience = topic.kind == TOPIC_CALL ? PATIENCE_FOR_CALLS : PATIENCE;
    for (int64_t heard = linux_now(); unanswered > 0 && linux_now() - heard < patience;) {
        int answers = exchange(report);
        unanswered -= answers;
        heard = answers ? linux_now() : heard;
    }
}

void interview_claim_report(void)
{
    process_flush_streams();
    if (report_claim())
        return;
    for (int64_t began = linux_now(); linux_now() - began < (int64_t)REPORT_SECONDS * SECOND;)
        exchange(NULL);
    bootstrap_abort(EXIT_FAILURE);
}
